package lower

import (
	"go/types"
	"unsafe"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// A root is a variable or a funcval whose address code needs.
//
// If it can be freed, code with guards does not hold that address itself. It
// loads it from a slot, which closing the instance clears:
//
//	addr := *slot
//	if addr == nil { panic(ErrClosed) }
type root struct {
	target *ir.Symbol
	slot   *ir.Symbol // nil if code holds the address
}

// newRoot returns how code reaches target, which can be freed.
func (p *Program) newRoot(target *ir.Symbol) *root {
	r := &root{target: target}
	if p.guards != nil {
		// The slot counts as read-only, as an old value of it is as good as a new one.
		r.slot = newData(target.Name+"·slot", abi.PtrSize, ir.ReadOnly)
		r.slot.Data.Storage = object.Revocable
		r.slot.Data.Holds = target
	}
	return r
}

// rootAddr returns the address of a root's target.
func (f *function) rootAddr(r *root) *ir.Value {
	if r.slot == nil {
		return f.F.Addr(ir.Ptr, r.target)
	}
	addr := f.Load(ir.Ptr, ir.Full, f.F.Addr(ir.I64, r.slot), 0)
	f.PanicIf(ir.Eq, addr, f.Nil(), f.p.Support(object.Closed))
	return addr
}

// newData returns a datum that lies outside the heap, and is never freed.
func newData(name string, size int64, flags ir.SymbolFlags) *ir.Symbol {
	return &ir.Symbol{Name: name, Flags: flags, Data: &ir.Data{Layout: &object.Layout{Size: size, Align: abi.PtrSize}}}
}

// maxData is the size from which gc refuses a datum.
const maxData = 2e9

// newHeapData returns a datum that the collector scans: a package-level variable,
// or something that one starts out pointing to.
func (p *Program) newHeapData(name string, t *concrete.Type) *ir.Symbol {
	if t.Size() > maxData {
		p.errorf(p.At, "data too large (%d bytes > %d bytes)", t.Size(), int64(maxData))
	}
	return &ir.Symbol{Name: name, Data: &ir.Data{Storage: object.Heap, Layout: t.Layout().Layout}}
}

// global returns a package-level variable.
func (p *Program) global(obj *types.Var) *root {
	r := p.globals[obj]
	if r == nil {
		r = p.newGlobal(obj)
		p.globals[obj] = r
	}
	return r
}

func (p *Program) newGlobal(obj *types.Var) *root {
	if earlier := p.aliases[obj]; earlier != nil {
		return p.global(earlier)
	}
	if p.packages[obj.Pkg()] == nil {
		return p.hostVar(obj)
	}
	if shared := p.linkedVar(obj); shared != nil {
		return shared
	}
	name := p.linkerName(obj)
	if p.assembly.set.Mentions(name) {
		return p.assemblyVariable(obj)
	}
	t := p.Types.Of(obj.Type(), nil)
	if p.guards == nil && !t.HasPointers() && t.Size() > 0 {
		// There is nothing to scan, and without guards nothing is ever freed.
		return &root{target: newData(name, t.Size(), 0)}
	}
	return p.newRoot(p.newHeapData(name, t))
}

// stringData returns the bytes of a string constant that is not empty.
func (p *Program) stringData(s string) *ir.Symbol {
	sym := p.strings[s]
	if sym == nil {
		const shown = 24
		sym = newData(`"`+s[:min(len(s), shown)]+`"`, int64(len(s)), ir.ReadOnly)
		sym.Data.Bytes = unsafe.Slice(unsafe.StringData(s), len(s)) // which nothing writes to
		p.strings[s] = sym
	}
	return sym
}

// Funcval returns the one record for a function that captures nothing.
func (p *Program) Funcval(fn *ir.Symbol) *ir.Symbol {
	sym := p.funcvals[fn]
	if sym == nil {
		sym = newData(fn.Name+"·f", abi.PtrSize, ir.ReadOnly|ir.Funcval)
		sym.Data.Refs = []ir.Ref{{Sym: fn}}
		p.funcvals[fn] = sym
		p.want(fn)
	}
	return sym
}
