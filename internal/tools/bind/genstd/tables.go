package main

import (
	"cmp"
	"fmt"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/graftgo/graft/internal/tools/bind"
)

const (
	stdPath    = "github.com/graftgo/graft/std"
	genericDir = "internal/generic"
)

// The symbols of a group are split into layers, a file for each, so that a name is listed
// once and only for the builds that have it:
//
//	symbols.go               on all platforms, since the first release
//	symbols_linux_amd64.go   on that platform but not on all
//	symbols_go127.go         on all platforms, since Go 1.27
//
// Each build compiles the layers that apply to it, and a table.Group joins them at run time.

// A library is the standard library in all configurations, by import path.
type library map[string]*stdPackage

// A stdPackage is one package of a library.
type stdPackage struct {
	path, name string
	group      *group
	since      release          // the first that has it
	usesIter   map[release]bool // it imports package iter

	// first has, for each symbol, the first release that has it on each platform.
	first map[bind.Symbol]map[platform]release
}

// add records the packages of one configuration. Releases must come in order.
func (lib library) add(r release, plat platform, pkgs []*bind.Package) error {
	for _, loaded := range pkgs {
		if !public(loaded.Path) {
			continue
		}
		p := lib[loaded.Path]
		if p == nil {
			p = &stdPackage{
				path:     loaded.Path,
				name:     loaded.Name,
				group:    groupOf(loaded.Path),
				since:    r,
				usesIter: make(map[release]bool),
				first:    make(map[bind.Symbol]map[platform]release),
			}
			if p.group == nil {
				return fmt.Errorf("package %s is in no group", p.path)
			}
			lib[p.path] = p
		}
		p.add(r, plat, loaded.Types)
	}
	return nil
}

// add records what p has in one configuration.
func (p *stdPackage) add(r release, plat platform, pkg *types.Package) {
	if slices.ContainsFunc(pkg.Imports(), func(q *types.Package) bool { return q.Path() == "iter" }) {
		p.usesIter[r] = true
	}
	for _, s := range bind.Symbols(pkg) {
		if p.first[s] == nil {
			p.first[s] = make(map[platform]release)
		}
		if _, ok := p.first[s][plat]; !ok {
			p.first[s][plat] = r
		}
	}
}

// allPlatforms is the platform of a layer that is not specific to one.
var allPlatforms platform

// A layer is the part of a group that one file holds.
type layer struct {
	release  release
	platform platform
}

// fileName returns a name such as symbols_go127_linux_amd64.go, whose end selects the platform.
func (l layer) fileName() string {
	name := "symbols"
	for _, part := range []string{l.release.suffix, l.platform.os, l.platform.arch} {
		if part != "" {
			name += "_" + part
		}
	}
	return name + ".go"
}

// symbols returns the symbols of p that belong in l.
func (p *stdPackage) symbols(l layer) []bind.Symbol {
	var symbols []bind.Symbol
	for s, first := range p.first {
		// A symbol that came to all our platforms at once is taken to exist on the others
		// too, for which std must also build. That does not hold in syscall.
		since := slices.Compact(slices.Collect(maps.Values(first)))
		portable := len(first) == len(platforms) && len(since) == 1 && p.path != "syscall"

		var belongs bool
		if portable {
			belongs = l == layer{since[0], allPlatforms}
		} else {
			r, exists := first[l.platform]
			belongs = exists && r == l.release
		}
		if belongs {
			symbols = append(symbols, s)
		}
	}
	slices.SortFunc(symbols, func(a, b bind.Symbol) int { return cmp.Compare(a.Name, b.Name) })
	return symbols
}

// files returns the generated files of g by name.
func (lib library) files(g *group) (map[string][]byte, error) {
	files := make(map[string][]byte)
	for _, r := range releases {
		for _, plat := range append([]platform{allPlatforms}, platforms...) {
			l := layer{r, plat}
			text, err := lib.file(g, l)
			if err != nil {
				return nil, err
			}
			if text != nil {
				files[l.fileName()] = text
			}
		}
	}
	return files, nil
}

