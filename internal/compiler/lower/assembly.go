package lower

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"slices"

	"github.com/graftgo/graft/internal/compiler/asm"
	"github.com/graftgo/graft/internal/compiler/asm/asmlink"
	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/source/load"
)

// Assembly follows ABI0, in which all arguments and results are on the stack.
// Go code follows the internal ABI, in which most are in registers. As in gc:
//
//	Go calls assembly by name     directly, under ABI0
//	Go calls it by a func value   through a wrapper that moves registers to the stack
//	assembly calls Go             through a wrapper that moves the stack to registers
//
// A direct call matters for more than speed. A wrapper checks its stack and may
// move it, and then a pointer that a system call passes as a uintptr goes stale.

// assembly is what a Program knows about its .s files.
type assembly struct {
	set     *asmlink.Set
	texts   map[*ir.Symbol]assemblyFunc // by the wrapper that stands for it in Go
	entries map[string]*ir.Symbol       // what assembly reaches outside itself, by linker name
}

// An assemblyFunc is a TEXT, as one Go declaration sees it.
type assemblyFunc struct {
	text *ir.Symbol
	sig  *ir.Signature

	holdsStackStill bool // it only makes a system call; see uintptr.go
}

func newAssembly(p *Program) assembly {
	return assembly{
		set:     asmlink.New(assemblyHost{p}, p.unit.Runtime.ThreadLocal),
		texts:   make(map[*ir.Symbol]assemblyFunc),
		entries: make(map[string]*ir.Symbol),
	}
}

// addAssembly makes the functions and data of assembled files known.
func (p *Program) addAssembly(assembled []*asm.Object) {
	if err := p.assembly.set.Add(assembled); err != nil {
		panic(AssemblyError(err))
	}
	clear(p.assembly.entries) // in a session, a name may now stand for another declaration
	for _, file := range assembled {
		for _, text := range file.Texts {
			if !text.Symbol.Static && slices.ContainsFunc(p.declarations(text.Symbol.Name), p.hasBody) {
				panic(AssemblyError(&asm.Error{Pos: text.Pos, Msg: text.Symbol.Name + " is defined in both Go and assembly"}))
			}
		}
	}
}

// AssemblyError returns a mistake in a .s file in the form of any other.
func AssemblyError(err *asm.Error) *load.Error {
	return load.ErrorAtLine(err.Pos.File, int(err.Pos.Line), err.Msg)
}

// Assembly returns the code of fn, or nil if it is neither written in assembly nor the stub of an [Entry].
func (p *Program) Assembly(fn *ir.Symbol) *emit.Func {
	return cmp.Or(p.assembly.set.Code(fn), p.stubCode(fn))
}

// Definition returns the function whose code fn is to have. That is fn itself,
// unless it is assembly with a mistake that only linking shows; see Undefined.
func (p *Program) Definition(fn *ir.Symbol) *ir.Symbol { return cmp.Or(p.assembly.set.StandIn(fn), fn) }

// assemblyFunc returns what Go code uses for the TEXT of the given name, which obj declares.
func (p *Program) assemblyFunc(name string, obj *types.Func) *ir.Symbol {
	typ := p.funcType(obj)
	fn := assemblyFunc{text: p.assembly.set.Func(name), sig: typ.ABI0Signature()}
	fn.holdsStackStill = p.assembly.set.OnlyWraps(name, p.holdsStackStill)
	if !slices.ContainsFunc(p.declarations(name), p.mayKeepArguments) {
		fn.text.Leaks = leaksToResults(fn.sig)
	}
	wrapper := p.define(name, func(sym *ir.Symbol) *ir.Func {
		f, params := p.newScope(nil, nil).newFunction(sym, typ, token.NoPos)
		f.F.Wrapper = true
		f.Return(f.emitCall(directCallee(typ, sym), params)) // see convention
		return f.finish()
	})
	p.assembly.texts[wrapper] = fn
	return wrapper
}

// mayKeepArguments reports whether obj is anything but a declaration under //go:noescape.
func (p *Program) mayKeepArguments(obj types.Object) bool {
	fn, ok := obj.(*types.Func)
	if !ok {
		return true
	}
	return p.declaration(fn).Pragmas&load.NoEscape == 0
}

