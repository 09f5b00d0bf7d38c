package main

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/load"
	"github.com/graftgo/graft/internal/modules"
)

// withBuildInfo returns packages with read in place of debug.ReadBuildInfo. Programs
// print their name and version from that, and the host's would give them Graft's.
func withBuildInfo(packages []*host.Package, read func() (*debug.BuildInfo, bool)) []*host.Package {
	packages = slices.Clone(packages)
	i := slices.IndexFunc(packages, func(p *host.Package) bool { return p.Path == "runtime/debug" })
	original, changed := packages[i], *packages[i]
	changed.Symbols = func() []host.Symbol {
		symbols := slices.Clone(original.Symbols())
		symbols[slices.IndexFunc(symbols, func(s host.Symbol) bool { return s.Name == "ReadBuildInfo" })].Value = read
		return symbols
	}
	packages[i] = &changed
	return packages
}

// buildInfo describes a program as "go run" would with cgo off.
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
