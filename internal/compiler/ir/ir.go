// Package ir is Graft's intermediate representation: functions in SSA form over
// machine scalars, with a printer and a verifier. It knows no opcode of any
// processor.
//
// A function is a graph of blocks. A block is a list of values that run in
// order, phis first, and a control value that chooses a successor. There is no
// memory operand: the order of the list is the order of effects.
//
// Strings, slices, interfaces and small structs are split into scalars before
// they get here. Larger values are handled by address.
//
// Constants and addresses that are known at link time float: they belong to no
// block, each exists once in a function, and the back end makes them where they
// are needed.
//
// For "if x < 0 { x = -x }; return x", the printer gives
//
//	b0:
//		v0 = param.i64 #0
//		branch v0 < 0 -> b1, b2
//	b1: from b0
//		v1 = neg.i64 v0
//		jump -> b2
//	b2: from b0, b1
//		v2 = phi.i64 v0, v1
//		return v2
//
// A value does not know its uses. So a pass replaces one by turning it into a Copy of
// another, and deletes one by turning it into a Nop. A function is compact if its
// blocks have neither, and each pass leaves it so; see [Func.Compact] and [Func.Rewrite].
package ir

import "math"

// A Type is the machine type of a value.
//
// Go's integers of under 32 bits, and bool, are an I32 extended according to
// their sign. Only a Ptr is seen by the collector. The address of something that
// is never freed and never moves, such as a type descriptor, may be an I64.
type Type uint8

const (
	Void Type = iota
	I32
	I64
	Ptr
	F32
	F64
)

func (t Type) String() string { return [...]string{"void", "i32", "i64", "ptr", "f32", "f64"}[t] }

// IsFloat reports whether t lives in the floating-point registers.
func (t Type) IsFloat() bool { return t >= F32 }

// Size returns the size of t in bytes.
func (t Type) Size() int64 { return [...]int64{0, 4, 8, 8, 4, 8}[t] }

// Bits returns the size of t in bits.
func (t Type) Bits() int64 { return 8 * t.Size() }

// A Width is the size and sign of an integer that is narrower than its Type.
type Width uint8

const (
	Full Width = iota // as wide as the Type
	U8
	S8
	U16
	S16
	U32 // only in an Ext
	S32 // only in an Ext
)

func (w Width) String() string { return [...]string{"", "u8", "s8", "u16", "s16", "u32", "s32"}[w] }

// Size returns the number of bytes that a value of type t and width w has in memory.
func (w Width) Size(t Type) int64 {
	if w == Full {
		return t.Size()
	}
	return 1 << ((w - 1) / 2) // the widths come in pairs of one size
}

// Signed reports whether w extends the sign.
func (w Width) Signed() bool { return w == S8 || w == S16 || w == S32 }

// Extend returns the low bits of x, extended as w says.
func (w Width) Extend(x int64) int64 {
	if w == Full {
		return x
	}
	shift := 64 - 8*w.Size(I64)
	if w.Signed() {
		return x << shift >> shift
	}
	return int64(uint64(x) << shift >> shift)
}

// A Cond is a comparison. Those that end in U are unsigned. Floats take only the first four.
type Cond uint8

const (
	Eq Cond = iota
	Ne
	Lt
	Le
	Gt
	Ge
	LtU
	LeU
	GtU
	GeU
)

func (c Cond) String() string {
	return [...]string{"==", "!=", "<", "<=", ">", ">=", "<u", "<=u", ">u", ">=u"}[c]
}

// Not returns the opposite of c. For floats, only Eq and Ne have one.
func (c Cond) Not() Cond { return [...]Cond{Ne, Eq, Ge, Gt, Le, Lt, GeU, GtU, LeU, LtU}[c] }

// Swap returns the condition that holds of (y, x) when c holds of (x, y).
func (c Cond) Swap() Cond { return [...]Cond{Eq, Ne, Gt, Ge, Lt, Le, GtU, GeU, LtU, LeU}[c] }

