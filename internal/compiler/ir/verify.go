package ir

import (
	"fmt"
	"slices"
)

// Verify checks the invariants that passes rely on: the shape of blocks and
// edges, that definitions dominate uses, the types of operands, and that
// whatever can panic has a position.
func (f *Func) Verify() error {
	for _, b := range f.Blocks {
		if err := verifyEdges(b); err != nil {
			return fmt.Errorf("%v: %w", b, err)
		}
	}
	cfg := f.CFG()
	if len(f.Entry().Preds) > 0 {
		return fmt.Errorf("the entry has predecessors")
	}
	place := make([]int32, f.numValues) // by ID: 1 + the index in its block, or 0 if it is in none
	for _, b := range f.Blocks {
		for i, v := range append(slices.Clip(b.Values), b.Control) {
			if v.Block != b || place[v.ID] != 0 {
				return fmt.Errorf("%s: misplaced in %v", v.Describe(), b)
			}
			place[v.ID] = int32(i + 1)
		}
	}
	for v := range f.All {
		err := verifyPlace(place, v)
		if err == nil {
			err = verifyDominance(cfg, place, v)
		}
		if err == nil {
			err = verifyTypes(f, v)
		}
		if err != nil {
			return fmt.Errorf("%v: %s: %w", v.Block, v.Describe(), err)
		}
	}
	return nil
}

// verifyEdges checks that b has the successors that its control needs, and that each
// of its edges is listed once, at both ends.
func verifyEdges(b *Block) error {
	if b.Control == nil || !b.Control.IsControl() {
		return fmt.Errorf("no control")
	}
	want := 0
	switch b.Control.Op {
	case OpJump:
		want = 1
	case OpBranch, OpDefer:
		want = 2
	case OpSwitch:
		want = len(b.Succs)
	}
	if len(b.Succs) != want {
		return fmt.Errorf("%v with %d successors", b.Control.Op, len(b.Succs))
	}
	for i, s := range b.Succs {
		if b.succIndex.find(b.Succs, s) != i || s.PredIndex(b) < 0 {
			return fmt.Errorf("bad edge to %v", s)
		}
	}
	for i, p := range b.Preds {
		if b.PredIndex(p) != i || p.succIndex.find(p.Succs, b) < 0 {
			return fmt.Errorf("bad edge from %v", p)
		}
	}
	return nil
}

// verifyPlace checks that v stands where its op may, and has a position if it can panic.
func verifyPlace(place []int32, v *Value) error {
	b := v.Block
	var prev *Value
	if index := place[v.ID] - 1; index > 0 {
		prev = b.Values[index-1]
	}
	if v.Op.Floats() || v.IsControl() != (v == b.Control) {
		return fmt.Errorf("out of place")
	}
	switch {
	case v.Op == OpPhi:
		if len(v.Args) != len(b.Preds) || prev != nil && prev.Op != OpPhi {
			return fmt.Errorf("malformed phi")
		}
	case v.Op == OpResult:
		if prev == nil || prev != v.Args[0] && prev.Op != OpResult {
			return fmt.Errorf("does not follow its call")
		}
	case v.Op.Arrives():
		if b != b.Func.Entry() || prev != nil && !prev.Op.Arrives() {
			return fmt.Errorf("not at the entry")
		}
	}
	canPanic := v.Op.IsCall() || v.Op.IsCheck() || v.Flags&Faults != 0
	if canPanic && v.Pos.Line == 0 {
		return fmt.Errorf("no position")
	}
	return nil
}

// verifyDominance checks that each argument of v has been computed by the time that it is used.
func verifyDominance(cfg *CFG, place []int32, v *Value) error {
	for i, a := range v.Args {
		if a.Op.Floats() {
			continue
		}
		if place[a.ID] == 0 {
			return fmt.Errorf("%v is in no block", a)
		}
		var dominates bool
		switch {
		case v.Op == OpPhi: // it uses the argument at the end of a predecessor
			dominates = cfg.Dominates(a.Block, v.Block.Preds[i])
		case a.Block == v.Block:
			dominates = place[a.ID] < place[v.ID]
		default:
			dominates = cfg.Dominates(a.Block, v.Block)
		}
		if !dominates {
			return fmt.Errorf("%v does not dominate its use", a)
		}
	}
	return nil
}

// verifyTypes checks the number and the types of v's arguments.
func verifyTypes(f *Func, v *Value) error {
	args := v.Args
	if v.Flags&Indexed != 0 {
		if args[len(args)-1].Type != I64 {
			return fmt.Errorf("the index is not an i64")
		}
		args = args[:len(args)-1]
	}
	if n := int(ops[v.Op].nargs); n >= 0 && n != len(args) {
		return fmt.Errorf("%d arguments, want %d", len(args), n)
	}
	var x, y Type
	if len(args) > 0 {
		x = args[0].Type
	}
	if len(args) > 1 {
		y = args[1].Type
	}
	if !typesAgree(f, v, x, y) {
		return fmt.Errorf("bad types: %v from %v", v.Type, argTypes(v.Args))
	}
	return nil
}

