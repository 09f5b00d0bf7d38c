package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
)

// A realProgram is someone else's command, with a job that takes about half a second.
type realProgram struct {
	name, module, main string
	// In the arguments, $JOBS is the directory jobs, $GOROOT is Go's, and $SAMPLES has large scripts.
	args []string
}

const minify = "github.com/tdewolff/minify/v2@v2.25.0" // which also has the samples

var realPrograms = []realProgram{
	{"cue", "cuelang.org/go@v0.17.1", "cmd/cue", []string{"eval", "-e", "total", "$JOBS/fleet.cue"}},
	{"esbuild", "github.com/evanw/esbuild@v0.28.2", "cmd/esbuild", []string{"--minify", "--log-level=error", "$SAMPLES/sample_antd.js"}},
	{"glua", "github.com/yuin/gopher-lua@v1.1.2", "cmd/glua", []string{"$JOBS/life.lua"}},
	{"gofumpt", "mvdan.cc/gofumpt@v0.12.0", ".", []string{"$GOROOT/src/cmd/compile/internal/ssa/rewriteAMD64.go"}},
	{"gojq", "github.com/itchyny/gojq@v0.12.20", "cmd/gojq", []string{"-n", "-f", "$JOBS/orders.jq"}},
	{"gosh", "mvdan.cc/sh/v3@v3.14.1", "cmd/gosh", []string{"$JOBS/names.sh"}},
	{"jsonnet", "github.com/google/go-jsonnet@v0.22.0", "cmd/jsonnet", []string{"$JOBS/fleet.jsonnet"}},
	{"minify", minify, "cmd/minify", []string{"--quiet", "$SAMPLES/sample_typescript.js"}},
	{"starlark", "go.starlark.net@v0.0.0-20260908191801-89a6a09411d5", "cmd/starlark", []string{"$JOBS/paths.star"}},
	{"yq", "github.com/mikefarah/yq/v4@v4.54.3", ".", []string{"-o", "yaml", "sort_keys(..)", "$SAMPLES/sample_large.json"}},
}

// realPrograms downloads and builds the named programs, or all if there are no names.
func (w *workspace) realPrograms(names []string) ([]program, error) {
	chosen := realPrograms
	if len(names) > 0 {
		chosen = nil
	}
	for _, name := range names {
		i := slices.IndexFunc(realPrograms, func(p realProgram) bool { return p.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no program %s in bench/real.go", name)
		}
		chosen = append(chosen, realPrograms[i])
	}
	places, err := w.inputPlaces()
	if err != nil {
		return nil, err
	}

	var programs []program
	for _, r := range chosen {
		log.Printf("building %s", r.name)
		p := program{name: r.name, main: r.main}
		p.module, err = w.directoryFor("real", r.module, func(dir string) error { return w.copyModule(dir, r.module) })
		if err != nil {
			return nil, err
		}
		p.native, err = w.build(p.module, "./"+r.main, r.name)
		if err != nil {
			return nil, err
		}
		for _, arg := range r.args {
			p.args = append(p.args, os.Expand(arg, func(name string) string { return places[name] }))
		}
		programs = append(programs, p)
	}
	return programs, nil
}

// inputPlaces returns the directories that a job's arguments can name.
func (w *workspace) inputPlaces() (map[string]string, error) {
	goroot, err := goCommand(w.root, "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	samples, err := w.download(minify)
	return map[string]string{
		"GOROOT":  goroot,
		"JOBS":    filepath.Join(w.root, "bench", "jobs"),
		"SAMPLES": filepath.Join(samples, "_benchmarks"),
	}, err
}

// copyModule puts a module in dir with all that it needs, as a host reads nothing outside the tree that it is given.
func (w *workspace) copyModule(dir, module string) error {
	source, err := w.download(module)
	if err != nil {
		return err
	}
	if err := os.CopyFS(dir, os.DirFS(source)); err != nil {
		return err
	}
	_, err = goCommand(dir, "mod", "vendor")
	return err
}
