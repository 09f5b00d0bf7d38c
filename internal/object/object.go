// Package object is the waist of Graft: what the compiler makes, and the process links.
//
//	source -> compiler -> Object -> link -> instance
//
// An [Object] is plain data. It has no address in it, and the same input gives the
// same bytes, so it can be linked many times and in other processes. Whatever
// lies outside it is named by a [Symbol], and each type by a recipe, a [Type].
//
// The entries of its tables refer to one another by number. Numbers start at 1,
// so that zero means none. A session, such as a REPL's, makes a series of objects
// for one instance. Their tables continue one another, and so a later object can
// refer to all that the earlier ones have.
package object

import (
	"go/token"
	"math/bits"

	"github.com/graftgo/graft/internal/object/abi"
)

// An Object is a compiled program. It does not change once it has been made.
type Object struct {
	Target  Target
	Guarded bool // its code can be stopped, and needs an instance's stand-ins

	Root        string   // the path of its root package, or "main"
	HostImports []string // the host's packages that it imports

	// The tables.
	Symbols     []Symbol
	Types       []Type
	Layouts     []Layout
	Comparisons []Comparison

	// The definitions of the symbols whose kind is Defined.
	Funcs []Func
	Data  []Datum

	Inits   []SymbolID // the funcvals of its initialisers, in the order in which they run
	Exports []Export   // in order of name
	Uses    []Name     // the host's symbols that its source mentions, in order of name
}

// A Target is what code takes for granted about the process that it runs in.
type Target struct {
	OS, Arch  string
	GoVersion string
	Features  string // the processor's extensions that it uses
}

// A Name is a declaration as a person would read it.
type Name struct {
	Name string
	Type string
	Pos  token.Position
}

// An Export is a function or a variable of the root package that the host can look up.
type Export struct {
	Name
	Value     SymbolID // a funcval, or the variable
	ValueType TypeID   // the function's type, or a pointer to the variable's
}

// A Func is a compiled function.
type Func struct {
	Symbol SymbolID
	Text   []byte
	Align  int32 // at least abi.FuncAlign
	Relocs []Reloc
	Tables abi.FuncTables

	// Captures describes the funcvals of a closure, if the compiler was asked to.
	Captures []Capture
}

// A Capture is a field of a funcval.
type Capture struct {
	Name   string
	Type   TypeID
	Offset int64
	ByRef  bool // the field points to a Type
}

// A Datum is a variable, a constant, or something that one starts out pointing to.
type Datum struct {
	Symbol  SymbolID
	Storage Storage
	Layout  LayoutID
	Bytes   []byte // may be shorter than the datum, whose rest is zero
	Refs    []Ref  // in order of offset
}

// A Ref says that the word at Offset in a datum is the address of Symbol, plus Addend.
type Ref struct {
	Offset int64
	Symbol SymbolID
	Addend int64
}

// A Storage says where a datum lies.
type Storage uint8

const (
	// Static memory lies beside the code, and is neither scanned nor freed. So what
	// it points to must stay alive in some other way.
	Static Storage = iota

	// Revocable is a word of static memory that becomes zero when the instance is
	// closed. Guarded code reaches the heap only through such words. From then on
	// only the frames that had loaded one keep its object alive, and any others panic.
	Revocable

	// Heap memory is scanned, and freed once the instance is closed.
	Heap

	// Section is scanned like the heap, but lies near the code and is never freed.
	Section

	// Ancillary is what the compiler makes for the code's own use, and for which a copy would
	// do as well: a constant, a funcval or a cache. The code has its address, but may hand that
	// to the host. So where code can be freed it lies on the heap, and elsewhere it is Static.
	Ancillary
)

// A LayoutID is the number of a Layout.
type LayoutID int32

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
	word := off / abi.PtrSize
	return off < l.PtrBytes && l.Mask[word/8]&(1<<(word%8)) != 0
}

// SetPointer marks the word at offset off as a pointer.
func (l *Layout) SetPointer(off int64) {
	word := off / abi.PtrSize
	if need := int(word/8) + 1; need > len(l.Mask) {
		l.Mask = append(l.Mask, make([]byte, need-len(l.Mask))...)
	}
	l.Mask[word/8] |= 1 << (word % 8)
	l.PtrBytes = max(l.PtrBytes, off+abi.PtrSize)
}

// Pointers yields the offset of each pointer, in order.
func (l *Layout) Pointers(yield func(int64) bool) {
	for i, b := range l.Mask {
		for ; b != 0; b &= b - 1 { // clears the lowest bit
			word := 8*int64(i) + int64(bits.TrailingZeros8(b))
			if !yield(word * abi.PtrSize) {
				return
			}
		}
	}
}
