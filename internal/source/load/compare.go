package load

import (
	"go/ast"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/edit"
)

// compare finds out what has become of each declaration of the files that have changed.
func (c *change) compare() error {
	c.newFiles = maps.Clone(c.files)
	for _, name := range c.removed {
		if c.files[name].imports != nil {
			return restartf("%s was removed", filepath.Base(name))
		}
		delete(c.newFiles, name)
	}
	c.kept = make(map[*edit.Decl]*edit.Decl)
	c.newDecls = maps.Clone(c.decls)
	maps.DeleteFunc(c.newDecls, func(_ string, d *edit.Decl) bool {
		return c.newFiles[d.File] == nil || slices.ContainsFunc(c.sources, func(s *source) bool { return s.pos.Name() == d.File })
	})

	for _, s := range c.sources {
		if err := c.compareFile(s); err != nil {
			return err
		}
	}
	for _, key := range slices.Sorted(maps.Keys(c.decls)) {
		if c.newDecls[key] == nil {
			return restartf("%s was removed", c.decls[key].Name)
		}
	}
	return nil
}

func (c *change) compareFile(s *source) error {
	name := s.pos.Name()
	decls, directives := edit.Split(s.ast, s.pos, s.text)
	bodiless, ok := c.originals[s].Restore(decls)
	if !ok {
		return errAbridged
	}
	file := &liveFile{text: c.originals[s].text, directives: directives, imports: blankImports(s)}
	c.newFiles[name] = file
	old := c.files[name]
	if old == nil {
		// The constraints of a new file have had their effect: it is here.
		old = new(liveFile)
		if strings.HasPrefix(directives, "//go:build") && strings.Count(directives, "\n") == 1 {
			old.directives = directives
		}
	}
	switch {
	case s.ast.Name.Name != c.name:
		return restartf("the package clause of %s has changed", filepath.Base(name))
	case directives != old.directives:
		return restartf("the directives of %s have changed", filepath.Base(name))
	case !slices.Equal(file.imports, old.imports):
		return restartf("the blank imports of %s have changed", filepath.Base(name))
	}

	imports, err := c.resolveImports(s)
	if err != nil {
		return err
	}
	for _, d := range decls {
		if c.newDecls[d.Key] != nil {
			return restartf("%s is declared twice", d.Name)
		}
		c.newDecls[d.Key] = d
		if err := c.compareDecl(c.decls[d.Key], d, imports); err != nil {
			return err
		}
	}
	needsCode := func(d *edit.Decl) bool { return c.newDecls[d.Key] == d }
	if slices.ContainsFunc(bodiless, needsCode) {
		return errAbridged
	}
	return nil
}

// compareDecl sorts a declaration, whose file has the given imports. Old is nil if it is new.
func (c *change) compareDecl(old, d *edit.Decl, imports []edit.Import) error {
	fn := d.Func()
	if old == nil {
		if fn == nil || fn.Body == nil || d.Name == "init" || d.Directives != "" {
			return restartf("%s was added", d.Name)
		}
		c.added = append(c.added, d)
		return nil
	}

	// The same text means something else if it has lost an import, or has another of that name.
	hasImports := !slices.ContainsFunc(old.Imports(), func(imp edit.Import) bool { return !slices.Contains(imports, imp) })
	switch {
	case d.Directives != old.Directives:
		return restartf("the directives of %s have changed", d.Name)
	case hasImports && d.File == old.File && edit.SameText(old, d):
		c.keep(old, d)
	case fn != nil && fn.Body != nil && old.Func().Body != nil && !old.IsEntry():
		c.edited = append(c.edited, Edit{Package: c.Package, Old: old, New: d})
	case !hasImports || !edit.SameOwnCode(old, d):
		return restartf("%s has changed", d.Name)
	case old.IsEntry() || isVariable(d.Node) && edit.Literals(d.Node) != nil:
		c.edited = append(c.edited, Edit{Package: c.Package, Old: old, New: d})
	default:
		c.keep(old, d)
	}
	return nil
}

func (c *change) keep(old, d *edit.Decl) {
	c.kept[old] = d
	c.newDecls[d.Key] = old
}

func isVariable(node ast.Decl) bool {
	gen, ok := node.(*ast.GenDecl)
	return ok && gen.Tok == token.VAR
}

// resolveImports returns the imports of a file, in their order. The program must have any source package among them.
func (c *change) resolveImports(s *source) (imports []edit.Import, err error) {
	for _, spec := range s.ast.Imports {
		path := importPath(spec)
		dep := c.live.l.units[path]
		imp := edit.Import{Path: path}
		switch {
		case path == "unsafe":
			imp.Name = path
		case !c.l.maySee(c.unit, path):
			return nil, restartf("%s is internal", path)
		case c.l.cfg.Host.Has(path):
			imp.Name = c.l.cfg.Host.(separableImporter).PackageName(path)
		case dep == nil || !slices.Contains(c.imports, dep) && dep.leadsTo(c.unit):
			return nil, restartf("%s is newly imported", path)
		default:
			c.dependOn(dep)
			imp = edit.Import{Name: dep.name, Path: dep.Path}
		}
		if spec.Name != nil {
			imp.Name = spec.Name.Name
		}
		imports = append(imports, imp)
	}
	return imports, nil
}

// leadsTo reports whether u is target, or imports it by any way.
func (u *unit) leadsTo(target *unit) bool {
	reached := map[*unit]bool{u: true}
	for work := []*unit{u}; len(work) > 0; work = work[1:] {
		for _, dep := range work[0].imports {
			if !reached[dep] {
				reached[dep] = true
				work = append(work, dep)
			}
		}
	}
	return reached[target]
}
