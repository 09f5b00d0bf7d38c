package test

import (
	"path/filepath"
	"testing"

	"github.com/graftgo/graft/internal/testing/harness"
)

// The table of intrinsics is only an optimisation, so the programs that use it
// most must print the same without it. Finalizers depends on runtime.KeepAlive.
func TestWithoutIntrinsics(t *testing.T) {
	graft := graftCommand(t)
	mode := harness.Mode{Name: "nointrinsic", Env: []string{"GRAFTDEBUG=verify,off=intrinsic"}}
	for _, name := range []string{"compiler/intrinsics", "compiler/text_iterators", "runtime/finalizers"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := program(filepath.Join("testdata", name))
			checkOutput(t, p, run(t, graft, mode.Job(p.source(), *limit)))
		})
	}
}
