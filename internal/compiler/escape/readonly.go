package escape

import (
	"github.com/graftgo/graft/internal/compiler/ir"
)

// This file finds the pointers through which memory is only read. A slice with
// such a pointer can have the bytes of a string, in place of a copy of them.

// Readers knows which pointers of one function are only read through.
type Readers struct {
	hasOtherUse []bool // by value ID
}

// FindReaders analyses f. Any use that it does not know counts as a write, and so does
// storing or returning a pointer, after which it cannot be followed.
func FindReaders(f *ir.Func) Readers {
	r := Readers{hasOtherUse: make([]bool, f.NumValues())}
	var work []*ir.Value
	note := func(p *ir.Value) {
		if p.Type == ir.Ptr && !r.hasOtherUse[p.ID] {
			r.hasOtherUse[p.ID] = true
			work = append(work, p)
		}
	}
	for v := range f.All {
		for i, arg := range v.Args {
			if !passesOn(v) && !onlyReads(v, i) {
				note(arg)
			}
		}
	}
	// What is done with a pointer is done with those that it comes from.
	for len(work) > 0 {
		p := work[len(work)-1]
		work = work[:len(work)-1]
		if passesOn(p) {
			for _, arg := range p.Args {
				note(arg)
			}
		}
	}
	return r
}

// OnlyReadThrough reports whether nothing is written through p, and nothing keeps it.
func (r Readers) OnlyReadThrough(p *ir.Value) bool { return !r.hasOtherUse[p.ID] }

// passesOn reports whether v is a pointer into the same memory as one of its arguments.
func passesOn(v *ir.Value) bool {
	switch v.Op {
	case ir.OpOffset, ir.OpAdd, ir.OpPhi, ir.OpSelect, ir.OpCopy:
		return v.Type == ir.Ptr
	}
	return false
}

// onlyReads reports whether v does no more with its argument i than to compare it or read through it.
func onlyReads(v *ir.Value, i int) bool {
	switch v.Op {
	case ir.OpLoad, ir.OpCmp, ir.OpBranch, ir.OpPanicIf, ir.OpNilCheck, ir.OpKeepAlive:
		return true
	case ir.OpMove:
		return i == 1
	case ir.OpCall:
		return leakAt(v.Sym, i).OnlyRead
	}
	return false
}

// markOnlyRead adds to the summary of f which of its slices of bytes it only reads. No other parameter
// gets that fact, which would have no use and would make importers depend on more.
func markOnlyRead(f *ir.Func) {
	if len(f.ByteSlices) == 0 {
		return
	}
	readers := FindReaders(f)
	onlyRead := make([]bool, len(f.Sig.In))
	for _, piece := range f.ByteSlices {
		onlyRead[piece] = true // It may not be used at all.
	}
	for v := range f.All {
		if v.Op == ir.OpParam && !readers.OnlyReadThrough(v) {
			onlyRead[v.Index] = false
		}
	}
	for piece, is := range onlyRead {
		f.Sym.Leaks[piece].OnlyRead = is
	}
}
