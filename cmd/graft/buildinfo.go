package main

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/modules"
)

// buildInfo describes a program as "go run" would with cgo off. Programs print their
// name and version from that, and the host's would give them Graft's.
func buildInfo(origin load.Origin) *debug.BuildInfo {
	info := &debug.BuildInfo{GoVersion: runtime.Version(), Path: origin.Package}
	if origin.Main.Path != "" {
		info.Main = *moduleInfo(origin.Main)
	}
	for _, m := range origin.Deps {
		info.Deps = append(info.Deps, moduleInfo(m))
	}

	set := func(key, value string) {
		if value != "" {
			info.Settings = append(info.Settings, debug.BuildSetting{Key: key, Value: value})
		}
	}
	set("-buildmode", "exe")
	set("-compiler", runtime.Compiler)
	set("-ldflags", origin.LinkFlags)
	set("-tags", strings.Join(origin.Tags, ","))
	set("DefaultGODEBUG", origin.GODEBUG)
	set("CGO_ENABLED", "0")

	// The platform, with its level and experiments, is that of the standard library in
	// this executable.
	if own, ok := debug.ReadBuildInfo(); ok {
		for _, s := range own.Settings {
			if strings.HasPrefix(s.Key, "GO") {
				set(s.Key, s.Value)
			}
		}
	}
	return info
}

func moduleInfo(m modules.Module) *debug.Module {
	const local = "(devel)" // the version of a directory
	info := &debug.Module{Path: m.Path, Version: cmp.Or(m.Version, local)}
	if r := m.Replacement; r.Path != "" {
		info.Replace = &debug.Module{Path: r.Path, Version: cmp.Or(r.Version, local), Sum: m.Sum}
	} else {
		info.Sum = m.Sum
	}
	return info
}
