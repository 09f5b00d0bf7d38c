package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/tools/explain"
	"github.com/graftgo/graft/std/command"
)

type explainOptions struct {
	explain.Options
	sourceOptions
	json, html bool
	output     string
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
	notGoFile := func(name string) bool { return !isGoFile(name) }
	isOnePackage := len(names) == 1 || len(names) > 1 && !slices.ContainsFunc(names, notGoFile)
	if !isOnePackage || o.json && o.html {
		flags.Usage()
		return exitUsage
	}
	report, err := o.explain(names)
	if err == nil {
		err = o.write(report)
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

// explain compiles as graft run would, but also takes a package that is not a command.
func (o *explainOptions) explain(names []string) (*explain.Report, error) {
	p, err := newProcess(command.Packages(), false)
	if err != nil {
		return nil, err
	}
	cfg := p.compiler.LoadConfig()
	o.configure(cfg)
	target, err := findTarget(cfg, names)
	if err != nil {
		return nil, err
	}
	prog, err := cfg.Load(context.Background(), target)
	if err != nil {
		return nil, err
	}
	return explain.Program(context.Background(), prog, p.compiler, o.Options)
}

func (o *explainOptions) write(report *explain.Report) error {
	var write func(io.Writer) error
	switch {
	case o.html:
		write = report.WriteHTML
	case o.json:
		write = report.WriteJSON
	default:
		write = report.WriteText
	}
	var text strings.Builder
	if err := write(&text); err != nil {
		return err
	}
	if o.output != "" {
		return os.WriteFile(o.output, []byte(text.String()), 0o666)
	}
	_, err := os.Stdout.WriteString(text.String())
	return err
}
