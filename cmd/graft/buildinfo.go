package main

import (
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/load"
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

// buildInfo describes a program, without its dependencies.
func buildInfo(origin load.Origin) *debug.BuildInfo {
	info := &debug.BuildInfo{
		GoVersion: runtime.Version(),
		Path:      origin.Package,
		Settings:  []debug.BuildSetting{{Key: "GOARCH", Value: runtime.GOARCH}, {Key: "GOOS", Value: runtime.GOOS}},
	}
	if origin.Module != "" {
		info.Main = debug.Module{Path: origin.Module, Version: "(devel)"}
	}
	return info
}