// file returns the file for one layer of g, or nil if the layer is empty.
func (lib library) file(g *group, l layer) ([]byte, error) {
	f := &bind.File{Package: g.name, Constraint: l.release.constraint}
	var entries []string
	for _, importPath := range slices.Sorted(maps.Keys(lib)) {
		if p := lib[importPath]; p.group == g {
			entry, err := lib.entry(f, p, l)
			if err != nil {
				return nil, err
			}
			if entry != "" {
				entries = append(entries, entry)
			}
		}
	}
	if entries == nil {
		return nil, nil
	}

	f.Import(stdPath+"/internal/table", "table")
	name := "common"
	if l == (layer{releases[0], allPlatforms}) {
		writePackagesFunc(f, g)
	} else {
		name = l.platform.os + strings.ToUpper(l.platform.arch) + l.release.suffix
		f.Printf("func init() { group.Layers = append(group.Layers, %s) }\n", name)
	}
	f.Printf("var %s = table.Layer{%s}", name, strings.Join(entries, ", "))
	return f.Bytes()
}

// writePackagesFunc writes the API of a group's package, which goes in its first layer.
func writePackagesFunc(f *bind.File, g *group) {
	f.Doc = fmt.Sprintf("Package %s grants %s", g.name, g.doc)
	base := ""
	if g.name != baseGroup && !g.optional {
		base = ", Base: " + f.Import(stdPath+"/"+baseGroup, baseGroup) + ".Packages"
	}
	f.Import("github.com/graftgo/graft/host", "host")
	f.Printf("// Packages returns the packages in a new slice. They are shared, and must not\n// be changed.")
	f.Printf("func Packages() []*host.Package { return group.Packages() }\n")
	f.Printf("var group = table.Group{Layers: []table.Layer{common}%s}\n", base)
}

// entry returns the table.Package literal for p's part of l, or "".
func (lib library) entry(f *bind.File, p *stdPackage, l layer) (string, error) {
	var fields []string
	if l.platform == allPlatforms {
		var err error
		fields, err = lib.sourceFields(f, p, l.release)
		if err != nil {
			return "", err
		}
	}
	if symbols := p.symbols(l); symbols != nil {
		fields = append(fields, "Symbols: "+f.Table(p.path, p.name, symbols)+",")
	}

	// The layer that introduces a package lists it even if it has no symbols.
	introduces := l == layer{p.since, allPlatforms}
	if introduces && len(p.first) == 0 && p.group.optional {
		f.Import(p.path, "_") // it is imported for its effect alone
	}
	if fields == nil && !introduces {
		return "", nil
	}
	return fmt.Sprintf("{\nPath: %q, Name: %q,\n%s\n}", p.path, p.name, strings.Join(fields, "\n")), nil
}

// sourceFields returns the fields of an entry that give the generic source which
// release r adds to p, and the packages that p comes to need in r.
func (lib library) sourceFields(f *bind.File, p *stdPackage, r release) ([]string, error) {
	files, needs, err := genericSource(p, r)
	if err != nil {
		return nil, err
	}
	var fields []string
	if files != nil {
		local := f.Import(path.Join(stdPath, genericDir, p.path), "generic"+p.name)
		fields = append(fields, fmt.Sprintf("Generic: &%s.Generic,\nFiles: %#v,", local, files))
	}

	// Iterators in signatures are instances only if iter is at hand.
	i := slices.Index(releases, r)
	usedIterBefore := i > 0 && p.usesIter[releases[i-1]]
	if p.usesIter[r] && !usedIterBefore {
		needs = append(needs, "iter")
	}
	slices.Sort(needs)
	for _, need := range needs {
		if lib[need] == nil || !p.group.links(lib[need].group) {
			return nil, fmt.Errorf("package %s needs %s, which its group does not link", p.path, need)
		}
	}
	if needs != nil {
		fields = append(fields, fmt.Sprintf("Needs: %#v,", slices.Compact(needs)))
	}
	return fields, nil
}

// genericSource returns the names of the hand-written source files that release
// r adds to p, and what they import.
func genericSource(p *stdPackage, r release) (files, imports []string, err error) {
	dir := path.Join(genericDir, p.path)
	entries, err := os.ReadDir(dir)
	if err != nil && !os.IsNotExist(err) {
		return nil, nil, err
	}
	for _, e := range entries {
		name := e.Name()
		if e.IsDir() || name == "host.go" || strings.HasSuffix(name, "_test.go") {
			continue
		}
		since := p.since // unless the file's name gives a later release
		for _, later := range releases[1:] {
			if strings.Contains(name, "_"+later.suffix+".") {
				since = later
			}
		}
		if since != r {
			continue
		}
		f, err := parser.ParseFile(token.NewFileSet(), path.Join(dir, name), nil, parser.ImportsOnly)
		if err != nil {
			return nil, nil, err
		}
		files = append(files, name)
		for _, spec := range f.Imports {
			if imported, _ := strconv.Unquote(spec.Path.Value); imported != "unsafe" {
				imports = append(imports, imported)
			}
		}
	}
	return files, imports, nil
}
