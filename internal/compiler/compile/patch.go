package compile

import (
	"context"
	"slices"

	"github.com/graftgo/graft/internal/compiler/escape"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/source/edit"
	"github.com/graftgo/graft/internal/source/load"
)

// A Patcher compiles a program, and then the edits to it while it runs. It is a session whose
// first object is the program. lower/patch.go says how functions can be replaced.
type Patcher struct{ s *Session }

// NewPatcher returns a patcher that has compiled nothing.
func NewPatcher(cfg Config, library Library) *Patcher {
	p := new(Patcher)
	cfg.Observer.Analysed = p.noteEscapes
	p.s = NewSession(cfg, library)
	p.s.c.lowered.AllowPatches(nativeISA().Jump)
	p.s.c.lowered.Speculate = false // its calls could not be inlined
	return p
}

// noteEscapes records which closures of a function are on the heap.
func (p *Patcher) noteEscapes(f *ir.Func, result escape.Result) {
	var objects []ir.Object
	for v := range f.All {
		if v.Op != ir.OpClosure {
			continue
		}
		if objects == nil {
			objects = result.Objects()
		}
		if e := p.s.c.lowered.EntryOf(v.Sym); e != nil && objects[v.Index].Placement != ir.InFrame {
			e.Escapes = true
		}
	}
}

// Program compiles the program as it is at first. Its errors are those of [Program].
func (p *Patcher) Program(ctx context.Context, live *load.Live) (Result, error) {
	s, prog := p.s, live.Program
	own, hostTypes, err := s.c.compile(ctx, prog, s.c.programRoots)
	if err != nil {
		return Result{}, err
	}
	own.Root = ownPath

	// The initialisers of the library's packages and of the session's take turns, so the
	// joiner is given those of the session package by package.
	var inOrder []*object.Package
	inits := own.Inits
	for _, pkg := range live.InitOrder {
		if pkg.IsSkeleton {
			imported, hostTypes := s.library.Take(pkg.Path)
			imported.Undefined = nil
			s.joiner.Add(imported, hostTypes)
			inOrder = append(inOrder, imported)
			continue
		}
		part := *own
		n := lower.NumInits(pkg)
		part.Inits, inits = inits[:n], inits[n:]
		inOrder = append(inOrder, &part)
	}
	return p.join(own, hostTypes, inOrder, nil)
}

// join returns the next object of the session; see join.Joiner.Join.
func (p *Patcher) join(own *object.Package, hostTypes HostTypes, packages []*object.Package, roots []object.SymbolID) (Result, error) {
	own.Root = ownPath
	own.Undefined = nil
	p.s.joiner.Add(own, hostTypes)
	obj, hostTypes, err := p.s.joiner.Join(packages, roots...)
	if err != nil {
		return Result{}, err
	}
	obj.HostImports = own.HostImports
	return Result{Object: obj, HostTypes: hostTypes}, nil
}

// A Patch is a compiled revision.
type Patch struct {
	Result
	Redirects []object.Redirect
	Replaced  []Replaced
}

// A Replaced is a function or a literal in an edited declaration. Its symbols are of earlier objects.
type Replaced struct {
	Edit *load.Edit
	edit.Pair
	Code  []object.SymbolID // each version of it
	Stuck []Stuck
}

// A Stuck is a version of a literal whose closures cannot take the new code.
type Stuck struct {
	Reason      string // as in "the literal ..."
	Escapes     bool
	Made, Maker object.SymbolID // as in lower.Entry
}

// maxPatchValues is the size of a function of some 1,500 lines. Somebody waits for a patch, and
// the optional passes would be half of the time that it takes to compile a larger one.
const maxPatchValues = 6000

// Patch compiles a revision. After an error, or if the patch is not applied, p is of no more use.
func (p *Patcher) Patch(ctx context.Context, rev *load.Revision) (*Patch, error) {
	c := p.s.c
	c.passes.MaxValues = maxPatchValues
	patch := new(Patch)
	var linked []*lower.Entry // the entries that the process has
	var targets []*ir.Symbol
	choose := func([]*ir.Symbol) roots {
		linked = p.replace(rev, patch)
		for _, e := range linked {
			targets = append(targets, e.Target())
		}
		return roots{Others: targets}
	}
	own, hostTypes, err := c.compile(ctx, rev.Program, choose)
	if err != nil {
		return nil, err
	}

	var numbers []object.SymbolID
	for _, code := range targets {
		numbers = append(numbers, c.writer.Number(code))
	}
	patch.Result, err = p.join(own, hostTypes, []*object.Package{own}, numbers)
	if err != nil {
		return nil, err
	}
	for _, e := range linked {
		patch.Redirects = append(patch.Redirects, object.Redirect{Word: p.number(e.Word), Code: p.number(e.Target())})
	}
	return patch, nil
}

// replace lowers the edits, and fills in patch.Replaced. It returns the entries of earlier objects that it may have redirected.
func (p *Patcher) replace(rev *load.Revision, patch *Patch) (linked []*lower.Entry) {
	lowered := lower.Redefiner{Program: p.s.c.lowered}
	for i := range rev.Edits {
		e := &rev.Edits[i]
		for _, pair := range e.Pairs {
			r := Replaced{Edit: e, Pair: pair}
			for _, entry := range lowered.Entries(pair.Old) {
				if p.number(entry.Word) != 0 {
					linked = append(linked, entry)
				}
				for _, body := range entry.Bodies {
					r.Code = append(r.Code, p.number(body))
				}
			}
			r.Code = slices.DeleteFunc(r.Code, func(id object.SymbolID) bool { return id == 0 })
			patch.Replaced = append(patch.Replaced, r)
		}
		lowered.Redefine(e)
	}
	for i := range rev.Edits {
		if e := &rev.Edits[i]; e.New.Func() == nil {
			lowered.LowerLiterals(e)
		}
	}
	p.s.c.compileWanted()

	for i := range patch.Replaced {
		r := &patch.Replaced[i]
		if r.Parent == nil {
			continue
		}
		for entry, reason := range lowered.Succeed(r.Pair) {
			if made := p.number(entry.Made); made != 0 { // or else no code makes its closures
				r.Stuck = append(r.Stuck, Stuck{Reason: reason, Escapes: entry.Escapes, Made: made, Maker: p.number(entry.Maker)})
			}
		}
	}
	return linked
}

// number returns the number that sym has in the objects so far, or zero.
func (p *Patcher) number(sym *ir.Symbol) object.SymbolID {
	return p.s.joiner.Number(ownPath, p.s.c.writer.Number(sym))
}
