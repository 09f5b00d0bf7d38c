package object

import "reflect"

// A TypeID is the number of a Type.
type TypeID int32

// A Type is the recipe for a descriptor. A type's identity is the address of its
// descriptor, so the linker follows the recipe only if the process has none yet.
type Type struct {
	Origin  Origin
	Kind    reflect.Kind
	Loaded  bool   // it mentions a type whose origin is Program
	Text    string // as reflect prints it
	PkgPath string // of a defined type, or of the one that a pointer type points to

	// Hash is the descriptor's hash, as far as code relies on it, or 0. If the type
	// is Loaded, only the StableHashBits count.
	Hash uint32

	// The rest is unset if the origin is Host. That of a defined type describes
	// its underlying type too.

	Layout     LayoutID
	Comparison ComparisonID // none if it is not comparable
	Regular    bool         // equality and hashing may treat a value as plain bytes
	Pointer    TypeID       // optional
	Methods    []Method     // in the order of its table

	// These identify a type whose origin is Generic.
	LinkName string
	Args     []TypeID

	// What the kind needs.
	Elem, Key       TypeID
	Slice           TypeID       // of an array's elements
	Under           TypeID       // of a map: the type literal
	KeyComparison   ComparisonID // of a map
	Len             int64
	Dir             reflect.ChanDir
	Params, Results []TypeID
	Variadic        bool
	Fields          []Field
}

// An Origin says who declares a type.
type Origin uint8

const (
	Literal Origin = iota // nobody: it is a type literal, or a predeclared type other than error
	Host                  // the host, which has its descriptor
	Generic               // the host's generic source; the host may or may not have this instance
	Program               // loaded code, so each instance of the program has its own

	// Elsewhere is only in a [Package]. The package at PkgPath has the recipe.
	Elsewhere
)

// StableHashBits is how many of the top bits of a loaded type's hash are known to
// the compiler, which uses them in type switches. The other bits differ from one
// instance to the next. Otherwise all the instances of a type would pile up in one
// chain of the itab table, which is indexed by the low bits.
const StableHashBits = 12

// StableHashMask selects the StableHashBits.
const StableHashMask uint32 = (1<<StableHashBits - 1) << (32 - StableHashBits)

// A Field is a field of a struct.
type Field struct {
	Name, Tag string
	PkgPath   string // empty if Name is exported
	Embedded  bool
	Type      TypeID
	Offset    int64
}

// A Method is a member of a method set.
type Method struct {
	Name    string
	PkgPath string // empty if Name is exported
	Type    TypeID // without the receiver

	// Ifn takes the data word of an interface, and Tfn the receiver itself. The
	// methods of an interface have neither.
	Ifn, Tfn SymbolID
}

// A ComparisonID is the number of a Comparison.
type ComparisonID int32

// A Comparison says how to compare and to hash the values of all the types that
// have one shape. It refers only to comparisons with lower numbers.
type Comparison struct {
	Kind  ComparisonKind
	Size  int64
	Len   int64        // of an array
	Elem  ComparisonID // of an array
	Parts []Part       // of a struct: what counts, without padding and blank fields
}

// A Part is a field of a struct, or a run of fields that are plain bytes.
type Part struct {
	Offset     int64
	Comparison ComparisonID
}

// A ComparisonKind is the shape of a comparable value.
type ComparisonKind uint8

const (
	CompareBytes ComparisonKind = iota
	CompareFloat32
	CompareFloat64
	CompareComplex64
	CompareComplex128
	CompareString
	CompareEface // an interface without methods
	CompareIface
	CompareArray
	CompareStruct
)
