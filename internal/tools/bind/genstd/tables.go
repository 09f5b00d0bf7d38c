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

// A library is the standard library in all configurations, by import path.
type library map[string]*stdPackage

type stdPackage struct {
	path, name string
	group      *group
	since      release
	usesIter   map[release]bool

	// first has, for each symbol, the first release that has it on each platform.
	first map[bind.Symbol]map[platform]release
}

// add records the packages of one configuration. Releases must come in order.
func (lib *library) add(r release, plat platform, pkgs []*bind.Package) error {
	if *lib == nil {
		*lib = make(library)
	}
	for _, loaded := range pkgs {
		if !public(loaded.Path) {
			continue
		}
		p := (*lib)[loaded.Path]
		if p == nil {
			p = &stdPackage{
				path: loaded.Path, name: loaded.Name, group: groupOf(loaded.Path), since: r,
				usesIter: make(map[release]bool), first: make(map[bind.Symbol]map[platform]release),
			}
			if p.group == nil {
				return fmt.Errorf("package %s is in no group", p.path)
			}
			(*lib)[p.path] = p
		}
		if slices.ContainsFunc(loaded.Types.Imports(), func(q *types.Package) bool { return q.Path() == "iter" }) {
			p.usesIter[r] = true
		}
		for _, s := range bind.Symbols(loaded.Types) {
			if p.first[s] == nil {
				p.first[s] = make(map[platform]release)
			}
			if _, ok := p.first[s][plat]; !ok {
				p.first[s][plat] = r
			}
		}
	}
	return nil
}

// A layer is the part of a group that one file holds.
type layer struct {
	release  release
	platform platform // zero for all platforms
}

// symbols returns the symbols of p that belong in l.
func (p *stdPackage) symbols(l layer) []bind.Symbol {
	var symbols []bind.Symbol
	for s, first := range p.first {
		// What five platforms have, all have, except in syscall.
		since := slices.Compact(slices.Collect(maps.Values(first)))
		portable := len(first) == len(platforms) && len(since) == 1 && p.path != "syscall"
		r, ok := first[l.platform]
		if portable {
			r, ok = since[0], l.platform == platform{}
		}
		if ok && r == l.release {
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
		for _, plat := range append([]platform{{}}, platforms...) {
			text, err := lib.file(g, layer{r, plat})
			if err != nil {
				return nil, err
			}
			if text != nil {
				parts := slices.DeleteFunc([]string{"symbols", r.suffix, plat.os, plat.arch}, func(s string) bool { return s == "" })
				files[strings.Join(parts, "_")+".go"] = text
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
	if l == (layer{releases[0], platform{}}) {
		writePackagesFunc(f, g)
	} else {
		name = l.platform.os + strings.ToUpper(l.platform.arch) + l.release.suffix
		f.Printf("func init() { layers = append(layers, %s) }\n", name)
	}
	f.Printf("var %s = table.Layer{%s}", name, strings.Join(entries, ", "))
	return f.Bytes()
}

func writePackagesFunc(f *bind.File, g *group) {
	f.Doc = fmt.Sprintf("Package %s grants %s", g.name, g.doc)
	base := "nil"
	if g.name != baseGroup && !g.optional {
		base = f.Import(stdPath+"/"+baseGroup, baseGroup) + ".Packages()"
	}
	f.Import("github.com/graftgo/graft/host", "host")
	f.Printf("// Packages returns the packages in a new slice. They are shared, and must not\n// be changed.")
	f.Printf("func Packages() []*host.Package { return %s.Clone(merged()) }\n", f.Import("slices", "slices"))
	f.Printf("var merged = %s.OnceValue(func() []*host.Package { return table.Merge(layers, %s) })\n", f.Import("sync", "sync"), base)
	f.Printf("var layers = []table.Layer{common}\n")
}

// entry returns the table.Package literal for p's part of l, or "".
func (lib library) entry(f *bind.File, p *stdPackage, l layer) (string, error) {
	var fields []string
	introduces := l == layer{p.since, platform{}}
	if l.platform == (platform{}) {
		files, needs, err := genericSource(p, l.release)
		if err != nil {
			return "", err
		}
		if files != nil {
			local := f.Import(path.Join(stdPath, genericDir, p.path), "generic"+p.name)
			fields = append(fields, fmt.Sprintf("Generic: &%s.Generic,\nFiles: %#v,", local, files))
		}
		// Iterators in signatures are instances only if iter is at hand.
		if i := slices.Index(releases, l.release); p.usesIter[l.release] && (i == 0 || !p.usesIter[releases[i-1]]) {
			needs = append(needs, "iter")
		}
		slices.Sort(needs)
		for _, need := range needs {
			if q := lib[need]; q == nil || q.group != p.group && (q.group.name != baseGroup || p.group.optional) {
				return "", fmt.Errorf("package %s needs %s, which its group does not link", p.path, need)
			}
		}
		if needs != nil {
			fields = append(fields, fmt.Sprintf("Needs: %#v,", slices.Compact(needs)))
		}
	}
	if symbols := p.symbols(l); symbols != nil {
		fields = append(fields, "Symbols: "+f.Table(p.path, p.name, symbols)+",")
	}
	if introduces && len(p.first) == 0 && p.group.optional {
		f.Import(p.path, "_") // it is imported for its effect alone
	}
	if fields == nil && !introduces {
		return "", nil
	}
	return fmt.Sprintf("{\nPath: %q, Name: %q,\n%s\n}", p.path, p.name, strings.Join(fields, "\n")), nil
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
		since := p.since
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
