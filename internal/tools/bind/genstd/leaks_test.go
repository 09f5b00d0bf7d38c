package main

import (
	"go/token"
	"go/types"
	"runtime"
	"slices"
	"testing"

	"github.com/graftgo/graft/internal/process/fingerprint"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/source/hostpkg"
	"github.com/graftgo/graft/internal/testing/hosttest"
	"github.com/graftgo/graft/internal/tools/bind"
	"github.com/graftgo/graft/std"
)

// TestLeaksHold checks every stored fact that this binary would use against the
// compiler that built it.
func TestLeaksHold(t *testing.T) {
	loader := new(bind.Loader)
	if out, _, err := loader.Go(t.Context(), nil, "env", "GOVERSION"); err != nil || string(out) != runtime.Version()+"\n" {
		t.Skip("the go command that built the test is not at hand")
	}
	imp, err := hosttest.NewImporter(token.NewFileSet(), std.All())
	if err != nil {
		t.Fatal(err)
	}
	stored := make(map[funcName][]hostpkg.Leak)
	for _, p := range std.All() {
		if p.Leaks() == "" {
			continue
		}
		pkg, err := imp.Import(p.Path)
		if err != nil {
			t.Fatal(err)
		}
		for _, fn := range exportedFuncs(pkg) {
			ofCode := func() string { return fingerprint.Of(goabi.FindFunc(nameOf(fn).linkerName())) }
			if leaks, ok := imp.Leaks(fn, ofCode); ok {
				stored[nameOf(fn)] = leaks
			}
		}
	}
	if len(stored) == 0 {
		t.Skipf("no facts are used with this build of %s", runtime.Version())
	}
	if got := stored[funcName{pkg: "strings", name: "TrimPrefix"}]; len(got) != 2 || got[0].Heap != hostpkg.Never || got[0].Results[0] != 0 {
		t.Errorf("strings.TrimPrefix: %v", got)
	}

	t.Logf("%s uses the facts of %d functions", runtime.Version(), len(stored))

	paths := slices.Concat(leakPackages, variablePackages)
	actual, err := analyze(t.Context(), loader, []string{"GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH}, paths)
	if err != nil {
		t.Fatal(err)
	}
	for name, leaks := range stored {
		if !slices.EqualFunc(leaks, actual[name], covers) {
			t.Errorf("%v: stored %v, but the compiler says %v", name, leaks, actual[name])
		}
	}
}

// covers reports whether l allows for everything in f.
func covers(l hostpkg.Leak, f flow) bool {
	for to, level := range append([]int{l.Heap}, l.Results...) {
		if f[to] != never && (level == hostpkg.Never || level > int(f[to])) {
			return false
		}
	}
	return true
}

func TestParamFlow(t *testing.T) {
	param := func(name string, t types.Type) *types.Var { return types.NewParam(token.NoPos, nil, name, t) }
	str := types.Typ[types.String]
	results := types.NewTuple(param("", str), param("rest", str))
	for _, test := range []struct {
		messages []string
		want     string
	}{
		{nil, "0"},
		{[]string{"s does not escape"}, "-"},
		{[]string{"leaking param: s"}, "0"},
		{[]string{"moved to heap: s"}, "0"},
		{[]string{"s does not escape", "something else"}, "0"},
		{[]string{"leaking param content: s", "leaking param: s to result ~r0 level=0"}, "10"},
		{[]string{"leaking param: s to result rest level=2"}, "--2"},
		{[]string{"leaking param: s to result unknown level=1"}, "1"},
	} {
		if got := paramFlow(param("s", str), results, test.messages).String(); got != test.want {
			t.Errorf("%q: got %s, want %s", test.messages, got, test.want)
		}
	}
}

func TestIntersect(t *testing.T) {
	both, one := funcName{name: "Both"}, funcName{name: "One"}
	f := facts{both: {{never, 1, 0}}, one: {{never}}}
	f.intersect(facts{both: {{1, 0, never}}})
	if len(f) != 1 || f[both][0].String() != "100" {
		t.Errorf("got %v", f)
	}
}
