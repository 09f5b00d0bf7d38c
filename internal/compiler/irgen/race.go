package irgen

import (
	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// In a host that has the race detector, a call comes before each access to a Go value:
//
//	p.x = *q        raceread(q); v = load q; racewrite(&p.x); store &p.x, v
//
// It is made here, and not by a pass, so that the detector sees what the source says. The passes
// drop some loads and move others, and the compiler's own, as of an itab or a guard's word, are no
// business of the program's. In any other host, the functions of this file do nothing.

// An access is a read or a write, as the detector's functions for it.
type access struct{ scalar, bytes string }

var (
	read  = access{object.RaceRead, object.RaceReadRange}
	write = access{object.RaceWrite, object.RaceWriteRange}
)

func (b *Builder) showsAccesses() bool { return abi.Race && !b.NoRace }

// show reports an access to the whole of p.
func (b *Builder) show(a access, p Place) {
	if !b.showsAccesses() || p.Addr == nil || p.Type.Size() == 0 || b.isTemporary(p.Addr) {
		return
	}
	if p.Type.IsSplit() && len(p.Type.Parts()) == 1 {
		b.showWord(a, b.Address(p))
	} else {
		b.callDetector(a.bytes, b.Address(p), b.Int(p.Type.Size()))
	}
}

// ShowWrite reports a write to p that is not made by StoreValue or Clear.
func (b *Builder) ShowWrite(p Place) { b.show(write, p) }

// showWord reports an access to the scalar at addr. The first word of a map stands for all of it.
// The detector ignores nil.
func (b *Builder) showWord(a access, addr *ir.Value) {
	if b.showsAccesses() {
		b.callDetector(a.scalar, addr)
	}
}

// showElements reports an access to n elements.
func (b *Builder) showElements(a access, elem *concrete.Type, addr, n *ir.Value) {
	if b.showsAccesses() {
		b.callDetector(a.bytes, addr, b.OpConst(ir.OpMul, n, elem.Size()))
	}
}

// isTemporary reports whether addr is that of an object which the source cannot name.
func (b *Builder) isTemporary(addr *ir.Value) bool {
	return addr.Op == ir.OpAlloc && b.F.Objects[addr.Index].Name == ""
}

func (b *Builder) callDetector(name string, args ...*ir.Value) {
	sym := b.Unit.External(object.Runtime, name)
	if sym.Leaks == nil {
		sym.Flags = ir.Runtime | ir.Leaf | ir.NoWrite
		sym.Leaks = []ir.Leak{}
	}
	b.CallScalars(sym, nil, args...)
}
