package ir

// An Op is an operation. In the comments, x and y are the first two arguments, and
// capitalised names are fields of the Value. Some code tests for a range of ops, so
// their order matters.
type Op uint8

const (
	OpNop Op = iota // a value that has been removed

	// Floating values.
	OpConst    // Aux: the bits, sign-extended if there are 32
	OpAddr     // the address of Sym, plus Aux
	OpSlotAddr // the address of Func.Slots[Index], plus Aux
	OpInArgs   // the address of this function's stack arguments, plus Aux; a Ptr for a block that is in use
	OpOutArgs  // the address of the stack arguments of its calls, plus Aux
	OpG        // the running goroutine

	// Values that arrive in registers. They come first in the entry block, or
	// directly after their call.
	OpParam   // piece Index of Func.Sig.In; the address of a block piece
	OpCapture // piece Index of Func.Captures
	OpContext // the funcval through which the function was called
	OpResult  // piece Index of x.Sig.Out; a block piece is a fresh temporary

	OpPhi  // the argument for the predecessor that control came from
	OpCopy // x; a value that has been replaced
	OpGet  // the variable Index; BuildSSA removes it
	OpSet  // variable Index = x; BuildSSA removes it

	// Arithmetic wraps around. Only the first four, and Neg, take floats.
	OpAdd // x may be a Ptr and y an I64; the result must lie within the same object
	OpSub
	OpMul
	OpDiv // an integer y must not be zero
	OpDivU
	OpRem
	OpRemU
	OpMulHi // the high 64 bits of the product
	OpMulHiU
	OpAnd
	OpOr
	OpXor
	OpShl // the count y is taken modulo the size of x
	OpShr
	OpSar
	OpRotl
	OpNeg
	OpNot
	OpRound  // the float x, which is not to be fused with an addition
	OpOffset // x + Aux, an address; may be Indexed

	// Arithmetic on several words. The third argument is a carry or a borrow, and 0 or 1.
	// Pass "chain" makes these take what the value before has left in the processor.
	OpAddCarry   // x + y + Args[2], or plus the flag if Aux is CarryInFlag
	OpSubBorrow  // x - y - Args[2], likewise
	OpCarry      // what that sum carries; with no arguments, the flag
	OpBorrow     // what that difference borrows; likewise
	OpLowProduct // the low half of the MulHiU just before it

	// Operations that a Target may lack; see Target.Has.
	OpLeadingZeros
	OpTrailingZeros
	OpOnesCount
	OpByteSwap
	OpSqrt
	OpAbs
	OpFloor
	OpCeil
	OpRoundToZero
	OpRoundToEven
	OpFMA // x*y + Args[2], rounded once; Aux may negate either term

	OpExt         // x extended from Width: to an I64 from 32 bits, otherwise to an I32
	OpTrunc       // the low 32 bits of x
	OpBits        // the bits of a float as an integer, or the reverse
	OpCast        // a Ptr as an I64, or the reverse; not pure, as stacks move
	OpIntToFloat  // from an I64
	OpUintToFloat // from an unsigned I64
	OpFloatToInt  // out of range, as gc does on the target
	OpFloatToUint
	OpFloatToFloat

	OpCmp    // 1 if x Cond y, otherwise 0
	OpSelect // Args[2] if x Cond y, otherwise Args[3]; all are integers or pointers

	// Memory. An address is x + Aux, and may be Indexed.
	OpLoad      // of Width
	OpStore     // y, of Width
	OpMove      // copy a Sym.Layout from y to x; they overlap exactly or not at all
	OpZero      // clear a Sym.Layout at x
	OpAlloc     // fresh zeroed memory for Func.Objects[Index]; escape analysis says where
	OpClosure   // a funcval with code Sym, and the arguments as the captures Sig.In; an object too
	OpBox       // an object that holds the arguments, as Sig.In, for good; Sym may make it on the heap
	OpVarDef    // Func.Slots[Index] starts a new life, and is about to be set in full
	OpKeepAlive // x is live up to here
	OpEscape    // x, or if Aux is 1 what it points to, must not point into a stack
	OpDepth     // the number of bytes of stack in use

	OpAtomicLoad
	OpAtomicSwap // the old value
	OpAtomicAdd  // the old value
	OpAtomicCAS  // 1 if y was there and Args[2] now is, otherwise 0

	// Checks leave the function by panicking.
	OpNilCheck
	OpBoundsCheck // Aux is the abi.Bounds, which says whether x < y or x <= y must hold
	OpPanicIf     // if x Cond y, call Sym, which takes no arguments and does not return

	// Calls take the pieces of Sig.In, a block piece by address.
	OpCall        // of Sym
	OpCallClosure // of the funcval x
	OpCallCode    // of the code at x

	// Controls.
	OpJump
	OpBranch // to Succs[0] if x Cond y, otherwise to Succs[1]
	OpSwitch // to Succs[Block.Table[x]]; x must be in range
	OpDefer  // to Succs[0]; Succs[1] is where the runtime resumes the frame after a recover
	OpReturn // the pieces of Func.Sig.Out
	OpExit   // never reached: the last call did not return

	numOps
)

