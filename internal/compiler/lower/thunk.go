package lower

import (
	"go/ast"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object/abi"
)

// The runtime can start or defer only a thunk: a function without parameters or results. So a
// go or defer statement evaluates its operands, and hands over a closure that holds them:
//
//	go f(x, y)    f1, x1, y1 := f, x, y
//	              newproc(func() { f1(x1, y1) })
//
// The closure is marked as a wrapper, which recover and tracebacks see through.

// The kinds of thunk, as gc names them.
const (
	deferWrapper = ".deferwrap"
	goWrapper    = ".gowrap"
)

// thunkType returns the type func().
func (p *Program) thunkType() *concrete.Type { return p.Types.Func(nil, nil, false) }

func (f *function) goStmt(s *ast.GoStmt) {
	// A traceback says "created by" the function whose frame called newproc, and
	// does not look for inlined ones. So gc never inlines a go statement either.
	f.F.NoInline = true

	fn := f.ValueOf(f.p.thunkType(), f.thunk(s.Call, goWrapper))
	f.Escape(fn)
	f.at(s.Go)
	fn = f.p.policy.goroutineFunc(f, s, fn)
	f.CallHelper(abi.NewProc, nil, fn.Ptr())
}

// thunk evaluates the operands of the call e, and returns a funcval that makes the call.
func (f *function) thunk(e *ast.CallExpr, kind string) *ir.Value {
	if f.info.Types[e.Fun].IsBuiltin() {
		return f.newThunk(e, kind, f.builtinOperands(e), func(inner *function, operands []value) {
			inner.applyBuiltin(e, operands)
		})
	}
	c, args, kept := f.callOperands(e)
	needsFrame := kind == deferWrapper && f.p.policy.needsDeferFrame(c)
	if c.typ.Under() == f.p.thunkType() && c.op != ir.OpCallCode && !needsFrame {
		return f.funcvalOf(c) // it is a thunk already
	}

	// The thunk holds the arguments, then the pointers to keep alive, then the call's target.
	pointer := f.Basic(reflect.UnsafePointer)
	operands := args
	for _, p := range kept {
		f.Emit(ir.OpEscape, ir.Void, p) // The stack may move before the call is made.
		operands = append(operands, f.ValueOf(pointer, p))
	}
	switch c.op {
	case ir.OpCallClosure:
		operands = append(operands, f.ValueOf(pointer, c.target))
	case ir.OpCallCode:
		operands = append(operands, f.IntValue(c.target))
	}
	return f.newThunk(e, kind, operands, func(inner *function, operands []value) {
		inner.F.NoInline = needsFrame
		if c.target != nil {
			c.target = operands[len(operands)-1].Scalar()
		}
		inner.emitCall(c, operands[:len(args)])
		inner.KeepAlive(irgen.Flatten(nil, operands[len(args):len(args)+len(kept)]))
	})
}

// newThunk returns the funcval of a wrapper for the call e. It holds the operands, and body is given its copies.
func (f *function) newThunk(e *ast.CallExpr, kind string, operands []value, body func(inner *function, operands []value)) *ir.Value {
	inner, _ := f.startClosure(f.closureName(kind), f.p.thunkType(), e.Lparen)
	inner.F.Wrapper = true
	inner.F.Deferred = kind == deferWrapper
	copies := make([]value, len(operands))
	for i, x := range operands {
		copies[i] = inner.takeOperand(x)
	}
	body(inner, copies)
	inner.Return(nil)
	return f.finishClosure(inner, "the call's operands")
}

// takeOperand makes x, a value of the parent's, available in the thunk f. A constant
// is made anew there, since a thunk that captures nothing needs no allocation.
func (f *function) takeOperand(x value) value {
	varies := func(part *ir.Value) bool { return part.Op != ir.OpConst && part.Op != ir.OpAddr }
	if x.Addr != nil || slices.ContainsFunc(x.Parts, varies) {
		return f.captureValue(x)
	}
	parts := make([]*ir.Value, len(x.Parts))
	for i, part := range x.Parts {
		parts[i] = f.F.Floating(part.Op, part.Type, part.Sym, part.Index, part.Aux)
	}
	return f.ValueOf(x.Type, parts...)
}