func argTypes(args []*Value) []Type {
	types := make([]Type, len(args))
	for i, a := range args {
		types[i] = a.Type
	}
	return types
}

func isInt(t Type) bool     { return t == I32 || t == I64 }
func isAddress(t Type) bool { return t == Ptr || t == I64 }

// typesAgree reports whether v may have its type, given x and y, the types of its first arguments.
func typesAgree(f *Func, v *Value, x, y Type) bool {
	t := v.Type
	switch v.Op {
	case OpPhi, OpCopy:
		return !slices.ContainsFunc(v.Args, func(a *Value) bool { return a.Type != t })
	case OpGet:
		return t == f.Vars[v.Index]
	case OpSet:
		return x == f.Vars[v.Index]
	case OpParam:
		return t == f.Sig.In[v.Index].Type
	case OpCapture:
		return t == f.Captures[v.Index].Type
	case OpResult:
		return t == v.Args[0].Sig.Out[v.Index].Type
	case OpAdd:
		return t == x && (x == y && x != Ptr || x == Ptr && y == I64)
	case OpSub, OpMul, OpDiv:
		return t == x && x == y && x != Ptr
	case OpDivU, OpRem, OpRemU, OpMulHi, OpMulHiU, OpAnd, OpOr, OpXor:
		return t == x && x == y && isInt(x)
	case OpShl, OpShr, OpSar, OpRotl:
		return t == x && isInt(x) && isInt(y)
	case OpAddCarry, OpSubBorrow, OpCarry, OpBorrow:
		return t == I64 && !slices.ContainsFunc(v.Args, func(a *Value) bool { return a.Type != I64 })
	case OpNeg:
		return t == x && x != Ptr
	case OpNot, OpLeadingZeros, OpTrailingZeros, OpOnesCount, OpByteSwap:
		return t == x && isInt(x)
	case OpRound, OpSqrt, OpAbs, OpFloor, OpCeil, OpRoundToZero, OpRoundToEven, OpFMA:
		return t == x && x.IsFloat()
	case OpOffset:
		return isAddress(t) && t == x && FitsDisplacement(v.Aux)
	case OpExt:
		return x == I32 && v.Width != Full && (t == I64) == (v.Width >= U32) && isInt(t)
	case OpTrunc:
		return t == I32 && x == I64
	case OpBits:
		return t.Size() == x.Size() && t.IsFloat() != x.IsFloat() && t != Ptr && x != Ptr
	case OpCast:
		return isAddress(t) && isAddress(x) && t != x
	case OpIntToFloat, OpUintToFloat:
		return t.IsFloat() && x == I64
	case OpFloatToInt, OpFloatToUint:
		return isInt(t) && x.IsFloat()
	case OpFloatToFloat:
		return t.IsFloat() && x.IsFloat() && t != x
	case OpCmp, OpBranch:
		return x == y && (!x.IsFloat() || v.Cond <= Le)
	case OpPanicIf:
		return x == y && !x.IsFloat()
	case OpSelect:
		return x == y && !x.IsFloat() && !t.IsFloat() && v.Args[2].Type == t && v.Args[3].Type == t
	case OpBoundsCheck:
		return x == I64 && y == I64
	case OpSwitch:
		return x == I64
	case OpLoad:
		return isAddress(x) && (v.Width == Full || t == I32) && FitsDisplacement(v.Aux)
	case OpStore:
		return isAddress(x) && (v.Width == Full || y == I32) && FitsDisplacement(v.Aux) && (v.Flags&Barrier == 0 || y == Ptr)
	case OpMove:
		return isAddress(x) && isAddress(y)
	case OpZero, OpNilCheck, OpAtomicLoad, OpAtomicSwap, OpAtomicAdd, OpAtomicCAS:
		return isAddress(x)
	case OpCall, OpCallClosure, OpCallCode:
		return piecesAgree(v.CallArgs(), v.Sig.In)
	case OpReturn:
		return piecesAgree(v.Args, f.Sig.Out)
	}
	return true
}

// piecesAgree reports whether args are the given pieces or, once calls have been
// expanded, those that are passed in registers.
func piecesAgree(args []*Value, pieces []Piece) bool {
	if len(args) != len(pieces) {
		pieces = slices.DeleteFunc(slices.Clone(pieces), func(p Piece) bool { return p.Reg == OnStack })
	}
	return slices.EqualFunc(args, pieces, func(a *Value, p Piece) bool { return a.Type == p.Type })
}
