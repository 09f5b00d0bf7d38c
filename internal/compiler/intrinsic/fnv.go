package intrinsic

import (
	"reflect"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object"
)

// An fnvHash is one of the hashes of package hash/fnv, each of which is a pointer to its sum. Programs
// make one for each key that they hash, as gc sees through the interface and allocates nothing.
type fnvHash struct {
	itab         object.SupportKey
	kind         reflect.Kind // of the sum
	basis, prime uint64
	xorsFirst    bool // it is the variant FNV-1a
}

// entry returns what is known about the function that makes such a hash.
func (h fnvHash) entry() Entry {
	sum := "Sum64"
	if h.kind == reflect.Uint32 {
		sum = "Sum32"
	}
	return Entry{Expand: h.make, Methods: map[string]Expander{"Write": h.write, sum: h.sum}}
}

func (h fnvHash) constant(b *irgen.Builder, c uint64) *ir.Value {
	return b.F.Const(b.Basic(h.kind).Parts()[0].Type, int64(c))
}

func (h fnvHash) make(b *irgen.Builder, _ Call) ([]*ir.Value, bool) {
	state := b.NewObject(b.Basic(h.kind), "the new hash", ir.Implicit)
	b.Store(ir.Full, state, 0, h.constant(b, h.basis))
	return expanded(supportAddr(b, h.itab), state)
}

func (h fnvHash) state(b *irgen.Builder, call Call) irgen.Place {
	return irgen.Memory(b.Basic(h.kind), call.Args[0].Ptr())
}

func (h fnvHash) sum(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	return expanded(b.LoadValue(h.state(b, call)).Scalar())
}

// write takes each byte in by an xor, and a multiplication before or after that.
func (h fnvHash) write(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	state, data := h.state(b, call), call.Args[1]
	sum := b.NewVars(state.Type)
	b.StoreValue(sum, b.LoadValue(state))
	b.RangeElements(data, func(_ irgen.Value, elem func() irgen.Value, _, _ *ir.Block) {
		x, c := b.LoadValue(sum).Scalar(), b.ConvertNumber(elem(), state.Type).Scalar()
		if h.xorsFirst {
			x = b.Op(ir.OpMul, b.Op(ir.OpXor, x, c), h.constant(b, h.prime))
		} else {
			x = b.Op(ir.OpXor, b.Op(ir.OpMul, x, h.constant(b, h.prime)), c)
		}
		b.StoreValue(sum, b.ValueOf(state.Type, x))
	})
	b.StoreValue(state, b.LoadValue(sum))
	return expanded(data.Len(), b.Int(0), b.Nil())
}

// The parameters of FNV.
const (
	fnvBasis32, fnvPrime32 = 0x811c9dc5, 0x01000193
	fnvBasis64, fnvPrime64 = 0xcbf29ce484222325, 0x00000100000001b3
)
