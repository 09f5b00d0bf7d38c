package ir

import (
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// A Symbol is a function or a datum whose address is known at link time. Within
// the compiler it is known by its pointer; package objwriter gives it a stable key.
type Symbol struct {
	Kind  object.SymbolKind
	Name  string // the key of what lies in the process
	Flags SymbolFlags

	// Identity is the same wherever packages that are compiled apart mean the same thing.
	// It is zero for what has no name, such as a closure, and in a whole program.
	Identity object.Key

	// Of a function.
	Body  *Func  // kept for inlining; nil if it cannot be inlined, or not yet
	Leaks []Leak // for each piece of its parameters, then of its captures; nil if unknown

	// Of a datum.
	Data *Data
	// Of a type descriptor: the layout of the values that it describes.
	Layout *object.Layout
}

// SetDuplicable says that any symbol which fits the description is as good as sym.
func (sym *Symbol) SetDuplicable(d object.Description) {
	sym.Flags |= Duplicable
	sym.Identity = d.Sum()
}

// SymbolFlags say what the compiler may assume about a symbol.
type SymbolFlags uint16

const (
	ReadOnly   SymbolFlags = 1 << iota // a datum that never changes
	Runtime                            // a function that may hide its arguments from the collector
	NoWrite                            // a function that changes no memory that existed before the call
	Fresh                              // a function whose first result is new memory, and not nil
	Funcval                            // the record of a function that captures nothing
	Loaded                             // a function of loaded Go code
	Unique                             // a descriptor or an itab: no other symbol has its address
	Leaf                               // a function that never calls loaded code
	Imported                           // it comes from the summary of a package that has been compiled apart
	Duplicable                         // other packages may have a copy with the same Identity

	MakesString // a function of the host whose first result is a string, which may be as large as its arguments say
	MakesBytes  // likewise, for a slice of bytes
)

// Data is the initial content of a datum.
type Data struct {
	Storage object.Storage
	Layout  *object.Layout
	Bytes   []byte // may be shorter than the datum, whose rest is zero
	Refs    []Ref  // in order of offset

	// Holds is what a revocable word points to at first. It is not among Refs,
	// because no pass may take it for the word's value.
	Holds *Symbol
}

// A Ref says that the word at Offset in a datum is the address of Sym, plus Addend.
type Ref struct {
	Offset int64
	Sym    *Symbol
	Addend int64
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
	Size    int64       // of the stack arguments, the stack results and the spill area
	ArgInfo abi.ArgInfo // for tracebacks; may be nil

	// ABI0 marks the convention of assembly, as opposed to Go's internal ABI. All is
	// passed on the stack, and the other side may have changed the fixed registers.
	ABI0 bool
}

// A Leak says where a function may store the value of a piece that it is given.
type Leak struct {
	Heap    Derefs // to where anything may find it
	Hidden  Derefs // to a Cast that hides it
	Result  Derefs // to the function's results
	Results uint32 // a bit for each piece of the results that Result applies to

	// OnlyRead says that the piece is a pointer that is not written through, and flows nowhere.
	OnlyRead bool
}

// AddResults adds a flow to n pieces of the results, from the given one on. A
// piece that Results has no bit for counts as the heap.
func (l *Leak) AddResults(d Derefs, first, n int) {
	if d == Never || n == 0 {
		return
	}
	const resultBits = 32
	if first+n > resultBits {
		l.Heap = l.Heap.Min(d)
		return
	}
	l.Result = l.Result.Min(d)
	l.Results |= uint32(1<<n-1) << first
}

// Derefs is the least number of dereferences through which something flows, plus
// one, so that the zero value can stand for no flow at all.
type Derefs uint8

const (
	Never    Derefs = iota // nothing flows
	Itself                 // the pointer flows
	Contents               // what it points to flows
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
	KeepsOrder       bool // loads are not reordered with one another, nor stores with earlier accesses
	MultipliesWide   bool // a MulHiU also gives the low half of the product
	ExplicitFaults   bool // the runtime does not turn a fault in loaded code into a panic
}
