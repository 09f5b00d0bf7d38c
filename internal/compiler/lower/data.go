package lower

import (
	"go/types"
	"unsafe"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/guard"
)

// A HeapData is a datum that is allocated on the heap when the program is
// linked: a package-level variable, or something that one starts out pointing to.
type HeapData struct {
	Sym  *ir.Symbol
	Type *ir.Symbol // its layout

	NearCode bool // it must go into a data section instead, and is never freed
}

// A Root is a heap object that code refers to, so the image must keep it alive.
//
// Code with guards does not hold the address itself. It loads that from Slot,
// and releasing the image clears the slot. From then on only the frames that had
// loaded it keep the object alive, in the ordinary way, and any others panic.
type Root struct {
	Target *ir.Symbol
	Slot   *ir.Symbol     // nil if code holds the address
	Object unsafe.Pointer // nil if Target is a HeapData
}

// A root is a Root, or something in the host's image, as code sees it.
type root struct{ target, slot *ir.Symbol }

func (p *Program) newRoot(target *ir.Symbol, object unsafe.Pointer) *root {
	r := &root{target: target}
	if object != nil && goabi.InHost(object) {
		return r
	}
	if p.guards != nil {
		r.slot = p.newData(target.Name+"·slot", goabi.PtrSize, ir.ReadOnly) // an old value is as good
	}
	p.out.Roots = append(p.out.Roots, Root{target, r.slot, object})
	return r
}

func (p *Program) hostRoot(name string, object unsafe.Pointer) *root {
	return p.newRoot(&ir.Symbol{Name: name, Addr: uintptr(object)}, object)
}

// rootAddr returns the address of a root's object.
func (f *function) rootAddr(r *root) *ir.Value {
	if r.slot == nil {
		return f.F.Addr(ir.Ptr, r.target)
	}
	addr := f.Load(ir.Ptr, ir.Full, f.F.Addr(ir.I64, r.slot), 0)
	f.PanicIf(ir.Eq, addr, f.Nil(), f.p.Support("rt.Closed", guard.Closed))
	return addr
}

// Variable returns a new word of data that the compiler's caller sets.
func (p *Program) Variable(name string) *ir.Symbol { return p.newData(name, goabi.PtrSize, 0) }

// newData returns a datum that lies outside the heap.
func (p *Program) newData(name string, size int64, flags ir.SymbolFlags) *ir.Symbol {
	sym := &ir.Symbol{Name: name, Flags: flags, Data: &ir.Data{Layout: &ir.Layout{Size: size, Align: goabi.PtrSize}}}
	p.out.Data = append(p.out.Data, sym)
	return sym
}

// maxData is the size from which gc refuses a datum.
const maxData = 2e9

func (p *Program) newHeapData(name string, t *concrete.Type) *ir.Symbol {
	if t.Size() > maxData {
		p.errorf(p.At, "data too large (%d bytes > %d bytes)", t.Size(), int64(maxData))
	}
	sym := &ir.Symbol{Name: name, Data: &ir.Data{Layout: t.Layout().Layout}}
	p.out.Heap = append(p.out.Heap, HeapData{Sym: sym, Type: t.Layout()})
	return sym
}

// global returns a package-level variable.
func (p *Program) global(obj *types.Var) *root {
	if r := p.globals[obj]; r != nil {
		return r
	}
	name := obj.Pkg().Path() + "." + obj.Name()
	var r *root
	if earlier := p.aliases[obj]; earlier != nil {
		r = p.global(earlier)
	} else if p.packages[obj.Pkg()] == nil {
		r = p.hostRoot(name, p.hostVar(name, obj))
	} else if shared := p.linkedVar(obj); shared != nil {
		r = shared
	} else if p.assembly.set.Mentions(p.linkerName(obj)) {
		r = p.assemblyVariable(obj)
	} else if t := p.Types.Of(obj.Type(), nil); p.guards == nil && !t.HasPointers() && t.Size() > 0 {
		r = &root{target: p.newData(name, t.Size(), 0)} // there is nothing to scan, and it is never freed
	} else {
		r = p.newRoot(p.newHeapData(name, t), nil)
	}
	p.globals[obj] = r
	return r
}

// stringData returns the bytes of a string constant that is not empty.
func (p *Program) stringData(s string) *ir.Symbol {
	sym := p.strings[s]
	if sym == nil {
		const shown = 24
		sym = p.newData(`"`+s[:min(len(s), shown)]+`"`, int64(len(s)), ir.ReadOnly)
		sym.Data.Bytes = unsafe.Slice(unsafe.StringData(s), len(s))
		p.strings[s] = sym
	}
	return sym
}

// Funcval returns the one record for a function that captures nothing.
func (p *Program) Funcval(fn *ir.Symbol) *ir.Symbol {
	sym := p.funcvals[fn]
	if sym == nil {
		sym = p.newData(fn.Name+"·f", goabi.PtrSize, ir.ReadOnly|ir.Funcval)
		sym.Data.Refs = []ir.Ref{{Sym: fn}}
		p.funcvals[fn], p.out.Funcs = sym, append(p.out.Funcs, fn)
	}
	return sym
}

// common returns the program's one symbol of the given name, which lies at addr.
func (p *Program) common(name string, addr uintptr) *ir.Symbol {
	if p.commons[name] == nil {
		p.commons[name] = &ir.Symbol{Name: name, Addr: addr}
	}
	return p.commons[name]
}

// zeroBase returns the address that all values of size zero may share.
func (p *Program) zeroBase() *ir.Symbol { return p.common("runtime.zerobase", goabi.ZeroBase()) }
