package load

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/source/edit"
	"github.com/graftgo/graft/internal/source/outline"
)

// A Live is the source of a program that is running, kept so that edits can be checked against
// it; see revise.go. It has the syntax and the types of the packages that can be edited. Those of
// published modules are compiled apart, as the imports of an [Incremental] are.
//
// It must not be used during any other load with the same [Importer].
type Live struct {
	// Program has the packages that can be edited. The others are in Imported.
	Program *Program
	// InitOrder has both kinds, in the order in which Go initialises them.
	InitOrder []*Package

	l        *loader
	target   Target
	root     *unit
	packages map[*unit]*livePackage
}

// A livePackage is what the running program has of a package that can be edited.
type livePackage struct {
	*unit
	files map[string]*liveFile
	decls map[string]*edit.Decl // by key

	// lateMethods has the names of the methods that patches have added. No method table has them.
	lateMethods map[string]bool
}

type liveFile struct {
	text       []byte
	directives string // that belong to no declaration
	imports    []edit.Import
}

// A Library compiles the packages that cannot be edited.
type Library interface {
	// Import is a [Builder].
	Import(context.Context, *Graph) error
	// HasInitCode returns [Checked.HasInitCode] for a package that has been imported.
	HasInitCode(path string) bool
}

// NewLive is [Graph.Check] for a program that is to be patched. The graph must have been read from
// target, with a [Store].
func NewLive(g *Graph, target Target, library Library) (*Live, error) {
	l := g.l
	published, rest := g.splitPublished()
	if published != nil {
		inc := &Incremental{build: library.Import}
		switch err := inc.buildNew(l, published); {
		case errors.Is(err, ErrInseparable):
			published, rest = nil, g.order
		case err != nil:
			return nil, l.fail(err)
		}
	}

	for _, u := range rest {
		if err := l.needSyntax(u); err != nil {
			return nil, l.fail(err)
		}
		u.inputs = new(inputLog)
	}
	l.importHost()
	if l.failed() {
		return nil, l.fail(l.errs)
	}
	if err := l.checkAll(rest); err != nil {
		return nil, l.fail(err)
	}

	live := &Live{Program: l.prog, l: l, target: target, root: g.root, packages: make(map[*unit]*livePackage)}
	hasInitCode := func(u *unit) bool {
		if u.IsSkeleton {
			return library.HasInitCode(u.Path)
		}
		return u.hasInitCode()
	}
	for _, u := range inLinkerOrder(g.order, hasInitCode) {
		live.InitOrder = append(live.InitOrder, u.Package)
		if !u.IsSkeleton {
			l.prog.Packages = append(l.prog.Packages, u.Package)
		}
		if u.isEditable() {
			u.Patchable = true
			live.packages[u] = newLivePackage(u)
		}
	}
	for _, u := range published {
		l.prog.Imported = append(l.prog.Imported, u.Package)
	}
	l.prog.Root = g.root.Package
	return live, nil
}

// isEditable reports whether u's files are the user's, and not a copy of a published module's.
func (u *unit) isEditable() bool {
	isReplacedByDir := u.Module.Replacement.Path != "" && u.Module.Replacement.Version == ""
	return u.Module.Version == "" || isReplacedByDir
}

// splitPublished returns the packages that can be compiled apart from all that can be edited, and the rest.
func (g *Graph) splitPublished() (published, rest []*unit) {
	isPublished := make(map[*unit]bool)
	prefixes := make(map[string]*unit)
	for _, u := range g.order {
		importsRest := slices.ContainsFunc(u.imports, func(dep *unit) bool { return !isPublished[dep] })
		isPublished[u] = u != g.root && !u.isEditable() && !importsRest
		prefixes[object.Prefix(u.Path)] = u
		if isPublished[u] {
			published = append(published, u)
		} else {
			rest = append(rest, u)
		}
	}

	// The two kinds cannot share a name through go:linkname.
	for _, u := range g.order {
		if u.outline == nil {
			u.outline = outline.New(g.l.outlineSource(u))
			u.key = u.contentKey(u.files)
		}
		for _, name := range u.outline.Linknames {
			prefix, _ := object.SplitSymbol(name)
			if owner := prefixes[prefix]; owner != nil && isPublished[owner] != isPublished[u] {
				return nil, g.order
			}
		}
	}
	return published, rest
}

// newLivePackage takes stock of a package that has been checked.
func newLivePackage(u *unit) *livePackage {
	p := &livePackage{
		unit:        u,
		files:       make(map[string]*liveFile),
		decls:       make(map[string]*edit.Decl),
		lateMethods: make(map[string]bool),
	}
	for _, s := range u.files {
		decls, directives := edit.Split(s.ast, s.pos, s.text)
		p.files[s.pos.Name()] = &liveFile{text: s.text, directives: directives, imports: blankImports(s)}
		for _, d := range decls {
			d.Info = u.Info
			for _, name := range edit.Names(d.Node) {
				d.Objects = append(d.Objects, u.Info.Defs[name])
			}
			p.decls[d.Key] = d
		}
	}
	return p
}

// blankImports returns the imports that a file has only for what their initialisers do.
func blankImports(s *source) (imports []edit.Import) {
	for _, spec := range s.ast.Imports {
		if spec.Name != nil && spec.Name.Name == "_" {
			imports = append(imports, edit.Import{Name: "_", Path: importPath(spec)})
		}
	}
	return imports
}

// Decls returns the declarations of the packages that can be edited, as the program has them now.
func (live *Live) Decls() edit.Program {
	return func(yield func(*edit.Decl) bool) {
		for _, p := range live.packages {
			for d := range maps.Values(p.decls) {
				if !yield(d) {
					return
				}
			}
		}
	}
}

// HasFile reports whether the named file is one of the Go files that can be edited.
func (live *Live) HasFile(name string) bool {
	for _, p := range live.packages {
		if p.files[filepath.ToSlash(name)] != nil {
			return true
		}
	}
	return false
}

// Warm does work that the first revision would otherwise have to.
func (live *Live) Warm() {
	for d := range live.Decls() {
		d.Imports()
	}
}

// ReadEmbedded reads the files that the editable packages embed, so that the journal has them.
func (t *Tests) ReadEmbedded() {
	for _, u := range t.l.units {
		if !u.isEditable() || t.l.needSyntax(u) != nil {
			continue
		}
		c := checker{t.l, u}
		for _, file := range u.Files {
			isOther := func(d directive) bool { return d.verb != "embed" }
			names, _ := c.embedNames(slices.DeleteFunc(slices.Collect(directives(file)), isOther))
			for _, name := range names {
				_, _ = c.readEmbeddedFile(name) // an error is an answer like any other
			}
		}
	}
}

// IsSourceName reports whether a build, with or without tests, would look at a file of this name.
// The files that editors keep beside the user's have other names.
func IsSourceName(name string, tests bool) bool {
	base := filepath.Base(name)
	ext := filepath.Ext(base)
	return (ext == ".go" || ext == ".s") && !hidden(base) && (tests || !strings.HasSuffix(base, "_test.go"))
}
