package ir

import (
	"go/token"

	"github.com/graftgo/graft/internal/object"
)

// A Func is the body of a function.
type Func struct {
	Sym       *Symbol
	Sig       *Signature
	Captures  []Piece // of a closure
	StartLine int32
	Wrapper   bool // made by the compiler, and hidden from tracebacks
	Promotes  bool // a wrapper for a method of an embedded field; of no account once it is inlined
	Deferred  bool // a wrapper that makes the call of a defer statement
	NoInline  bool
	Shared    bool // serves every package instance, so it goes on working when one is closed

	// ByteSlices has the pieces of Sig.In that are the pointers of slices of bytes. A copy of f lacks it.
	ByteSlices []int

	Cost int // of a body that is kept for inlining

	Blocks  []*Block // the entry first
	Vars    []Type   // for Get and Set
	Objects []Object
	Slots   []Slot
	Sites   []Site
	Inlined []Inlined

	// OpenDefers is the slot that holds the bits and then the funcvals of
	// open-coded defers, or -1.
	OpenDefers int32

	numValues, numBlocks ID
	store
	floating    []*Value // a hash table; see floating.go
	numFloating int
	cfg         *CFG // nil if it is out of date
}

// An Object is memory that an Alloc or a Closure makes.
type Object struct {
	Type      *Symbol // a descriptor with its layout
	Name      string  // what the source calls it; empty for a temporary of the compiler
	Source    token.Pos
	Owner     *Symbol // the function that had it before any inlining
	Placement Placement
	Scratch   bool // has no pointers, and need not be cleared
	Escaped   bool // from its own function, or from one that it has been inlined into
}

// A Placement says what is known about where an object may live.
type Placement uint8

const (
	Implicit Placement = iota // on the stack if it is small and does not escape
	Declared                  // likewise, with the higher limit of a variable
	Optional                  // a buffer that is nil if it escapes

	// What escape analysis makes of those.
	OnHeap
	InFrame
	Omitted
)

// A Slot is a part of the frame whose address may be taken.
type Slot struct {
	Layout *object.Layout
	// A pinned slot is zeroed on entry and live throughout, because the runtime
	// reads it during a panic or may resume the frame after one.
	Pinned bool
}

// A Block is a basic block. No two of its edges go to the same block.
type Block struct {
	ID      ID
	Cold    bool // rarely runs
	Values  []*Value
	Control *Value
	Preds   []*Block // in the order of the arguments of its phis
	Succs   []*Block
	Table   []int32 // of a Switch: for each value, an index into Succs
	Func    *Func

	edges                [4]*Block // room for the usual Preds and Succs
	predIndex, succIndex edgeIndex
}

// NewFunc returns a function with an empty entry block.
func NewFunc(sym *Symbol, sig *Signature) *Func {
	f := funcs.Get().(*Func)
	f.Sym = sym
	f.Sig = sig
	f.OpenDefers = -1
	f.NewBlock()
	return f
}

// Entry returns the block in which f starts.
func (f *Func) Entry() *Block { return f.Blocks[0] }

// NumValues returns a bound on the IDs of f's values.
func (f *Func) NumValues() int { return int(f.numValues) }

// NumBlocks returns a bound on the IDs of f's blocks.
func (f *Func) NumBlocks() int { return int(f.numBlocks) }

// NewBlock adds an empty block.
func (f *Func) NewBlock() *Block {
	b := f.newBlock(f.numBlocks)
	b.Func = f
	f.numBlocks++
	f.Blocks = append(f.Blocks, b)
	f.cfg = nil
	return b
}

// NewValue returns a value that is in no block yet.
func (f *Func) NewValue(pos Pos, op Op, t Type, args ...*Value) *Value {
	v := f.newValue()
	v.ID = f.numValues
	v.Op = op
	v.Type = t
	v.Pos = pos
	f.numValues++
	if len(args) <= len(v.argSpace) {
		v.Args = v.argSpace[:len(args)]
	} else {
		v.Args = f.List(len(args))
	}
	copy(v.Args, args)
	return v
}

// NewVar adds a variable for Get and Set.
func (f *Func) NewVar(t Type) int32 {
	f.Vars = append(f.Vars, t)
	return int32(len(f.Vars) - 1)
}

// NewSlot adds a slot to the frame.
func (f *Func) NewSlot(s Slot) int32 {
	f.Slots = append(f.Slots, s)
	return int32(len(f.Slots) - 1)
}

// NewObject adds an object for an Alloc or a Closure.
func (f *Func) NewObject(o Object) int32 {
	o.Owner = f.Sym
	f.Objects = append(f.Objects, o)
	return int32(len(f.Objects) - 1)
}

// Phis returns the phis at the head of a compact block.
func (b *Block) Phis() []*Value {
	n := 0
	for n < len(b.Values) && b.Values[n].Op == OpPhi {
		n++
	}
	return b.Values[:n]
}

// Compact is copy elimination. It forwards every use of a copy, and drops the copies and the nops.
func (f *Func) Compact() {
	for _, b := range f.Blocks {
		kept := b.Values[:0]
		for _, v := range b.Values {
			if v.Op != OpCopy && v.Op != OpNop {
				v.Forward()
				kept = append(kept, v)
			}
		}
		b.Values = kept
		b.Control.Forward()
	}
}

// ForwardPhis does the work of Compact after a Rewrite in which every value was
// visited before its uses, as in the order of the CFG. Only phis can then still refer to a copy.
func (f *Func) ForwardPhis() {
	for _, b := range f.Blocks {
		for _, phi := range b.Phis() {
			phi.Forward()
		}
	}
}

// Uses counts the uses of each value, by ID. The caller returns the table.
func (f *Func) Uses() *Table[int32] {
	uses := Ints.Get(f.NumValues())
	for v := range f.All {
		for _, a := range v.Args {
			uses.S[a.ID]++
		}
	}
	return uses
}

// All yields each value of each block, controls included.
func (f *Func) All(yield func(*Value) bool) {
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			if !yield(v) {
				return
			}
		}
		if !yield(b.Control) {
			return
		}
	}
}
