package ir

import "math/bits"

// A Symbol is a function or a datum whose address is known at link time.
type Symbol struct {
	Name  string
	Addr  uintptr // 0 until it is linked
	Flags SymbolFlags

	// Of a function.
	Body  *Func  // kept for inlining; nil if it cannot be inlined, or not yet
	Leaks []Leak // for each piece of its parameters, then of its captures; nil if unknown

	// Of a datum.
	Data *Data
	// Of a type descriptor: the layout of the values that it describes.
	Layout *Layout
}

// SymbolFlags say what the compiler may assume about a symbol.
type SymbolFlags uint8

const (
	ReadOnly SymbolFlags = 1 << iota // a datum that never changes
	Runtime                          // a function that may hide its arguments from the collector
	NoWrite                          // a function that changes no memory that existed before the call
	Fresh                            // a function whose first result is new memory, and not nil
	Funcval                          // the record of a function that captures nothing
	Loaded                           // a function that is compiled along with its callers
	Unique                           // a descriptor or an itab: no other symbol has its address
	Leaf                             // a function that never calls loaded code
)

// Data is the initial content of a datum.
type Data struct {
	Layout *Layout
	Bytes  []byte // may be shorter than the datum, whose rest is zero
	Refs   []Ref  // in order of offset
}

// A Ref says that the word at Offset in a datum is the address of Sym, plus Addend.
type Ref struct {
	Offset int64
	Sym    *Symbol
	Addend int64
}

// A Layout is what the collector needs to know about a type.
type Layout struct {
	Size, Align int64
	PtrBytes    int64  // the length of the prefix that has all the pointers
	Mask        []byte // a bit for each word of that prefix
}

// HasPointers reports whether the collector must scan a value of l.
func (l *Layout) HasPointers() bool { return l.PtrBytes > 0 }

// IsPointer reports whether the word at offset off is a pointer.
func (l *Layout) IsPointer(off int64) bool {
	return off < l.PtrBytes && l.Mask[off/64]>>(off/8%8)&1 != 0
}

// SetPointer marks the word at offset off as a pointer.
func (l *Layout) SetPointer(off int64) {
	if need := int(off/64) + 1; need > len(l.Mask) {
		l.Mask = append(l.Mask, make([]byte, need-len(l.Mask))...)
	}
	l.Mask[off/64] |= 1 << (off / 8 % 8)
	l.PtrBytes = max(l.PtrBytes, off+8)
}

// Pointers yields the offset of each pointer, in order.
func (l *Layout) Pointers(yield func(int64) bool) {
	for i, b := range l.Mask {
		for ; b != 0; b &= b - 1 {
			if !yield(int64(i)*64 + 8*int64(bits.TrailingZeros8(b))) {
				return
			}
		}
	}
}

// A Piece is a scalar of a parameter, a result or a capture, or else a block:
// a whole value that is too big to split.
type Piece struct {
	Type   Type
	Width  Width
	Reg    int8    // its rank among the integer or the float argument registers, or OnStack
	Offset int64   // among the stack arguments, in the spill area, or in the funcval
	Block  *Symbol // the layout of a block, whose Type is Ptr
}

// OnStack is the Reg of a piece that is not passed in a register.
const OnStack = -1

// A Signature says where a function finds its arguments and leaves its results.
type Signature struct {
	In, Out []Piece
	Size    int64 // of the stack arguments, the stack results and the spill area

	// ABI0 marks the convention of assembly, as opposed to Go's internal ABI. All is
	// passed on the stack, and the other side may have changed the fixed registers.
	ABI0 bool
}

// A Leak says where a function may store the value of a piece that it is given.
type Leak struct {
	Heap    Derefs
	Result  Derefs
	Results uint32 // a bit for each piece of the results that Result applies to
}

// AddResults adds a flow to n pieces of the results, from the given one on. A
// piece that Results has no bit for counts as the heap.
func (l *Leak) AddResults(d Derefs, first, n int) {
	if d == Never || n == 0 {
		return
	} else if first+n > 32 {
		l.Heap = l.Heap.Min(d)
		return
	}
	l.Result, l.Results = l.Result.Min(d), l.Results|uint32(1<<n-1)<<first
}

// Derefs is the least number of dereferences through which something flows, plus
// one, so that the zero value can stand for no flow at all.
type Derefs uint8

const (
	Never    Derefs = iota
	Itself          // the pointer flows
	Contents        // what it points to flows
)

// Min returns the flow that covers both d and e.
func (d Derefs) Min(e Derefs) Derefs {
	if d == Never || e != Never && e < d {
		return e
	}
	return d
}

// A Target is what the passes must know about the processor and the system.
type Target struct {
	IntArgs, FloatArgs int // the number of argument registers

	// Has reports whether the target has op for arguments of type t. It is asked
	// only about the operations that OpLeadingZeros heads.
	Has func(op Op, t Type) bool
	// CanIndex reports whether v, a Load, Store or Offset, can take an index with
	// the given scale on top of the given displacement.
	CanIndex func(v *Value, scale uint8, disp int64) bool

	FusesMultiplyAdd bool // gc rounds x*y + z once
	ExplicitFaults   bool // the runtime does not turn a fault in loaded code into a panic
}