// Holds reports whether c holds of two integer constants of one type.
func (c Cond) Holds(x, y int64) bool {
	// An I32 constant is sign-extended, which keeps the unsigned order too.
	ux, uy := uint64(x), uint64(y)
	return [...]bool{x == y, x != y, x < y, x <= y, x > y, x >= y, ux < uy, ux <= uy, ux > uy, ux >= uy}[c]
}

// An ID numbers the values, or the blocks, of one function densely.
type ID int32

// A Value is an operation and its result. Each Op says which fields it uses.
type Value struct {
	ID    ID
	Op    Op
	Type  Type
	Cond  Cond
	Width Width
	Scale uint8 // the logarithm of the factor of an address's index
	Flags Flags
	Index int32 // of a piece, a variable, a slot or an object
	Pos   Pos
	Aux   int64 // a constant or an offset
	Args  []*Value
	Sym   *Symbol
	Sig   *Signature
	Block *Block // nil if the value floats

	argSpace [2]*Value // holds Args if they are few
}

// Flags qualify a value.
type Flags uint8

const (
	Indexed  Flags = 1 << iota // the last argument is an index, to be shifted by Scale and added to the first
	Barrier                    // a Store, a Move or a Zero that needs write barriers
	Unsigned                   // a BoundsCheck whose index has an unsigned type
	Faults                     // a Load or Store that stands in for a NilCheck
	NotNil                     // a pointer that is known not to be nil
	Fixed                      // a Load of memory that never changes
	Header                     // a length or a capacity that is loaded, or that arrives
	Hidden                     // a Cast to a pointer, a Store of one, an Escape, or a call, that escape analysis must not follow
)

// Reset turns v into another operation with the same type, position and uses.
func (v *Value) Reset(op Op, args ...*Value) *Value {
	// Args may be a slice of v.argSpace, so they are gathered in a copy of that.
	space := v.argSpace
	var list []*Value
	if len(args) <= len(space) {
		copy(space[:], args)
		list = v.argSpace[:len(args)]
	} else {
		list = append(list, args...)
	}
	*v = Value{ID: v.ID, Op: op, Type: v.Type, Pos: v.Pos, Block: v.Block, Args: list, argSpace: space}
	return v
}

// Replace makes v stand for x. Passes forward its uses with Forward as they meet them.
func (v *Value) Replace(x *Value) { v.Reset(OpCopy, x) }

// Remove turns v, which must have no uses, into a Nop that Func.Compact drops.
func (v *Value) Remove() {
	v.Reset(OpNop)
	v.Type = Void
}

// Source returns the value that v is a copy of, or v.
func (v *Value) Source() *Value {
	if v.Op != OpCopy {
		return v
	}
	source := v
	for source.Op == OpCopy {
		source = source.Args[0]
	}
	// Each copy on the way is pointed at the source, so that no chain is walked twice.
	for v.Op == OpCopy {
		next := v.Args[0]
		v.Args[0] = source
		v = next
	}
	return source
}

// Forward replaces each argument of v that is a copy with its source.
func (v *Value) Forward() {
	for i, a := range v.Args {
		if a.Op == OpCopy {
			v.Args[i] = a.Source()
		}
	}
}

// IsConst reports whether v is the integer or pointer constant c.
func (v *Value) IsConst(c int64) bool { return v.Op == OpConst && v.Aux == c }

// Float returns the value of a floating-point constant.
func (v *Value) Float() float64 {
	if v.Type == F32 {
		return float64(math.Float32frombits(uint32(v.Aux)))
	}
	return math.Float64frombits(uint64(v.Aux))
}

// A Pos is a line of source in one of a function's sites.
type Pos struct {
	Line int32
	Site int32 // an index into Func.Sites
}

// A Site is a file as seen from one frame: the function's own or an inlined one.
type Site struct {
	File  string
	Frame int32 // an index into Func.Inlined, or -1
}

// An Inlined is a call that was replaced with the body of its callee.
type Inlined struct {
	Name      string // of the callee, as are the next two
	StartLine int32
	Wrapper   bool
	Call      Pos // where the call was
}
