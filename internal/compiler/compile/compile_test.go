package compile_test

import (
	"bytes"
	"context"
	"errors"
	"go/token"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/compiler/opt"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/image"
	"github.com/graftgo/graft/internal/source/hostpkg"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/testing/hosttest"
	"github.com/graftgo/graft/std/base"
	"github.com/graftgo/graft/std/formats"
)

func check(t testing.TB, source string) (*load.Program, *hostpkg.Importer) {
	t.Helper()
	if err := errors.Join(compile.Check(), goabi.Check()); err != nil {
		t.Skip(err)
	}
	fset := token.NewFileSet()
	importer, err := hosttest.NewImporter(fset, append(base.Packages(), formats.Packages()...))
	if err != nil {
		t.Fatal(err)
	}
	files := fstest.MapFS{"codegen/p.go": {Data: []byte(source)}}
	g, err := (&load.Config{Host: importer, Fset: fset}).ReadFS(t.Context(), files, "codegen")
	if err != nil {
		t.Fatal(err)
	}
	prog, err := g.Check()
	if err != nil {
		t.Fatal(err)
	}
	return prog, importer
}

// A listing is what became of one function.
type listing struct {
	all, loops string
	code       *emit.Func
}

func listings(t *testing.T, source, settings string) map[string]listing {
	prog, importer := check(t, source)
	var mu sync.Mutex
	out := make(map[string]listing)
	observer := compile.Observer{Compiled: func(code *regalloc.Code, fn *emit.Func) {
		f, l := code.Func, listing{code: fn}
		for v := range f.All {
			if l.all += v.Describe() + "\n"; f.CFG().Loop(v.Block) != nil && !v.Block.Cold {
				l.loops += v.Describe() + "\n"
			}
		}
		mu.Lock()
		defer mu.Unlock()
		out[strings.TrimPrefix(f.Sym.Name, "codegen.")] = l
	}}
	cfg := compile.Config{Importer: importer, Process: image.Facts{}, Debug: compile.ParseDebug("verify," + settings), Observer: observer}
	if _, err := compile.Explain(t.Context(), prog, cfg); err != nil {
		t.Fatal(err)
	}
	return out
}

func codegenSource(t *testing.T) string {
	source, err := os.ReadFile("testdata/codegen.go")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(source), "\r", "")
}

func TestEachPassEarnsItsPlace(t *testing.T) {
	source := codegenSource(t)
	with, idle := listings(t, source, ""), opt.Optional()
	wants := regexp.MustCompile(`// want (\d+) "(.*)"( in loops)?(?: by (\w+))?\n`)
	for _, at := range wants.FindAllStringSubmatchIndex(source, -1) {
		want := wants.FindStringSubmatch(source[at[0]:at[1]])
		name := regexp.MustCompile(`func (\w+)`).FindStringSubmatch(source[at[1]:])[1]
		if compile.ISA().Target.ExplicitFaults && strings.Contains(want[2], "nil") {
			continue
		}
		count := func(l listing) string {
			if want[3] != "" {
				return strconv.Itoa(strings.Count(l.loops, want[2]))
			}
			return strconv.Itoa(strings.Count(l.all, want[2]))
		}
		if got := count(with[name]); got != want[1] {
			t.Errorf("%s has %q %s times, want %s:\n%s", name, want[2], got, want[1], with[name].all)
		}
		if pass := want[4]; pass != "" {
			if count(listings(t, source, "off="+pass)[name]) == want[1] {
				t.Errorf("%s does not need the %s pass for %q", name, pass, want[2])
			}
			idle = slices.DeleteFunc(idle, func(p string) bool { return p == pass })
		}
	}
	// Fusing is for the targets on which gc does it, not for speed.
	if idle = slices.DeleteFunc(idle, func(p string) bool { return p == "fuse" }); len(idle) > 0 {
		t.Errorf("nothing shows what these passes do: %v", idle)
	}
}

func TestSameSourceGivesSameBytes(t *testing.T) {
	first, second := listings(t, codegenSource(t), ""), listings(t, codegenSource(t), "")
	for name, l := range first {
		if l.all != second[name].all || !bytes.Equal(l.code.Text, second[name].code.Text) {
			t.Errorf("%s differs", name)
		}
	}
}

// No run of a program can be relied on to show a preemption between the test of
// the barrier's flag and the store, so this reads the tables.
func TestBarriersAreNotPreemptible(t *testing.T) {
	const source = `package codegen
func Set(p **int, q *int) {
	*p = q
}`
	fn := listings(t, source, "")["Set"].code
	unsafe := func(pc int32) bool { return fn.Tables.Value(abi.PCUnsafe, pc) == abi.UnsafePoint }
	var flag, slow int32
	for _, r := range fn.Relocs {
		if r.Sym.Name == "runtime.writeBarrier" {
			flag = r.Offset
		} else if r.Sym.Name == abi.WriteBarrier2.String() {
			slow = r.Offset
		}
	}
	if flag == 0 || slow == 0 || !unsafe(slow) {
		t.Fatalf("the flag is at %d, and the call at %d is a safe point", flag, slow)
	}
	// Taking the flag's address is at most 8 bytes. The rest of the line is the test and the store.
	end := flag + 8
	for ; fn.Tables.Value(abi.PCLine, end) == 3; end++ {
		if !unsafe(end) {
			t.Fatalf("offset %d is a safe point", end)
		}
	}
	if end < flag+16 {
		t.Errorf("the barrier is only %d bytes", end-flag)
	}
}

func TestFailureIsAnInternalError(t *testing.T) {
	const source = "package codegen\nfunc F() { println(len(g())) }\nfunc g() string { return \"\" }\n"
	for pass, observer := range map[string]compile.Observer{
		"lower": {Observer: lower.Observer{Call: func(lower.Call) { panic("broken") }}},
		"emit": {Compiled: func(code *regalloc.Code, _ *emit.Func) {
			if code.Func.Sym.Name == "codegen.F" {
				code.Func.Entry().Control.Args = []*ir.Value{nil}
				code.Func.Entry().Control.Forward()
			}
		}},
	} {
		prog, importer := check(t, source)
		_, err := compile.Program(t.Context(), prog, compile.Config{Importer: importer, Process: image.Facts{}, Observer: observer})
		if e, ok := errors.AsType[*compile.InternalError](err); !ok || e.Func != "codegen.F" || !strings.HasPrefix(e.Pass, pass) {
			t.Errorf("got %v, want an internal error in codegen.F at %s", err, pass)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, source := range map[string]string{
		"larger than address space":      "func F() any { return new([1 << 50]int64) }",
		"channel element type too large": "func F() any { return make(chan [1 << 16]byte) }",
		"stack frame too large":          "func F(x [1 << 30]byte) {}",
		"anonymous interface refers":     "type T interface{ m(interface{ T }) }",
		"Graft's limit":                  "func F() any { return new([1 << 40]*int) }",
		"illegal types for operand":      "func F() { print(struct{}{}) }",
	} {
		prog, importer := check(t, "package codegen\n"+source)
		_, err := compile.Program(t.Context(), prog, compile.Config{Importer: importer, Process: image.Facts{}})
		if list, ok := err.(load.ErrorList); !ok || list[0].Pos.Line != 2 || !strings.Contains(list[0].Msg, want) {
			t.Errorf("%s: got %v, want %q on line 2", source, err, want)
		}
	}
}

func TestCancelled(t *testing.T) {
	prog, importer := check(t, "package codegen\nfunc F() {}")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := compile.Program(ctx, prog, compile.Config{Importer: importer, Process: image.Facts{}}); err != context.Canceled {
		t.Errorf("got %v", err)
	}
}
