package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// In a package that is patchable, each function and function literal has an entry, which is all
// that calls, funcvals and itabs know of it:
//
//	f:       jump to *f·word
//	f·word:  &body of f
//
// A patch stores the address of another body. The passes take the stub for a function of which
// nothing is known, so they do not inline it, and all its arguments and captures escape. They
// could not do otherwise, as a frame that is running cannot unlearn anything about its callees.
//
// Thunks, wrappers and the bodies of loops over functions have no entries. They belong to the
// code that makes them.

// An Entry is the way into one instance of a function. A literal gets a new one each time
// that it is lowered, since its closures may then have other captures.
type Entry struct {
	Stub, Word *ir.Symbol
	// Bodies has the code that has been compiled for it, the latest last. Any may have frames.
	Bodies []*ir.Symbol

	// These are of a literal in a function.
	Made    *ir.Symbol // a word that is not zero once a closure has been made
	Maker   *ir.Symbol // the body that makes them
	Escapes bool       // they may be on the heap

	typeArgs []*concrete.Type
	typ      *concrete.Type
	captures []captured // without their variables
	names    []string   // of those
	pieces   []ir.Piece // of the same
	where    token.Position
}

// patching is what a Program knows about its entries.
type patching struct {
	jump    emit.JumpFunc
	entries map[ast.Node][]*Entry // by the latest syntax of the function
	byStub  map[*ir.Symbol]*Entry
}

// AllowPatches must be called before a patchable package is added.
func (p *Program) AllowPatches(jump emit.JumpFunc) {
	p.patching = patching{jump: jump, entries: make(map[ast.Node][]*Entry), byStub: make(map[*ir.Symbol]*Entry)}
}

// EntryOf returns the entry whose stub is fn, or nil.
func (p *Program) EntryOf(fn *ir.Symbol) *Entry { return p.patching.byStub[fn] }

// newEntry returns an entry that leads to body, the code of node.
func (p *Program) newEntry(node ast.Node, moved int, body *ir.Symbol, typeArgs []*concrete.Type) *Entry {
	e := &Entry{
		Stub:     &ir.Symbol{Name: body.Name},
		Word:     ir.NewData(body.Name+"·word", abi.PtrSize, 0),
		Bodies:   []*ir.Symbol{body},
		typeArgs: typeArgs,
		where:    p.fset.Position(node.Pos()),
	}
	e.where.Line += moved
	p.redirect(e, body)
	p.patching.entries[node] = append(p.patching.entries[node], e)
	p.patching.byStub[e.Stub] = e
	return e
}

// Target returns the code that e leads to.
func (e *Entry) Target() *ir.Symbol { return e.Word.Data.Refs[0].Sym }

func (p *Program) redirect(e *Entry, code *ir.Symbol) {
	e.Word.Data.Refs = []ir.Ref{{Sym: code}}
	p.want(code)
}

// stubCode returns the code of fn, if that is the stub of an entry. It has the name and
// the line of the function, for programs that ask the runtime about a func value.
func (p *Program) stubCode(fn *ir.Symbol) *emit.Func {
	e := p.EntryOf(fn)
	if e == nil {
		return nil
	}
	text, reloc := p.patching.jump(e.Word)
	line := int32(max(e.where.Line, 1))
	info := new(abi.FuncInfo)
	info.FuncHeader = abi.FuncHeader{
		Name:      fn.Name,
		StartLine: line,
		Flags:     abi.FuncAssembly, // It has no maps for the arguments, so it must not be preempted.
		Size:      int32(len(text)),
		Files:     []string{e.where.Filename},
	}
	info.Tables[abi.PCSP] = []abi.PCValue{{Value: 0}}
	info.Tables[abi.PCFile] = []abi.PCValue{{Value: 0}}
	info.Tables[abi.PCLine] = []abi.PCValue{{Value: line}}
	return &emit.Func{Sym: fn, Text: text, Align: abi.FuncAlign, Relocs: []emit.Reloc{reloc}, Tables: info.Encode()}
}

// isPatchable reports whether d is the source of a function that is to have an entry.
func (d *declaration) isPatchable() bool { return d.pkg != nil && d.pkg.Patchable }

// declaredEntry returns the stub for an instance of a declared function.
func (p *Program) declaredEntry(name string, obj *types.Func, decl *declaration, typeArgs []*concrete.Type) *ir.Symbol {
	decl.Moved = decl.pkg.Funcs[obj].Moved // which edits may have changed since decl was made
	var e *Entry
	body := p.define(name, func(sym *ir.Symbol) *ir.Func {
		sym.Name = e.Stub.Name // an init function has been given its number by now
		return p.lowerDeclaration(sym, obj, decl, typeArgs)
	})
	e = p.newEntry(decl.Syntax, decl.Moved, body, typeArgs)
	return e.Stub
}

// patchableClosure is finishClosure for a literal that is to have an entry.
func (f *function) patchableClosure(lit *ast.FuncLit, inner *function) *ir.Value {
	body := inner.finish()
	body.NoInline = true
	f.p.observeClosure(inner, funcLiteral)
	f.p.Restore(body)

	e := f.p.newEntry(lit, f.moved, body.Sym, f.typeArgs)
	e.typ = inner.typ
	e.pieces = slices.Clone(body.Captures)
	for _, c := range inner.captures {
		e.captures = append(e.captures, captured{typ: c.typ, byRef: c.byRef})
		e.names = append(e.names, c.variable.name)
	}
	if f.runsOnce && inner.captures == nil {
		return f.F.Addr(ir.Ptr, f.p.Funcval(e.Stub)) // which may go into static data
	}

	e.Maker = f.outermost().F.Sym
	e.Made = ir.NewData(body.Sym.Name+"·made", abi.PtrSize, 0)
	f.markMade(e.Made)
	// Even one that captures nothing is an object, so that escape analysis says whether it is kept.
	return f.newClosure(e.Stub, body.Captures, inner.captures, f.placesOf(inner.captures), funcLiteral)
}

// markMade sets a word. It looks first, so that processors do not fight over the cache line.
func (f *function) markMade(word *ir.Symbol) {
	done := f.NewBlock()
	addr := f.F.Addr(ir.I64, word)
	f.JumpIf(ir.Ne, f.Load(ir.I64, ir.Full, addr, 0), f.Int(0), done)
	f.Store(ir.Full, addr, 0, f.Int(1))
	f.Jump(done)
	f.Block = done
}
