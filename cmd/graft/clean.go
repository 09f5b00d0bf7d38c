package main

import "github.com/graftgo/graft/internal/engine/cache"

// clean is "graft clean".
func clean(v *verb, args []string) int {
	flags := v.flags()
	flags.Parse(args)
	if flags.NArg() > 0 {
		flags.Usage()
		return exitUsage
	}
	root, ok := cache.UserRoot()
	if !ok {
		return 0
	}
	if err := cache.Clear(root); err != nil {
		return fail(err)
	}
	return 0
}
