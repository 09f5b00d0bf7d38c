package main

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/process/goabi/inittask"
	"github.com/graftgo/graft/internal/source/initorder"
	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/tools/startup"
)

var postponedAtStart = inittask.Postponed()

// A linked is a package of the command.
type linked struct {
	path     string
	standard bool
	deps     []string // its imports, direct or not
}

func listCommand(t *testing.T, env ...string) (packages []linked) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("this takes a toolchain")
	}
	cmd := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{.Standard}} {{join .Deps " "}}`)
	cmd.Env = append(cmd.Environ(), env...)
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(output)) {
		words := strings.Fields(line)
		packages = append(packages, linked{words[0], words[1] == "true", words[2:]})
	}
	return packages
}

// isTable reports whether a package imports others only for the addresses in them.
func isTable(path string) bool {
	path = strings.TrimPrefix(path, "github.com/graftgo/graft/")
	return path == "std" || strings.HasPrefix(path, "std/") || strings.HasPrefix(path, "internal/process/goabi/linkname/")
}

func TestNothingEarlyImportsWhatIsLate(t *testing.T) {
	for _, goos := range []string{"linux", "darwin", "windows"} {
		// On another system, only the tools are known to be late.
		isLate := func(path string) bool {
			return startup.IsLate(path) && (goos == runtime.GOOS || !modules.IsStandard(path))
		}
		for _, p := range listCommand(t, "GOOS="+goos) {
			if isLate(p.path) || isTable(p.path) || strings.HasSuffix(p.path, "/cmd/graft") {
				continue
			}
			if i := slices.IndexFunc(p.deps, isLate); i >= 0 {
				t.Errorf("on %s, %s imports %s, which is late", goos, p.path, p.deps[i])
			}
		}
	}
}

func TestStandInsImportNoTool(t *testing.T) {
	for _, p := range listCommand(t) {
		if !startup.IsLate(p.path) || startup.IsTool(p.path) {
			continue
		}
		if i := slices.IndexFunc(p.deps, startup.IsTool); i >= 0 {
			t.Errorf("%s imports %s", p.path, p.deps[i])
		}
	}
}

func TestToolsImportNothingThatRegistersItself(t *testing.T) {
	waiting := inittask.Postponed() // the tools have started
	if !slices.Contains(waiting, "expvar") {
		t.Fatalf("only %v are still postponed", waiting)
	}
	for _, p := range listCommand(t) {
		if isTable(p.path) || strings.HasSuffix(p.path, "/cmd/graft") || strings.HasSuffix(p.path, "/standin/expvar") {
			continue
		}
		for _, dep := range p.deps {
			if slices.Contains(waiting, dep) {
				t.Errorf("%s imports %s", p.path, dep)
			}
		}
	}
}

func TestAnImportStartsAllThatItNeeds(t *testing.T) {
	checked := 0
	for _, p := range listCommand(t) {
		if !p.standard {
			continue
		}
		started := initorder.WithImports([]string{p.path})
		for _, dep := range p.deps {
			if !slices.Contains(postponedAtStart, dep) {
				continue
			}
			checked++
			if !started[dep] {
				t.Errorf("%s would not start %s: run genstd -imports", p.path, dep)
			}
		}
	}
	if checked == 0 {
		t.Skip("package startup does not know this toolchain")
	}
}
