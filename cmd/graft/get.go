package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/graftgo/graft/internal/source/modget"
)

// get is "graft get".
func get(v *verb, args []string) int {
	var o sourceOptions
	var request modget.Request
	flags := v.flags()
	script := flags.String("script", "", "change the //graft:require lines of `file`, and not go.mod")
	declareUpgrade(flags, &request)
	o.register(flags)
	flags.Parse(args)
	request.Args = flags.Args()
	if err := getModules(o.getter(), *script, request); err != nil {
		return fail(err)
	}
	return 0
}

func declareUpgrade(flags *flag.FlagSet, r *modget.Request) {
	flags.Var(&r.Upgrade, "u", "also upgrade the modules that the packages import from; with -u=patch, within their minor versions")
}

// getModules changes the requirements of the named script, or else of the working directory's module.
func getModules(g modget.Getter, script string, r modget.Request) error {
	for _, arg := range r.Args {
		if strings.HasPrefix(arg, "-") {
			return fmt.Errorf("%s: flags must come before the modules", arg)
		}
	}
	line := strings.Join(r.Args, " ")
	defer waiting().BeginResolving(line)()
	if script != "" {
		return g.GetScript(context.Background(), script, r)
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	err = g.Get(context.Background(), dir, r)
	if errors.Is(err, modget.ErrNoModule) {
		return fmt.Errorf("%w\n\tTo start a module, write a go.mod with the line \"module NAME\". For a script, run:\n\tgraft get -script FILE %s", err, line)
	}
	return err
}

// getInSession is the REPL's :get.
func (o *sourceOptions) getInSession(ctx context.Context, dir string, args []string, log io.Writer) error {
	var request modget.Request
	flags := flag.NewFlagSet(":get", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	declareUpgrade(flags, &request)
	if err := flags.Parse(args); err != nil {
		return err
	}
	request.Args = flags.Args()

	defer waiting().BeginResolving(strings.Join(request.Args, " "))()
	g := o.getter()
	g.Log = waiting().Writer(log)
	return g.Get(ctx, dir, request)
}
