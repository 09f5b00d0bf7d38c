package load

import (
	"bytes"
	"context"
	"fmt"
	"go/types"
	"maps"
	"path/filepath"
	"slices"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/source/edit"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// To revise a program takes time in proportion to the files that have changed, and to the
// functions in them that have:
//
//	read    parse the files whose text is new, at first without their old functions (abridge.go)
//	compare sort their declarations into the same, edited and added; refuse any other change (compare.go)
//	check   give go/types only those that are edited or added (recheck.go)
//	commit  make them the program's
//
// Whatever is refused goes to a load of the whole program, which also finds any mistake in it.
// So the rules here need only notice that something is amiss.

// A Revision is how the source of a running program has changed.
type Revision struct {
	// Program has no packages. Its HostImports are those that are new.
	Program *Program
	Files   []string // whose text has changed; nil if none has
	Edits   []Edit
	Added   []*edit.Decl // functions and methods
	Moves   []object.LineMove
}

// An Edit is a declaration with other code in the bodies of its functions. For a
// declared function, the package's Funcs has the new one by now.
type Edit struct {
	Package  *Package
	Old, New *edit.Decl
	Pairs    []edit.Pair
	// SharesLoopVars is as in [Func].
	SharesLoopVars bool
}

// A RestartError says why a running program cannot take an edit.
type RestartError struct{ Reason string }

func (e *RestartError) Error() string { return e.Reason }

func restartf(format string, args ...any) error { return &RestartError{fmt.Sprintf(format, args...)} }

// Revise looks at the named files again, which may have been written, made or removed. The error
// is a [*RestartError], or says why the source does not compile. After one, live is as it was.
func (live *Live) Revise(ctx context.Context, names []string) (*Revision, error) {
	if rev, err := live.revise(ctx, names, abridgedFiles); err == nil {
		return rev, nil
	}
	return live.revise(ctx, names, wholeFiles)
}

func (live *Live) revise(ctx context.Context, names []string, how reading) (_ *Revision, err error) {
	cfg := *live.l.cfg
	cfg.Journal = nil
	l := cfg.newLoader(ctx, cfg.osTree())
	l.ws, l.target, l.isScript = live.l.ws, live.l.target, live.l.isScript
	changes := make(map[*unit]*change)
	defer func() {
		if err != nil {
			for _, c := range changes {
				c.undo()
			}
			err = l.fail(err)
		}
	}()

	for u, p := range live.packages {
		c := &change{live: live, l: l, livePackage: p}
		if err := c.read(names, how); err != nil {
			return nil, err
		}
		if c.sources != nil || c.removed != nil {
			changes[u] = c
		}
	}
	for _, c := range changes {
		if err := c.compare(); err != nil {
			return nil, err
		}
	}
	// An edit may use a function that is being added to an import.
	order := slices.DeleteFunc(live.l.dependencyOrder(), func(u *unit) bool { return changes[u] == nil })
	for _, u := range order {
		if err := changes[u].check(); err != nil {
			return nil, err
		}
	}

	rev := &Revision{Program: l.prog}
	rev.Program.Root = live.Program.Root
	rev.Program.HostImports = nil
	for _, u := range order {
		changes[u].commit(rev)
	}
	return rev, nil
}

// A change is the work of one revision on one package.
type change struct {
	*livePackage
	live *Live
	l    *loader

	sources   []*source            // the files whose text is new
	removed   []string             // the names of those that are gone
	originals map[*source]original // see abridge.go

	// What the package is to have.
	newFiles map[string]*liveFile
	newDecls map[string]*edit.Decl

	kept    map[*edit.Decl]*edit.Decl // for each declaration that needs no new code, where it is now
	edited  []Edit
	added   []*edit.Decl
	undoing []func() // see recheck.go
}

// read parses the files of the package that have changed, if names shows that there may be any.
func (c *change) read(names []string, how reading) error {
	isWithin := func(name string) bool {
		_, within := srcfs.Within(c.Dir, name)
		return within
	}
	if slices.ContainsFunc(names, isWithin) && !c.embedsTheSame(names) {
		return restartf("the files that package %s embeds have changed", c.Path)
	}
	isOwn := func(name string) bool {
		return filepath.Dir(name) == c.Dir && IsSourceName(name, false) || c.files[filepath.ToSlash(name)] != nil
	}
	if !slices.ContainsFunc(names, isOwn) {
		return nil
	}

	sources, assembly, err := c.readFiles()
	if err != nil {
		return err
	}
	isSame := func(a, b *source) bool { return a.name == b.name && bytes.Equal(a.text, b.text) }
	if !slices.EqualFunc(assembly, c.assembly, isSame) {
		return restartf("the assembly of package %s has changed", c.Path)
	}
	gone := maps.Clone(c.files)
	for _, s := range sources {
		name := filepath.ToSlash(s.name)
		delete(gone, name)
		if old := c.files[name]; old == nil || !bytes.Equal(old.text, s.text) {
			c.sources = append(c.sources, s)
		}
	}
	c.removed = slices.Collect(maps.Keys(gone))
	c.originals = make(map[*source]original)
	for _, s := range c.sources {
		c.abridge(s, how)
	}

	c.l.parse(c.sources)
	var errs ErrorList
	for _, s := range c.sources {
		errs = append(errs, s.errs...)
	}
	if errs != nil {
		return errs
	}
	isLeftOut := func(s *source) bool {
		return c.files[s.pos.Name()] == nil && (importOf(s.ast, "C") != nil || s.ast.Name.Name == notAPackage)
	}
	c.sources = slices.DeleteFunc(c.sources, isLeftOut)
	return nil
}

// readFiles returns the files that the package is made of by now.
func (c *change) readFiles() (sources, assembly []*source, err error) {
	if c.unit != c.live.root || c.live.target.Files == nil {
		fresh := &unit{Location: c.Location}
		sources, err = c.l.selectFiles(fresh, false)
		return sources, fresh.assembly, err
	}
	for _, old := range c.unit.files {
		s, err := c.l.read(old.name)
		if err != nil {
			return nil, nil, err
		}
		sources = append(sources, s)
	}
	return sources, nil, nil
}

// embedsTheSame reports whether each go:embed pattern of the package matches what it did,
// and whether those of the named files that it embeds are as they were.
func (c *change) embedsTheSame(names []string) bool {
	now := checker{c.l, &unit{Location: c.Location, inputs: new(inputLog)}}
	for _, in := range c.inputs.sorted() {
		// Each of these notes what it finds, errors included.
		switch {
		case in.Kind == embedPattern:
			_, _ = now.matchEmbedded(in.Name)
		case in.Kind == embeddedFile && slices.Contains(names, filepath.Join(c.Dir, in.Name)):
			_, _ = now.readEmbeddedFile(in.Name)
		}
	}
	return !slices.ContainsFunc(now.inputs.inputs, func(in Input) bool { return !slices.Contains(c.inputs.inputs, in) })
}

// commit makes a change that has been checked part of the program, and adds it to rev.
func (c *change) commit(rev *Revision) {
	var moves edit.Moves
	for _, e := range c.edited {
		e.SharesLoopVars = c.sharesLoopVars(e.New)
		if e.New.File == e.Old.File {
			moves.Add(e.Old.File, e.Old.Line, e.New.Line)
			moves.AddLiterals(e.Old, e.New, e.Pairs)
		}
		c.declare(e.New)
		rev.Edits = append(rev.Edits, e)
	}
	for _, d := range c.added {
		c.declare(d)
		if d.Func().Recv != nil {
			c.lateMethods[d.Objects[0].Name()] = true
		}
		rev.Added = append(rev.Added, d)
	}
	for old, now := range c.kept {
		if now.File == old.File {
			moves.Add(old.File, old.Line, now.Line)
		}
		old.File = now.File
		old.Line = now.Line
		if old.Func() != nil {
			obj := old.Objects[0].(*types.Func)
			fn := c.Funcs[obj]
			fn.Moved = old.Moved()
			c.Funcs[obj] = fn
		}
	}
	rev.Moves = append(rev.Moves, moves.List()...)
	c.files = c.newFiles
	c.decls = c.newDecls

	rev.Files = append(rev.Files, c.removed...)
	for _, s := range c.sources {
		rev.Files = append(rev.Files, s.pos.Name())
		for _, spec := range s.ast.Imports {
			path := importPath(spec)
			if _, known := c.live.l.host[path]; !known && c.l.cfg.Host.Has(path) {
				c.live.l.host[path] = nil
				rev.Program.HostImports = append(rev.Program.HostImports, path)
			}
		}
	}
}

// declare makes d, which has been checked, the source of its function.
func (c *change) declare(d *edit.Decl) {
	d.DropFile()
	if d.Func() != nil {
		obj := d.Objects[0].(*types.Func)
		c.Funcs[obj] = Func{Syntax: d.Func(), Pragmas: c.Funcs[obj].Pragmas, SharesLoopVars: c.sharesLoopVars(d), Info: d.Info}
	}
}

func (c *change) sharesLoopVars(d *edit.Decl) bool {
	checked := Package{Info: d.Info}
	return checked.SharesLoopVars(c.sourceOf(d).ast)
}

// sourceOf returns the file of a declaration that is edited or added.
func (c *change) sourceOf(d *edit.Decl) *source {
	return c.sources[slices.IndexFunc(c.sources, func(s *source) bool { return s.pos.Name() == d.File })]
}
