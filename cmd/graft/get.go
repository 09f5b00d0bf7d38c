package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/graftgo/graft/internal/source/modget"
)

// get is "graft get".
func get(v *verb, args []string) int {
	var o sourceOptions
	flags := v.flags()
	script := flags.String("script", "", "change the //graft:require lines of `file`, and not go.mod")
	o.register(flags)
	flags.Parse(args)
	args = flags.Args()
	if len(args) == 0 {
		flags.Usage()
		return exitUsage
	}
	if err := getModules(o.getter(), *script, args); err != nil {
		return fail(err)
	}
	return 0
}

// getModules changes the requirements of the named script, or else of the working directory's module.
func getModules(g modget.Getter, script string, args []string) error {
	line := strings.Join(args, " ")
	defer waiting().BeginResolving(line)()
	if script != "" {
		return g.GetScript(context.Background(), script, args)
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	err = g.Get(context.Background(), dir, args)
	if errors.Is(err, modget.ErrNoModule) {
		return fmt.Errorf("%w\n\tTo start a module, write a go.mod with the line \"module NAME\". For a script, run:\n\tgraft get -script FILE %s", err, line)
	}
	return err
}
