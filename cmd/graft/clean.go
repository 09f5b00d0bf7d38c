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
	c, ok := cache.FromEnv()
	if !ok {
		return 0
	}
	if err := c.Clear(); err != nil {
		return fail(err)
	}
	return 0
}
