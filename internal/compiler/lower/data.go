package lower

import (
	"cmp"
	"go/types"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// A dataRef says how code finds a package-level variable or a funcval.
//
// Code may outlive its instance, and an address in it keeps its target for as long. If closing
// the instance is to free the target, code loads the address from a slot, which closing clears:
//
//	addr := *slot
//	if addr == nil { panic(ErrClosed) }
type dataRef struct {
	target *ir.Symbol
	slot   *ir.Symbol // nil if code holds the address itself

	offered *ir.Symbol // the datum, if target only pulls it; see shared.go
}

// datum returns the symbol that has the initial value of a variable of the package's own.
func (r *dataRef) datum() *ir.Symbol { return cmp.Or(r.offered, r.target) }

// address emits the code that finds the target.
func (r *dataRef) address(b *irgen.Builder) *ir.Value {
	if r.slot == nil {
		return b.F.Addr(ir.Ptr, r.target)
	}
	addr := b.Load(ir.Ptr, ir.Full, b.F.Addr(ir.I64, r.slot), 0)
	b.PanicIf(ir.Eq, addr, b.Nil(), b.Unit.Support(object.Closed))
	return addr
}

// maxData is the size, in bytes, past which gc refuses a datum.
const maxData = 2e9

// newHeapData returns a datum that the collector scans: a package-level variable,
// or something that one starts out pointing to.
func (p *Program) newHeapData(name string, t *concrete.Type) *ir.Symbol {
	if t.Size() > maxData {
		p.errorf(p.At, "data too large (%d bytes > %d bytes)", t.Size(), int64(maxData))
	}
	return &ir.Symbol{Name: name, Data: &ir.Data{Storage: object.Heap, Layout: t.Layout().Layout}}
}

// global returns a package-level variable, of loaded code or of the host.
func (p *Program) global(obj *types.Var) *dataRef {
	r := p.globals[obj]
	if r == nil {
		r = p.newGlobal(obj)
		p.globals[obj] = r
	}
	return r
}

func (p *Program) newGlobal(obj *types.Var) *dataRef {
	if earlier := p.aliases[obj]; earlier != nil {
		return p.global(earlier)
	}
	if p.packages[obj.Pkg()] == nil {
		return p.hostVar(obj)
	}
	if p.isImported(obj.Pkg()) {
		return p.importedVar(obj)
	}
	if p.isShared(p.linkerName(obj)) {
		return p.sharedVar(obj)
	}
	if other := p.linkedVar(obj); other != nil {
		return other
	}
	r := p.newVariable(obj)
	p.identify(r.target, obj, nil)
	return r
}

// newVariable returns the storage of a variable that has its own.
func (p *Program) newVariable(obj *types.Var) *dataRef {
	name := p.linkerName(obj)
	if p.assembly.set.Mentions(name) {
		return p.assemblyVariable(obj)
	}
	t := p.Types.Of(obj.Type(), nil)
	if !p.policy.freesData() && !t.HasPointers() && t.Size() > 0 && !abi.Race {
		// There is nothing to scan and nothing to free, so the collector need not know of it.
		// But the race detector sees only the heap and the host's own data.
		return &dataRef{target: ir.NewData(name, t.Size(), 0)}
	}
	return p.policy.reference(p.newHeapData(name, t))
}

// Funcval returns the one record for a function that captures nothing.
func (p *Program) Funcval(fn *ir.Symbol) *ir.Symbol {
	sym := p.funcvals[fn]
	if sym == nil {
		sym = ir.NewData(fn.Name+"·f", abi.PtrSize, ir.ReadOnly|ir.Funcval)
		sym.Data.Refs = []ir.Ref{{Sym: fn}}
		if fn.Identity != (object.Key{}) {
			sym.SetDuplicable(object.Describe("funcval").Key(fn.Identity))
		}
		p.funcvals[fn] = sym
		p.want(fn)
	}
	return sym
}
