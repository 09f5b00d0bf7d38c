package test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/testing/harness"
)

// The table of intrinsics is only an optimisation, so the programs that use it
// most must print the same without it.
func TestWithoutIntrinsics(t *testing.T) {
	graft := graftCommand(t)
	mode := harness.Mode{Name: "nointrinsic", Env: []string{"GRAFTDEBUG=verify,off=intrinsic"}}

	// The second depends on runtime.KeepAlive.
	for _, name := range []string{"compiler/intrinsics", "runtime/finalizers"} {
		t.Run(name, func(t *testing.T) {
			p := program(filepath.Join("testdata", name))
			checkOutput(t, p, run(t, graft, mode.Job(p.source(), *limit)))
		})
	}

	// The last word that this one prints is a count of the allocations that the table
	// saves. So that alone must differ, which also shows that the table is off.
	t.Run("compiler/text_iterators", func(t *testing.T) {
		p := program(filepath.Join("testdata", "compiler", "text_iterators"))
		want, endsInZero := strings.CutSuffix(readFile(t, p.output()), " 0\n")
		if !endsInZero {
			t.Fatalf("%s no longer ends with a count of allocations", p.output())
		}
		got := transcript(run(t, graft, mode.Job(p.source(), *limit)))
		rest, startsAlike := strings.CutPrefix(got, want)
		allocations := strings.Fields(rest)
		if !startsAlike || len(allocations) != 1 || allocations[0] == "0" {
			t.Errorf("got:\n%s\nwant this, and then a count above zero:\n%s", got, want)
		}
	})
}
