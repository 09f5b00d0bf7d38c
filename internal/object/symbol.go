package object

import "errors"

// A SymbolID is the number of a Symbol.
type SymbolID int32

// A Symbol is anything that has an address once the object is linked. No two
// symbols of an object stand for the same thing.
type Symbol struct {
	Kind SymbolKind
	// For what lies in the process, Key is the name to look for. For what the object
	// defines, it is the name in gc's linker, followed by "#2", "#3" and so on where
	// names repeat within what was compiled together. What is made from the tables needs none.
	Key string

	// What the kind needs.
	Type, Interface TypeID
	Layout          LayoutID
	Comparison      ComparisonID
}

// A SymbolKind says how the linker finds a symbol.
type SymbolKind uint8

const (
	// Defined is a Func or a Datum of the object.
	Defined SymbolKind = iota

	// Runtime is an abi.Helper, or one of the runtime's variables named below.
	Runtime
	// Support is a function or a table of Graft's own, named below.
	Support

	// These are what the host has granted. The key is as in types.Func.FullName,
	// such as "net/http.Get" or "(*os.File).Close".
	HostCode    // the entry of a function that is no closure
	HostFuncval // the funcval of any function
	HostVar
	HostMethod // the entry of a method, whose receiver is Type

	// FrameVariant is a variant of a standard function that leaves a result in its
	// caller's frame. The key is the function's name in gc's linker.
	FrameVariant

	// These are what go:linkname and assembly reach. The key is the name in gc's linker.
	LinkedFunc
	LinkedFuncABI0
	LinkedVar

	// These are what guarded code uses in place of what the host has granted, under
	// the same key. If the instance has no stand-in, they are the host's own.
	StandInCode
	StandInFuncval
	StandInVar
	// SharedFuncval is a stand-in for code that outlives the instance.
	SharedFuncval

	// These are only in a [Package].
	Imported // its Key is the path of the package that has it
	Pulled   // its Key is a name in gc's linker, which any package may offer

	// These are made from the tables.
	Descriptor       // of Type
	Itab             // for Type in Interface
	LayoutDescriptor // a descriptor that has nothing but Layout
	EqualFuncval     // compares two values by address, as Comparison says
)

// ErrUndefined is the error for a linker name that the process does not have.
var ErrUndefined = errors.New("not defined")

// The keys of the Runtime symbols that are not helpers.
const (
	WriteBarrierFlag = "runtime.writeBarrier" // 32 bits, not zero while stores of pointers need a barrier
	ZeroBase         = "runtime.zerobase"     // the address that all values of size zero may share
	ThreadLocal      = "runtime.tlsg"         // on amd64, not an address but the offset of g in the thread's storage
)

// A SupportKey is the key of a Support symbol.
type SupportKey string

const (
	ByteTable SupportKey = "graft.bytes"     // has each byte at its own index, for interfaces that hold one
	CallEqual SupportKey = "graft.callEqual" // calls an EqualFuncval
	FindItab  SupportKey = "graft.findItab"  // after a miss in an assertion's cache
	GetItab   SupportKey = "graft.getItab"   // panics as a failed assertion to an interface does
	DerefNil  SupportKey = "graft.derefNil"  // faults in the host's code
	Stress    SupportKey = "graft.stress"    // moves the stack and collects
	Detach    SupportKey = "graft.detach"    // moves a slice out of an array in the frame

	// These serve the routines that look keys up in maps.
	OwnHasher SupportKey = "graft.ownHasher" // the code of the hash functions that abi.HashConstant describes
	ZeroElem  SupportKey = "graft.zeroElem"  // abi.MapMaxInline zeros, which are the element of a missing key

	// These are the itabs of what errors.New and the functions of hash/fnv return.
	TextErrorItab SupportKey = "graft.textErrorItab"
	FNV32Itab     SupportKey = "graft.fnv32Itab"
	FNV32aItab    SupportKey = "graft.fnv32aItab"
	FNV64Itab     SupportKey = "graft.fnv64Itab"
	FNV64aItab    SupportKey = "graft.fnv64aItab"

	// These stand for functions and iterators of the standard library.
	CountRunes   SupportKey = "graft.countRunes"
	CutLine      SupportKey = "graft.cutLine"
	CutField     SupportKey = "graft.cutField"
	CutBefore    SupportKey = "graft.cutBefore"
	CutAfter     SupportKey = "graft.cutAfter"
	CutFieldFunc SupportKey = "graft.cutFieldFunc"
	CopyHash     SupportKey = "graft.copyHash" // puts a new hash in the caller's frame

	// Only guarded code calls these.
	Interrupted        SupportKey = "guard.Interrupted"
	InterruptedAtEntry SupportKey = "guard.InterruptedAtEntry"
	InterruptedAtDefer SupportKey = "guard.InterruptedAtDefer"
	Overflow           SupportKey = "guard.Overflow"
	Closed             SupportKey = "guard.Closed"
	Unrecoverable      SupportKey = "guard.Unrecoverable"
	Divert             SupportKey = "guard.Divert"
	BeginWait          SupportKey = "guard.BeginWait"
	BeginSelect        SupportKey = "guard.BeginSelect"
	EndWait            SupportKey = "guard.EndWait"
	Send               SupportKey = "guard.Send"
	Recv               SupportKey = "guard.Recv"
	Select             SupportKey = "guard.Select"
	Block              SupportKey = "guard.Block"
	FormatSlice        SupportKey = "guard.FormatSlice"
	FormatInterface    SupportKey = "guard.FormatInterface"
)

// The keys of the StandInFuncval symbols that stand for statements, and not for the host's functions.
const (
	GoStatement         = "go"           // func(fn func()) func(): what to start in place of fn
	GoWithLockStatement = "go with lock" // likewise, for a goroutine that is to release a lock of its parent's
	PrintStatement      = "print"        // func(newline bool, args ...any)
)