// The bits of an FMA's Aux, which only a target that FusesMultiplyAdd meets.
const (
	NegateProduct = 1 << iota
	NegateAddend
)

// CarryInFlag is the Aux of an AddCarry or a SubBorrow that continues the last one.
const CarryInFlag = 1

type opFlags uint8

const (
	floats    opFlags = 1 << iota // belongs to no block
	pure                          // the result depends on the arguments alone
	commutes                      // x and y may be exchanged
	removable                     // has no effect, although it is not pure
	writes                        // may change memory
	call                          // is a safe point that keeps no register
	control                       // ends a block
)

type opInfo struct {
	name  string
	nargs int8 // -1 if it varies
	flags opFlags
}

var ops = [numOps]opInfo{
	OpNop:      {"nop", 0, removable},
	OpConst:    {"const", 0, floats},
	OpAddr:     {"addr", 0, floats},
	OpSlotAddr: {"slot", 0, floats},
	OpInArgs:   {"inargs", 0, floats},
	OpOutArgs:  {"outargs", 0, floats},
	OpG:        {"g", 0, floats},

	OpParam:   {"param", 0, removable},
	OpCapture: {"capture", 0, removable},
	OpContext: {"context", 0, removable},
	OpResult:  {"result", 1, removable},
	OpPhi:     {"phi", -1, removable},
	OpCopy:    {"copy", 1, removable},
	OpGet:     {"get", 0, removable},
	OpSet:     {"set", 1, 0},

	OpAdd:    {"add", 2, pure | commutes},
	OpSub:    {"sub", 2, pure},
	OpMul:    {"mul", 2, pure | commutes},
	OpDiv:    {"div", 2, pure},
	OpDivU:   {"divu", 2, pure},
	OpRem:    {"rem", 2, pure},
	OpRemU:   {"remu", 2, pure},
	OpMulHi:  {"mulhi", 2, pure | commutes},
	OpMulHiU: {"mulhiu", 2, pure | commutes},
	OpAnd:    {"and", 2, pure | commutes},
	OpOr:     {"or", 2, pure | commutes},
	OpXor:    {"xor", 2, pure | commutes},
	OpShl:    {"shl", 2, pure},
	OpShr:    {"shr", 2, pure},
	OpSar:    {"sar", 2, pure},
	OpRotl:   {"rotl", 2, pure},
	OpNeg:    {"neg", 1, pure},
	OpNot:    {"not", 1, pure},
	OpRound:  {"round", 1, pure},
	OpOffset: {"offset", 1, pure},

	OpAddCarry:   {"addcarry", 3, pure},
	OpSubBorrow:  {"subborrow", 3, pure},
	OpCarry:      {"carry", -1, pure},
	OpBorrow:     {"borrow", -1, pure},
	OpLowProduct: {"lowproduct", 0, pure},

	OpLeadingZeros:  {"leadingzeros", 1, pure},
	OpTrailingZeros: {"trailingzeros", 1, pure},
	OpOnesCount:     {"onescount", 1, pure},
	OpByteSwap:      {"byteswap", 1, pure},
	OpSqrt:          {"sqrt", 1, pure},
	OpAbs:           {"abs", 1, pure},
	OpFloor:         {"floor", 1, pure},
	OpCeil:          {"ceil", 1, pure},
	OpRoundToZero:   {"roundtozero", 1, pure},
	OpRoundToEven:   {"roundtoeven", 1, pure},
	OpFMA:           {"fma", 3, pure},

	OpExt:          {"ext", 1, pure},
	OpTrunc:        {"trunc", 1, pure},
	OpBits:         {"bits", 1, pure},
	OpCast:         {"cast", 1, removable},
	OpIntToFloat:   {"inttofloat", 1, pure},
	OpUintToFloat:  {"uinttofloat", 1, pure},
	OpFloatToInt:   {"floattoint", 1, pure},
	OpFloatToUint:  {"floattouint", 1, pure},
	OpFloatToFloat: {"floattofloat", 1, pure},
	OpCmp:          {"cmp", 2, pure},
	OpSelect:       {"select", 4, pure},

	OpLoad:      {"load", 1, removable},
	OpStore:     {"store", 2, writes},
	OpMove:      {"move", 2, writes},
	OpZero:      {"zero", 1, writes},
	OpAlloc:     {"alloc", 0, removable},
	OpClosure:   {"closure", -1, removable},
	OpBox:       {"box", -1, removable},
	OpVarDef:    {"vardef", 0, writes},
	OpKeepAlive: {"keepalive", 1, 0},
	OpEscape:    {"escape", 1, 0},
	OpDepth:     {"depth", 0, removable},

	OpAtomicLoad: {"atomicload", 1, writes}, // no other access may move across it
	OpAtomicSwap: {"atomicswap", 2, writes},
	OpAtomicAdd:  {"atomicadd", 2, writes},
	OpAtomicCAS:  {"atomiccas", 3, writes},

	OpNilCheck:    {"nilcheck", 1, 0},
	OpBoundsCheck: {"boundscheck", 2, 0},
	OpPanicIf:     {"panicif", 2, 0},

	OpCall:        {"call", -1, call | writes},
	OpCallClosure: {"callclosure", -1, call | writes},
	OpCallCode:    {"callcode", -1, call | writes},

	OpJump:   {"jump", 0, control},
	OpBranch: {"branch", 2, control},
	OpSwitch: {"switch", 1, control},
	OpDefer:  {"defer", 0, control},
	OpReturn: {"return", -1, control},
	OpExit:   {"exit", 0, control},
}

