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
	"sync"
	"unsafe"
	"weak"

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
	Leaks  string        // the escape facts of those, in the form that hostpkg reads
}

// A Group is the packages that some layers describe together. It is safe for concurrent use.
type Group struct {
	Layers []Layer
	Base   func() []*host.Package // the others that these may need; nil for none

	// The packages lie in one array, which is kept only while someone else has a pointer
	// into it. The command has none once it has linked its program.
	mu    sync.Mutex
	first weak.Pointer[host.Package]
	count int
}

// Packages returns the packages in a new slice. They are the same ones on each call.
func (g *Group) Packages() []*host.Package {
	g.mu.Lock()
	defer g.mu.Unlock()
	first := g.first.Value()
	if first == nil {
		merged := g.merge()
		first = &merged[0]
		g.first = weak.Make(first)
		g.count = len(merged)
		goabi.AfterCollection(g.stopScanning)
	}
	return pointersTo(unsafe.Slice(first, g.count))
}

func (g *Group) stopScanning() {
	for _, layer := range g.Layers {
		goabi.StopScanning(layer)
		for _, part := range layer {
			goabi.StopScanning(part.Symbols)
		}
	}
}

func pointersTo(packages []host.Package) []*host.Package {
	pointers := make([]*host.Package, len(packages))
	for i := range packages {
		pointers[i] = &packages[i]
	}
	return pointers
}

// merge joins the parts of each package.
func (g *Group) merge() []host.Package {
	packages := make([]host.Package, 0, len(g.Layers[0]))
	parts := make(map[string]partList, len(g.Layers[0]))
	for _, layer := range g.Layers {
		for i := range layer {
			part := &layer[i]
			if parts[part.Path] == nil {
				packages = append(packages, host.Package{Path: part.Path, Name: part.Name, Standard: true})
			}
			parts[part.Path] = append(parts[part.Path], part)
		}
	}
	own := pointersTo(packages)
	known := own
	if g.Base != nil {
		known = append(g.Base(), own...)
	}
	for _, p := range own {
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
	return packages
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
