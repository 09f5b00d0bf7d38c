package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/graftgo/graft/internal/tools/bind"
)

// bindPackage is "graft bind".
func bindPackage(v *verb, args []string) int {
	var cfg bind.Config
	flags := v.flags()
	output := flags.String("o", "", "write to `file` instead of standard output")
	flags.StringVar(&cfg.Package, "package", "", "`name` in the package clause (default that of the output's directory)")
	flags.StringVar(&cfg.Var, "var", "", "`name` of the variable to declare (default ApiPackage for package api)")
	flags.Parse(args)
	if flags.NArg() != 1 {
		flags.Usage()
		return exitUsage
	}
	pattern := flags.Arg(0)
	if *output != "" {
		cfg.Dir = filepath.Dir(*output)
		if info, err := os.Stat(pattern); err == nil && info.IsDir() {
			// The go command will run in cfg.Dir.
			pattern, err = filepath.Abs(pattern)
			if err != nil {
				return fail(err)
			}
		}
	}
	result, err := bind.Generate(context.Background(), pattern, cfg)
	if err != nil {
		return fail(err)
	}
	for _, skipped := range result.Skipped {
		fmt.Fprintln(os.Stderr, skipped)
	}
	for _, path := range result.Requires {
		fmt.Fprintf(os.Stderr, "graft: the generic declarations of %s use %s, which the host must grant too\n", result.Name, path)
	}
	if *output == "" {
		_, err = os.Stdout.Write(result.Source)
	} else {
		err = os.WriteFile(*output, result.Source, 0o666)
	}
	if err != nil {
		return fail(err)
	}
	return 0
}