func (op Op) String() string { return ops[op].name }

// Floats reports whether values of op belong to no block.
func (op Op) Floats() bool { return ops[op].flags&floats != 0 }

// IsPure reports whether op has no effect and a result that depends on its arguments alone.
func (op Op) IsPure() bool { return ops[op].flags&pure != 0 }

// Commutes reports whether the first two arguments of op may be exchanged.
func (op Op) Commutes() bool { return ops[op].flags&commutes != 0 }

// Writes reports whether op may change memory.
func (op Op) Writes() bool { return ops[op].flags&writes != 0 }

// IsCall reports whether op is a call, and so a safe point that keeps no register.
func (op Op) IsCall() bool { return ops[op].flags&call != 0 }

// Allocates reports whether op makes one of Func.Objects.
func (op Op) Allocates() bool { return OpAlloc <= op && op <= OpBox }

// IsCheck reports whether op does nothing but panic or pass.
func (op Op) IsCheck() bool { return op == OpNilCheck || op == OpBoundsCheck || op == OpPanicIf }

// Arrives reports whether the result of op is put in its register by a caller or a callee.
func (op Op) Arrives() bool { return OpParam <= op && op <= OpResult }

// HasEffect reports whether v must run even if nothing uses it.
func (v *Value) HasEffect() bool {
	return ops[v.Op].flags&(floats|pure|removable) == 0 || v.Flags&Faults != 0
}

// IsControl reports whether v ends its block.
func (v *Value) IsControl() bool { return ops[v.Op].flags&control != 0 }

// CallArgs returns the arguments of a call, without its target.
func (v *Value) CallArgs() []*Value {
	if v.Op == OpCall {
		return v.Args
	}
	return v.Args[1:]
}
