package lower

import (
	"go/ast"
	"go/types"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/intrinsic"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
)

// A callee is what a call transfers to. There are three kinds:
//
//	ir.OpCall         a known function or method, by its symbol
//	ir.OpCallClosure  a function value, by its funcval
//	ir.OpCallCode     a method of an interface, by the address in the itab
type callee struct {
	op     ir.Op
	typ    *concrete.Type // with the receiver as its first parameter
	sym    *ir.Symbol     // of an OpCall; that of an OpCallClosure only gives it escape facts
	target *ir.Value      // of the other two

	obj     *types.Func        // its declaration, if the source names one
	method  *concrete.Method   // if it is a method of an interface
	funcval *dataRef           // if the host has one for it
	expand  intrinsic.Expander // if it is an intrinsic
	variant *ir.Symbol         // if it has one that leaves a result in the frame
	borrows bool               // it is known to keep nothing; see Borrowers and BorrowsBody in intrinsic.Entry

	holdsStackStill bool // it is a system call of the host's; see uintptr.go
}

func directCallee(typ *concrete.Type, sym *ir.Symbol) callee {
	return callee{op: ir.OpCall, typ: typ, sym: sym}
}

func closureCallee(typ *concrete.Type, funcval *ir.Value) callee {
	return callee{op: ir.OpCallClosure, typ: typ, target: funcval}
}

// declaredCallee returns a function, or a method with the given receiver, of loaded code or of the host.
func (f *function) declaredCallee(obj *types.Func, recv, typ *concrete.Type, typeArgs []*concrete.Type) callee {
	var c callee
	if f.p.declaration(obj) != nil {
		c = directCallee(typ, f.p.function(obj, typeArgs))
	} else {
		c = f.p.hostFunction(obj, recv, typ, f.outlivesInstance).callee(&f.Builder, typ)
	}
	c.obj = obj
	return c
}

// emitCall calls c with arguments of exactly its parameters' types, and returns the results.
func (f *function) emitCall(c callee, args []value) []value {
	if c.expand != nil {
		if pieces, ok := c.expand(&f.Builder, f.intrinsicCall(c, args)); ok {
			return irgen.Unflatten(c.typ.Results(), pieces)
		}
	}
	if c.variant != nil {
		return f.callWithRoom(c, args)
	}
	sym, sig := f.p.convention(c)
	pieces := make([]*ir.Value, 0, 1+len(sig.In))
	if c.target != nil {
		pieces = append(pieces, c.target)
	}
	pieces = irgen.Flatten(pieces, args)
	index := len(f.Block.Values) // that the call will have
	results := f.Call(c.op, sym, sig, pieces...)
	if c.borrows {
		f.Block.Values[index].Flags |= ir.Hidden
	}
	return irgen.Unflatten(c.typ.Results(), results)
}

// intrinsicCall returns a call of c as package intrinsic sees it.
func (f *function) intrinsicCall(c callee, args []value) intrinsic.Call {
	return intrinsic.Call{
		Args:    args,
		Results: c.typ.Results(),
		Emit:    func() []value { return f.emitCall(directCallee(c.typ, c.sym), args) },
		Funcval: func() *ir.Value { return f.funcvalOf(c) },
		Method:  f.hostMethodCall,
	}
}

// funcValue returns a function, a method value or a method expression.
func (f *function) funcValue(e ast.Expr) value {
	name, sel := f.funcName(e)
	obj, typ, typeArgs := f.resolveFunc(name)
	if sel == nil {
		return f.ValueOf(typ, f.funcvalOf(f.declaredCallee(obj, nil, typ, typeArgs)))
	}
	selection := f.info.Selections[sel]
	if selection.Kind() == types.MethodVal {
		return f.methodValue(sel, typ, typeArgs)
	}
	recv := f.typeOf(sel.X)
	fn := f.p.methodInstance(recv, findMethod(recv, selection), typ, typeArgs)
	return f.ValueOf(f.p.withReceiver(recv, typ), f.F.Addr(ir.Ptr, f.p.Funcval(fn)))
}

// funcvalOf returns c, which is no method of an interface, as a function value.
func (f *function) funcvalOf(c callee) *ir.Value {
	switch {
	case c.op == ir.OpCallClosure:
		return c.target
	case c.funcval != nil:
		return c.funcval.address(&f.Builder)
	}
	return f.F.Addr(ir.Ptr, f.p.Funcval(c.sym))
}

