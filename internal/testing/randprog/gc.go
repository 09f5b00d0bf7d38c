package randprog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/graftgo/graft/internal/testing/harness"
)

// nativeLimit is far more than a generated program needs. One that the shrinker has broken may never end.
const nativeLimit = 20 * time.Second

// oneProcessor halves the cost of the collections that tests force. Programs run side by side instead.
const oneProcessor = "GOMAXPROCS=1"

// A toolchain is gc's compiler and linker. They are run directly, because the go command would put every
// program into the build cache, which is gigabytes in an hour.
type toolchain struct {
	dir     string
	library string // the lines of an importcfg file for the standard packages that a program may import
}

var findToolchain = sync.OnceValues(func() (toolchain, error) {
	ask := func(args ...string) (string, error) {
		r, err := harness.Command{"go"}.Run(harness.Job{Args: args, Env: []string{"CGO_ENABLED=0"}})
		if err == nil && r.Status != 0 {
			err = fmt.Errorf("go %s: %s", args[0], r.Stderr)
		}
		return r.Stdout, err
	}
	dir, err := ask("env", "GOTOOLDIR")
	if err != nil {
		return toolchain{}, err
	}
	const line = "{{if .Export}}packagefile {{.ImportPath}}={{.Export}}{{end}}"
	library, err := ask(slices.Concat([]string{"list", "-export", "-deps", "-f", line}, standardImports)...)
	return toolchain{strings.TrimSpace(dir), library}, err
})

// native builds the packages, which have been written to the scratch directory, and runs the program. The
// flags are for the compiler. If the build fails, the result is that of the step which did.
func (c *Comparer) native(units []unit, flags ...string) (harness.Result, error) {
	tools, err := findToolchain()
	if err != nil {
		return harness.Result{}, err
	}
	config := tools.library
	var steps []harness.Command
	for _, u := range units {
		archive := u.name + ".a"
		config += fmt.Sprintf("packagefile %s=%s\n", u.importPath(), archive)
		compile := harness.Command{filepath.Join(tools.dir, "compile"), "-importcfg=importcfg", "-dwarf=false", "-p", u.importPath(), "-o", archive}
		steps = append(steps, slices.Concat(compile, flags, []string{u.file()}))
	}
	steps = append(steps, harness.Command{filepath.Join(tools.dir, "link"), "-importcfg=importcfg", "-s", "-w", "-o", "native.exe", "main.a"})
	err = os.WriteFile(filepath.Join(c.Scratch, "importcfg"), []byte(config), 0o666)
	if err != nil {
		return harness.Result{}, err
	}

	for _, step := range steps {
		// Collecting less often saves the compiler a quarter of its time.
		r, err := step.Run(harness.Job{Dir: c.Scratch, Env: []string{"GOGC=400", oneProcessor}})
		c.CPU.GC += r.CPU
		if err != nil || r.Status != 0 {
			r.Stdout, r.Stderr = "", r.Stdout+r.Stderr
			return r, err
		}
	}
	r, err := harness.Command{filepath.Join(c.Scratch, "native.exe")}.Run(harness.Job{Env: []string{oneProcessor}, Limit: max(nativeLimit, c.Limit)})
	c.CPU.GC += r.CPU
	return r, err
}
