package opt

import (
	"github.com/graftgo/graft/internal/compiler/escape"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

var zeroBase = &ir.Symbol{Kind: object.Runtime, Name: object.ZeroBase}

// lendStrings spares the copy in []byte(s), if the slice is only read and nothing keeps it. As
// under gc, the slice then has the string's own bytes.
//
//	v = call stringtoslicebyte, buffer, p, n
//	ptr, len, cap = results of v                =>    ptr, len, cap = p, n, n
func (j *Job) lendStrings() bool {
	f := j.F
	if !anyValue(f, j.isLendable) {
		return false
	}
	readers := escape.FindReaders(f)
	lent := make(map[*ir.Value][]*ir.Value) // what stands for the results of each call
	for v := range f.All {
		isPointer := v.Op == ir.OpResult && v.Index == 0
		if j.isLendable(v) {
			lent[v] = nil
		} else if isPointer && !readers.OnlyReadThrough(v) {
			delete(lent, v.Args[0])
		}
	}
	if len(lent) == 0 {
		return false
	}

	f.Rewrite(func(b *ir.Builder, v *ir.Value) {
		_, isLent := lent[v]
		switch {
		case isLent:
			// An empty string may have no pointer, but the slice is not nil.
			text, length := v.Args[1], v.Args[2]
			ptr := b.Select(ir.Eq, text, b.Nil(), b.F.Addr(ir.Ptr, zeroBase), text)
			lent[v] = []*ir.Value{ptr, length, length}
		case v.Op == ir.OpResult && lent[v.Args[0]] != nil:
			v.Replace(lent[v.Args[0]][v.Index])
		case !v.IsControl():
			b.Append(v)
		}
	})
	f.ForwardPhis()
	return true
}

// isLendable reports whether v converts a string to bytes, and did not return them from a function
// that has been inlined. gc may not inline that, and a string that package unsafe has made
// may change once the function has returned its copy.
func (j *Job) isLendable(v *ir.Value) bool {
	if v.Op != ir.OpCall || v.Sym != j.helper(abi.StringToBytes) {
		return false
	}
	buffer := v.Args[0]
	return buffer.Op == ir.OpAlloc && !j.F.Objects[buffer.Index].Escaped
}
