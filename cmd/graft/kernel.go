package main

import (
	"fmt"
	"os"

	"github.com/graftgo/graft/internal/tools/jupyter"
	"github.com/graftgo/graft/internal/tools/progress"
)

// serveKernel is "graft kernel".
func serveKernel(v *verb, args []string) int {
	var o sourceOptions
	flags := v.flags()
	o.register(flags)
	flags.Parse(args)
	if len(args) == 1 && args[0] == "install" {
		return installKernel()
	}
	// Some clients, such as "jupyter run", add arguments of their own after the file.
	file := flags.Arg(0)
	if file == "" || file == "install" {
		flags.Usage()
		return exitUsage
	}
	// Standard error may be Jupyter's terminal now, but will lead to the cells.
	waiting = func() *progress.Display { return nil }
	c, err := newConsole(&o)
	if err != nil {
		return fail(err)
	}
	defer c.Close()
	if err := jupyter.Serve(file, c, release()); err != nil {
		return fail(err)
	}
	return 0
}

func installKernel() int {
	executable, err := os.Executable()
	if err != nil {
		return fail(err)
	}
	dir, err := jupyter.Install(executable, "kernel")
	if err != nil {
		return fail(err)
	}
	fmt.Printf("Installed the kernel graft in %s. It runs %s.\n", dir, executable)
	return 0
}
