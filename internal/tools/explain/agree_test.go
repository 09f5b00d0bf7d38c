package explain

import (
	"context"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/inspect"
	"github.com/graftgo/graft/internal/tools/diagram"
)

// TestAgreesWithRunTime compiles a package twice, to explain it and to run it.
func TestAgreesWithRunTime(t *testing.T) {
	const name = "testdata/agree.go"
	report := mustExplain(t, name, Options{})
	source, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	for mode, cfg := range map[string]graft.Config{"guarded": {}, "process": {Process: true}} {
		eng, err := graft.New(cfg)
		if err != nil {
			t.Fatal(err)
		}
		defer eng.Close()
		pkg, err := eng.Load(context.Background(), fstest.MapFS{"agree/agree.go": {Data: source}}, "agree")
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range regexp.MustCompile(`(?m)^func ((Alloc|Make)\w+)`).FindAllStringSubmatch(string(source), -1) {
			t.Run(mode+"/"+m[1], func(t *testing.T) {
				if m[2] == "Alloc" {
					checkAllocations(t, report, m[1], lookup[func()](t, pkg, m[1]))
				} else {
					checkCaptures(t, report, inspect.Func(lookup[func() func() int](t, pkg, m[1])()))
				}
			})
		}
	}
}

func lookup[F any](t *testing.T, pkg *graft.Package, name string) F {
	f, err := graft.Lookup[F](pkg, name)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func checkAllocations(t *testing.T, report *Report, name string, f func()) {
	predicted := 0
	for _, n := range report.Files[0].Notes {
		for i := 0; n.Object != nil && i < len(n.Object.Fates); i++ {
			if fate := n.Object.Fates[i]; fate.Func == report.Package+"."+name && fate.Place == diagram.Heap {
				if predicted++; len(fate.Why) == 0 {
					t.Errorf("%s goes to the heap for no reason", n.Object.Name)
				}
			}
		}
	}
	if counted := testing.AllocsPerRun(20, f); counted != float64(predicted) {
		t.Errorf("explain predicts %d allocations, but there are %v", predicted, counted)
	}
}

func checkCaptures(t *testing.T, report *Report, live *inspect.FuncView) {
	var found []Capture
	for _, c := range live.Captures {
		found = append(found, Capture{int64(c.Offset), c.Name, c.Type, c.ByRef})
	}
	// The two compilations give the package different paths, and the runtime hides type arguments.
	typeArgs := regexp.MustCompile(`\[.*\]`)
	name := strings.ReplaceAll(live.Code.Name, "agree.", report.Package+".")
	notes := report.Files[0].Notes
	i := slices.IndexFunc(notes, func(n *Note) bool {
		return n.Closure != nil && typeArgs.ReplaceAllString(n.Closure.Func, "[...]") == name
	})
	if i < 0 {
		t.Fatalf("no note on %s", name)
	}
	n := notes[i]
	if !slices.Equal(n.Closure.Captures, found) {
		t.Errorf("explain has captures %v, and inspect %v", n.Closure.Captures, found)
	}
	if onHeap := n.Object != nil && n.Object.Fates[0].Place == diagram.Heap; onHeap == live.Static || onHeap && n.Object.Size > int64(live.BlockSize) {
		t.Errorf("explain says %q, but inspect finds\n%v", n.Text, live)
	}
	for _, c := range live.Captures {
		isNote := func(n *Note) bool { return n.Kind == KindHeap && n.Object != nil && n.Object.Name == c.Name }
		if c.ByRef && (!live.Objects[c.Target-1].OnHeap || !slices.ContainsFunc(notes, isNote)) {
			t.Errorf("explain and inspect do not both have %s on the heap", c.Name)
		}
	}
}
