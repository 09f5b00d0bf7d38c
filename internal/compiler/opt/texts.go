package opt

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// reportTexts makes guarded code report each large string or slice of bytes that it gets from
// the host. What the host allocates is not metered, so this is how package guard learns of a text that grows without end:
//
//	s = fmt.Sprint(s, s)    =>    s = fmt.Sprint(s, s)
//	                              if len(s) >= LargeText { GotText(meter, len(s)) }
func (j *Job) reportTexts() bool {
	g := j.Guards
	if g == nil || !anyValue(j.F, isTextSize) {
		return false
	}
	var size *ir.Value // of the latest call, until all its results have arrived
	j.F.Rewrite(func(b *ir.Builder, v *ir.Value) {
		if size != nil && !v.Op.Arrives() {
			next := b.Pos
			b.Pos = size.Args[0].Pos
			emitUnlikelyIf(b, ir.GeU, size, b.Int(abi.LargeText), func() {
				b.CallScalars(support[object.GotText], nil, g.meter(b), size)
			})
			b.Pos = next
			size = nil
		}
		// A slice's capacity is the better measure, but is not there if nothing else uses it.
		if isTextSize(v) && (size == nil || v.Index > size.Index) {
			size = v
		}
		if !v.IsControl() {
			b.Append(v)
		}
	})
	return true
}

// isTextSize reports whether v is the length or the capacity of a text that the host has made.
func isTextSize(v *ir.Value) bool {
	const length, capacity = 1, 2
	if v.Op != ir.OpResult || v.Args[0].Op != ir.OpCall {
		return false
	}
	flags := v.Args[0].Sym.Flags
	switch v.Index {
	case length:
		return flags&(ir.MakesString|ir.MakesBytes) != 0
	case capacity:
		return flags&ir.MakesBytes != 0
	}
	return false
}