// leaksToResults describes a function under //go:noescape. gc takes it that no
// argument reaches a result either, but that costs nothing to allow for.
func leaksToResults(sig *ir.Signature) []ir.Leak {
	var leak ir.Leak
	for i, result := range sig.Out {
		if result.Type == ir.Ptr {
			leak.AddResults(ir.Itself, i, 1)
		}
	}
	return slices.Repeat([]ir.Leak{leak}, len(sig.In))
}

// convention returns the symbol and the signature by which to call c. A call of the
// wrapper for a TEXT, even the one within that wrapper, goes straight to the TEXT.
func (p *Program) convention(c callee) (*ir.Symbol, *ir.Signature) {
	if fn, ok := p.assembly.texts[c.sym]; ok {
		return fn.text, fn.sig
	}
	return c.sym, c.typ.Signature()
}

// abi0Wrapper returns a function that assembly can call in place of target, which has type typ.
func (p *Program) abi0Wrapper(target *ir.Symbol, typ *concrete.Type) *ir.Symbol {
	wrapper := p.define(target.Name, func(sym *ir.Symbol) *ir.Func {
		f, params := p.newScope(nil, nil).newFunction(sym, typ, token.NoPos)
		f.F.Wrapper = true
		// Both signatures have the same pieces, and differ only in where those lie.
		f.F.Sig = typ.ABI0Signature()
		f.Return(f.emitCall(directCallee(typ, target), params))
		return f.finish()
	})
	p.want(wrapper)
	return wrapper
}

// assemblyVariable returns the storage for a variable that assembly mentions. An
// instruction holds only the distance to it, so it must lie near the code, and
// not on the heap. It may be larger than its type, if a GLOBL says so.
func (p *Program) assemblyVariable(obj *types.Var) *dataRef {
	name := p.linkerName(obj)
	t := p.Types.Of(obj.Type(), nil)
	var r *dataRef
	if t.HasPointers() {
		r = p.policy.reference(p.newHeapData(name, t))
		r.target.Data.Storage = object.Section
	} else {
		r = &dataRef{target: ir.NewData(name, t.Size(), 0)}
	}
	layout := *r.target.Data.Layout
	layout.Size = max(layout.Size, p.assembly.set.DatumSize(name))
	layout.Align = asmlink.Alignment(layout.Size)
	r.target.Data.Layout = &layout

	// The content may refer to the variable itself.
	p.globals[obj] = r
	p.assembly.set.Initialise(name, r.target)
	return r
}

// assemblyHost answers the questions of the program's asmlink.Set.
type assemblyHost struct{ p *Program }

func (h assemblyHost) Variable(name string) (*ir.Symbol, error) {
	for _, obj := range h.p.declarations(name) {
		v, ok := obj.(*types.Var)
		if !ok {
			continue
		}
		sym := h.p.global(v).target
		if sym.Data != nil && sym.Data.Storage == object.Heap {
			// An earlier program of a session has put it there, out of any instruction's reach.
			return nil, fmt.Errorf("%s was in use before this assembly was loaded: a new session must import both packages in one input", name)
		}
		return sym, nil
	}
	return nil, nil
}

func (h assemblyHost) Refuse(name string, mistake *asm.Error) *ir.Symbol {
	typ := h.p.Types.Func(nil, nil, false) // it never returns, so it need not know its arguments
	standIn := h.p.undefined(name, typ, token.NoPos, mistake.Msg)
	wrapper := h.p.abi0Wrapper(standIn, typ)
	h.p.Undefined[standIn] = AssemblyError(mistake)
	return wrapper
}

func (h assemblyHost) Signature(name string) *ir.Signature {
	for _, obj := range h.p.declarations(name) {
		if fn, ok := obj.(*types.Func); ok {
			return h.p.funcType(fn).ABI0Signature()
		}
	}
	return nil
}

func (h assemblyHost) Elsewhere(name string) (*ir.Symbol, error) {
	entries := h.p.assembly.entries
	if entries[name] != nil {
		return entries[name], nil
	}
	if target, typ := h.p.loadedFunc(name); target != nil {
		entries[name] = h.p.abi0Wrapper(target, typ)
		return entries[name], nil
	}
	kind := object.LinkedFuncABI0
	err := h.p.process.CheckLinked(kind, name)
	if errors.Is(err, object.ErrUndefined) && h.p.process.CheckLinked(object.LinkedVar, name) == nil {
		kind, err = object.LinkedVar, nil
	}
	if err != nil {
		return nil, err
	}
	entries[name] = h.p.unit.External(kind, name)
	return entries[name], nil
}