// callExpr makes both passes over a call, a conversion or the use of a built-in function.
func (f *function) callExpr(e *ast.CallExpr) []value {
	fun := f.info.Types[e.Fun]
	if fun.IsType() {
		return []value{f.conversion(e, f.typeFor(fun.Type))}
	}
	if fun.IsBuiltin() {
		return f.builtinCall(e)
	}
	if len(e.Args) > 0 {
		f.hoistDevirtualised(e.Fun)
	}
	c, args, kept := f.callOperands(e)
	f.pinPointers(c, args, kept)
	var results []value
	if c.method != nil {
		c.expand, c.borrows = f.knownMethod(e.Fun)
		results = f.callThroughItab(c, args)
	} else {
		results = f.emitCall(c, args)
	}
	f.KeepAlive(kept)
	return results
}

// callOperands makes both passes over all that a call needs. It also returns the
// pointers that are passed as integers, and must neither move nor die before the call ends; see uintptr.go.
func (f *function) callOperands(e *ast.CallExpr) (c callee, args []value, kept []*ir.Value) {
	kept = f.hoistSystemCallPointers(e)
	f.hoist(e.Fun)
	var (
		method *selectedMethod
		typ    *concrete.Type
		spread []value
	)
	if len(e.Args) > 0 && f.calleeGoesFirst(e.Fun) {
		c, method, typ = f.selectCallee(e.Fun)
		spread = f.hoistArguments(e)
	} else {
		spread = f.hoistArguments(e)
		c, method, typ = f.selectCallee(e.Fun)
	}

	// The list starts with room for a receiver, and has room at its end for a variadic slice.
	count := max(len(e.Args), len(spread))
	args = make([]value, 1, count+2)
	for i := range count {
		t := argumentType(typ, e, i)
		if spread != nil {
			args = append(args, f.Convert(spread[i], t))
		} else {
			args = append(args, f.exprAs(e.Args[i], t))
		}
	}

	// A nil interface panics only now, after the arguments have been evaluated.
	f.at(e.Lparen)
	if method != nil {
		c, args[0] = f.bindMethod(method)
	}
	kept = append(kept, f.disguisedPointers(c, args[1:])...)

	if typ.IsVariadic() && !e.Ellipsis.IsValid() {
		last := len(typ.Params()) - 1
		rest := f.SliceOf(typ.Params()[last], args[1+last:], "... argument")
		args = append(args[:1+last], rest)
	}
	if method == nil {
		args = args[1:]
	}
	f.p.observeCall(&f.Builder, c)
	return c, args, kept
}

// hoistArguments makes the first pass over the arguments of e. If they are the
// results of one call, it makes both and returns those.
func (f *function) hoistArguments(e *ast.CallExpr) (spread []value) {
	if f.isTuple(e.Args) {
		return f.tuple(e.Args[0])
	}
	for i, arg := range e.Args {
		lent := f.lendBytes(e.Fun, arg)
		switch {
		case lent:
		case len(e.Args) == 1:
			f.hoist(arg) // nothing follows it, so its conversion can wait
		default:
			f.hoistAs(arg, argumentType(f.typeOf(e.Fun), e, i))
		}
	}
	return nil
}

// selectCallee makes the second pass over what is called. That is either c or a
// method, and typ is its type without a receiver.
func (f *function) selectCallee(fun ast.Expr) (c callee, method *selectedMethod, typ *concrete.Type) {
	name, sel := f.funcName(fun)
	if name == nil || sel != nil && f.info.Selections[sel].Kind() == types.MethodExpr {
		fn := f.expr(fun)
		return closureCallee(fn.Type, fn.Ptr()), nil, fn.Type
	}
	obj, typ, typeArgs := f.resolveFunc(name)
	if sel == nil {
		return f.declaredCallee(obj, nil, typ, typeArgs), nil, typ
	}
	return callee{}, f.selectMethod(sel, typ, typeArgs), typ
}

// argumentType returns the type that argument i of a call of a function of type typ is converted to.
func argumentType(typ *concrete.Type, e *ast.CallExpr, i int) *concrete.Type {
	last := len(typ.Params()) - 1
	if i >= last && typ.IsVariadic() && !e.Ellipsis.IsValid() {
		return typ.Params()[last].Elem()
	}
	return typ.Params()[i]
}
