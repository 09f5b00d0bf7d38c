package test

import (
	"path/filepath"
	"testing"

	"github.com/graftgo/graft/internal/testing/harness"
)

// assemblyModule is a program with assembly for both processors.
const assemblyModule = "../asm/testdata/program"

func checkAssemblyOutput(t *testing.T, r harness.Result) {
	t.Helper()
	if diff := harness.Diff(transcript(r), readFile(t, filepath.Join(assemblyModule, "want.out"))); diff != "" {
		t.Errorf("%s\n%.2000s", diff, r.Stderr)
	}
}

func TestProgramsWithAssembly(t *testing.T) {
	graft := graftCommand(t)
	for _, mode := range selectedModes(t, harness.Modes...) {
		t.Run(mode.Name, func(t *testing.T) {
			checkAssemblyOutput(t, run(t, graft, mode.Job(assemblyModule+"/.", *limit)))
		})
	}
}

func TestExpectedWithAssembly(t *testing.T) {
	if !*checkGC {
		t.Skip("needs -gc")
	}
	checkAssemblyOutput(t, run(t, harness.Command{"go"}, harness.Job{Args: []string{"run", "."}, Dir: assemblyModule}))
}
