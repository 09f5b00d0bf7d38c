package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/tools/explain"
	"github.com/graftgo/graft/std/command"
)

type explainOptions struct {
	explain.Options
	sourceOptions
	json, html bool
	output     string

	reports []*explain.Report
}

// explainSource is "graft explain".
func explainSource(v *verb, args []string) int {
	var o explainOptions
	flags := v.flags()
	flags.BoolVar(&o.html, "html", false, "write a self-contained page with diagrams")
	flags.BoolVar(&o.json, "json", false, "write JSON")
	flags.StringVar(&o.output, "o", "", "write to `file` instead of standard output")
	flags.StringVar(&o.IR, "ir", "", "add the IR of `function`")
	flags.StringVar(&o.Asm, "asm", "", "add the machine code of `function`")
	flags.Func("only", fmt.Sprint("comma-separated `kinds` of note, from ", explain.Kinds), o.setKinds)
	o.register(flags)
	flags.Parse(args)
	names := flags.Args()
	isMisplaced := func(name string) bool { return strings.HasPrefix(name, "-") || isGoFile(name) != isGoFile(names[0]) }
	if len(names) == 0 || slices.ContainsFunc(names, isMisplaced) || o.json && o.html {
		flags.Usage()
		return exitUsage
	}
	err := o.explain(names)
	if err == nil {
		err = o.write()
	}
	if err != nil {
		return fail(err)
	}
	return 0
}

func (o *explainOptions) setKinds(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		if !slices.Contains(explain.Kinds, explain.Kind(name)) {
			return fmt.Errorf("there is no kind %q", name)
		}
		o.Kinds = append(o.Kinds, explain.Kind(name))
	}
	return nil
}

// explain adds a report for each package that the arguments stand for. It compiles as
// graft run would, but also takes tests, and packages that are not commands.
func (o *explainOptions) explain(names []string) error {
	p, err := newProcess(command.Packages(), false)
	if err != nil {
		return err
	}
	cfg := p.compiler.LoadConfig()
	o.configure(cfg)
	o.Overlay = cfg.Modules.Overlay
	if slices.ContainsFunc(names, isTestFile) {
		err = o.explainTests(p.compiler, cfg, names)
	} else {
		err = o.explainPackages(p.compiler, cfg, names)
	}
	if err != nil {
		return err
	}
	return explain.CheckListings(o.reports, o.Options)
}

func isTestFile(name string) bool { return strings.HasSuffix(name, "_test.go") }

func (o *explainOptions) explainPackages(compiler *engine.Compiler, cfg *load.Config, names []string) error {
	targets, err := matchPackages(cfg, names)
	if err != nil {
		return err
	}
	for _, target := range targets {
		prog, err := cfg.Load(context.Background(), target)
		if err != nil {
			return err
		}
		report, err := explain.Program(context.Background(), prog, compiler, o.Options)
		if err != nil {
			return err
		}
		o.reports = append(o.reports, report)
	}
	return nil
}

// matchPackages returns the package that some files make up, or else those that some patterns stand for.
func matchPackages(cfg *load.Config, names []string) (targets []load.Target, err error) {
	if namesFile(names[0]) {
		target, err := load.FilesTarget(names)
		return []load.Target{target}, err
	}
	ctx := context.Background()
	hasOnlyTests := func(t load.Target) bool {
		_, files, err := cfg.ReadFiles(ctx, t)
		return err == nil && files == nil
	}
	for _, name := range names {
		if !strings.Contains(name, "...") && name != "work" && name != "tool" {
			target, err := cfg.SoleTarget(ctx, name)
			if err != nil {
				return nil, err
			}
			targets = append(targets, target)
			continue
		}
		found, _, err := cfg.Match(ctx, name)
		if err != nil {
			return nil, err
		}
		found = slices.DeleteFunc(found, hasOnlyTests)
		if len(found) == 0 {
			return nil, fmt.Errorf("%q matched no packages", name)
		}
		targets = append(targets, found...)
	}
	return targets, nil
}

// explainTests explains the named files, of which some are tests. If all are, they are
// compiled with the rest of their directory, which they seldom can do without.
func (o *explainOptions) explainTests(compiler *engine.Compiler, cfg *load.Config, names []string) error {
	ctx := context.Background()
	target, err := load.FilesTarget(names)
	if err != nil {
		return err
	}
	isNamed := func(name string) bool {
		return slices.ContainsFunc(names, func(n string) bool { return filepath.Base(n) == filepath.Base(name) })
	}
	if !slices.ContainsFunc(names, func(name string) bool { return !isTestFile(name) }) {
		target.Files = nil
	}
	tests, err := cfg.Tests(ctx, target)
	if err != nil {
		return err
	}
	g, err := tests.Read([]byte("package main; func main() {}"))
	if err != nil {
		return err
	}
	prog, err := g.Check()
	if err != nil {
		return err
	}
	shown := 0
	for _, pkg := range prog.Packages {
		if pkg.Path != tests.ImportPath && pkg.Path != tests.ImportPath+"_test" {
			continue
		}
		prog.Root = pkg
		report, err := explain.Program(ctx, prog, compiler, o.Options)
		if err != nil {
			return err
		}
		report.Files = slices.DeleteFunc(report.Files, func(f *explain.File) bool { return !isNamed(f.Name) })
		if len(report.Files) > 0 {
			o.reports = append(o.reports, report)
			shown += len(report.Files)
		}
	}
	if shown == 0 {
		return fmt.Errorf("%s is not among the tests that a build of %s has", names[0], tests.ImportPath)
	}
	return nil
}

// write writes the reports as one, but in JSON as an object for each.
func (o *explainOptions) write() (err error) {
	var text strings.Builder
	switch {
	case o.html:
		err = explain.Join(o.reports).WriteHTML(&text)
	case o.json:
		for _, report := range o.reports {
			err = errors.Join(err, report.WriteJSON(&text))
		}
	default:
		err = explain.Join(o.reports).WriteText(&text)
	}
	if err != nil {
		return err
	}
	if o.output != "" {
		return os.WriteFile(o.output, []byte(text.String()), 0o666)
	}
	_, err = os.Stdout.WriteString(text.String())
	return err
}
