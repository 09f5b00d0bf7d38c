// Package table turns the generated tables of std into host packages.
//
// The tables are static data, so linking them costs no time at start-up, and the
// collector is told to pass over them. They come in layers, one for each build
// constraint: what every build has, what a platform adds, what a Go release adds.
package table

import (
	"embed"
	"slices"
	"strings"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/process/goabi"
)

// A Layer is the part of some packages that one build constraint selects.
type Layer []Package

// A Package is one layer's part of a package.
type Package struct {
	Path, Name string
	Symbols    []host.Symbol
	Generic    *Generic
	Files      []string // those of Generic.Source that belong to this layer
	Needs      []string // in the same group, or in the base group
}

// Generic is the hand-written part of a package.
type Generic struct {
	Source *embed.FS
	Hidden []host.Symbol // what Source calls to get at the host's internals
}

// Merge returns the packages that the layers describe together. They may need
// each other and those in base.
func Merge(layers []Layer, base []*host.Package) []*host.Package {
	var pkgs []*host.Package
	parts := make(map[string]partList, len(layers[0]))
	for _, layer := range layers {
		goabi.StopScanning(layer)
		for i := range layer {
			part := &layer[i]
			goabi.StopScanning(part.Symbols)
			if parts[part.Path] == nil {
				pkgs = append(pkgs, &host.Package{Path: part.Path, Name: part.Name, Standard: true})
			}
			parts[part.Path] = append(parts[part.Path], part)
		}
	}
	known := slices.Concat(base, pkgs)
	for _, p := range pkgs {
		list := parts[p.Path]
		// These are functions, so a package that is never imported costs nothing more.
		p.Symbols = list.symbols
		p.Source = list.source
		p.Leaks = list.leaks
		for _, part := range list {
			for _, path := range part.Needs {
				i := slices.IndexFunc(known, func(q *host.Package) bool { return q.Path == path })
				p.Needs = append(p.Needs, known[i])
			}
		}
	}
	return pkgs
}

// A partList is the parts of one package.
type partList []*Package

// symbols returns the symbols of all the parts. If one part has them all, it makes no copy.
func (list partList) symbols() []host.Symbol {
	var lists [][]host.Symbol
	for _, part := range list {
		if part.Symbols != nil {
			lists = append(lists, part.Symbols)
		}
	}
	if g := list[0].Generic; g != nil && g.Hidden != nil {
		lists = append(lists, g.Hidden)
	}
	if len(lists) == 1 {
		return lists[0]
	}
	return slices.Concat(lists...)
}

// source returns the files with the package's generic declarations.
func (list partList) source() []host.File {
	var files []host.File
	for _, part := range list {
		for _, name := range part.Files {
			text, err := part.Generic.Source.ReadFile(name)
			if err != nil {
				panic(err) // The file is missing from a go:embed line.
			}
			files = append(files, host.File{Name: strings.TrimSuffix(name, ".txt"), Text: string(text)})
		}
	}
	return files
}
