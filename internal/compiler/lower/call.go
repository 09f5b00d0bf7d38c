package lower

import (
	"go/ast"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
)

// A callee is what a call transfers to.
type callee struct {
	typ       *concrete.Type // with the receiver as its first parameter
	op        ir.Op
	sym       *ir.Symbol // of a Call
	target    *ir.Value  // of a CallClosure or CallCode
	funcval   *root      // if the host has one
	obj       *types.Func
	intrinsic intrinsic
	method    *concrete.Method // of a CallCode
}

func (f *function) hostCallee(h *hostFunc, typ *concrete.Type) callee {
	if h.code != nil {
		return callee{typ: typ, op: ir.OpCall, sym: h.code, funcval: h.funcval, intrinsic: h.intrinsic}
	}
	return callee{typ: typ, op: ir.OpCallClosure, target: f.rootAddr(h.funcval)}
}

// declared returns a function, or a method with the given receiver.
func (f *function) declared(obj *types.Func, recv, typ *concrete.Type, args []*concrete.Type) callee {
	c := callee{typ: typ, op: ir.OpCall}
	if f.p.declaration(obj) != nil {
		c.sym = f.p.function(obj, args)
	} else {
		c = f.hostCallee(f.p.hostFunction(obj, recv, typ, f.shared), typ)
	}
	c.obj = obj
	return c
}

// invoke calls c with arguments of exactly its parameters' types.
func (f *function) invoke(c callee, args []value) []value {
	if c.intrinsic != nil {
		if results, ok := c.intrinsic(f, c, args); ok {
			return assemble(c.typ.Results(), results)
		}
	}
	sym, sig := f.p.convention(c)
	pieces := make([]*ir.Value, 0, 1+len(sig.In))
	if c.target != nil {
		pieces = append(pieces, c.target)
	}
	return assemble(c.typ.Results(), f.Call(c.op, sym, sig, flatten(pieces, args)...))
}

// named takes e apart if it names a function or a method, with or without type arguments.
func (s *scope) named(e ast.Expr) (name *ast.Ident, sel *ast.SelectorExpr) {
	switch e := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		if s.isInstantiation(e) {
			return s.named(e.X)
		}
	case *ast.IndexListExpr:
		return s.named(e.X)
	case *ast.SelectorExpr:
		if name, _ = s.named(e.Sel); name != nil && s.info.Selections[e] != nil {
			sel = e
		}
	case *ast.Ident:
		if _, ok := s.info.Uses[e].(*types.Func); ok {
			name = e
		}
	}
	return name, sel
}

// instance returns the function that name stands for, its type without the
// receiver, and its own type arguments.
func (f *function) instance(name *ast.Ident) (obj *types.Func, typ *concrete.Type, args []*concrete.Type) {
	obj = f.info.Uses[name].(*types.Func)
	if inst, ok := f.info.Instances[name]; ok {
		return obj.Origin(), f.typeFor(inst.Type), f.p.Types.OfList(inst.TypeArgs, f.env)
	}
	return obj.Origin(), f.typeFor(obj.Type()), nil
}

// funcValue returns a function, a method value or a method expression.
func (f *function) funcValue(e ast.Expr) value {
	name, sel := f.named(e)
	obj, typ, args := f.instance(name)
	if sel != nil && f.info.Selections[sel].Kind() == types.MethodVal {
		return f.methodValue(sel, typ, args)
	} else if sel != nil {
		recv := f.typeOf(sel.X)
		return f.of(f.p.withReceiver(recv, typ), f.F.Addr(ir.Ptr, f.p.Funcval(f.methodExpr(recv, sel, typ, args))))
	}
	return f.of(typ, f.funcvalOf(f.declared(obj, nil, typ, args)))
}

func (f *function) funcvalOf(c callee) *ir.Value {
	switch {
	case c.op == ir.OpCallClosure:
		return c.target
	case c.funcval != nil:
		return f.rootAddr(c.funcval)
	}
	return f.F.Addr(ir.Ptr, f.p.Funcval(c.sym))
}

// call makes both passes over a call, a conversion or the use of a built-in function.
func (f *function) call(e *ast.CallExpr) []value {
	switch fun := f.info.Types[e.Fun]; {
	case fun.IsType():
		return []value{f.conversion(e, f.typeFor(fun.Type))}
	case fun.IsBuiltin():
		return f.builtin(e)
	}
	if len(e.Args) > 0 {
		f.hoistDevirtualised(e.Fun)
	}
	c, args, kept := f.operands(e)
	var results []value
	if c.method != nil {
		results = f.invokeMethod(c, args)
	} else {
		results = f.invoke(c, args)
	}
	f.keepAlive(kept)
	return results
}

// operands evaluates all that a call needs. It also returns the pointers that
// are passed as integers and must outlast the call.
func (f *function) operands(e *ast.CallExpr) (c callee, args []value, kept []*ir.Value) {
	var m *selected
	var typ *concrete.Type
	var spread []value
	kept = f.hoistSystemCallPointers(e)
	f.hoist(e.Fun)
	if len(e.Args) > 0 && f.calleeGoesFirst(e.Fun) {
		c, m, typ = f.selectCallee(e.Fun)
		spread = f.hoistArguments(e)
	} else {
		spread = f.hoistArguments(e)
		c, m, typ = f.selectCallee(e.Fun)
	}

	params := typ.Params()
	fixed := len(params)
	if typ.IsVariadic() && !e.Ellipsis.IsValid() {
		fixed--
	}
	args = make([]value, 1, 2+max(len(e.Args), len(spread)))
	for i := range max(len(e.Args), len(spread)) {
		t := argumentType(typ, e, i)
		if spread != nil {
			args = append(args, f.convert(spread[i], t))
		} else {
			args = append(args, f.exprAs(e.Args[i], t))
		}
	}
	if f.at(e.Lparen); m != nil {
		c, args[0] = f.bindMethod(m)
	}
	kept = append(kept, f.disguisedPointers(c, args[1:])...)
	if fixed < len(params) {
		args = append(args[:1+fixed], f.sliceOf(params[fixed], args[1+fixed:], "... argument"))
	}
	if m == nil {
		args = args[1:]
	}
	if observe := f.p.Observer.Call; observe != nil {
		observe(Call{f.site(), c.obj, c.sym, c.op, c.typ})
	}
	return c, args, kept
}

// hoistArguments makes the first pass over the arguments of e. If they are the
// results of one call, it makes both and returns those.
func (f *function) hoistArguments(e *ast.CallExpr) (spread []value) {
	if f.isTuple(e.Args) {
		return f.tuple(e.Args[0])
	}
	if len(e.Args) == 1 {
		f.hoist(e.Args[0]) // nothing follows it, so its conversion can wait
		return nil
	}
	for i, arg := range e.Args {
		f.hoistAs(arg, argumentType(f.typeOf(e.Fun), e, i))
	}
	return nil
}

// selectCallee makes the second pass over what is called. That is either c or the
// method m, and typ is its type without a receiver.
func (f *function) selectCallee(fun ast.Expr) (c callee, m *selected, typ *concrete.Type) {
	name, sel := f.named(fun)
	if name == nil || sel != nil && f.info.Selections[sel].Kind() == types.MethodExpr {
		fn := f.expr(fun)
		return callee{typ: fn.t, op: ir.OpCallClosure, target: fn.ptr()}, nil, fn.t
	}
	obj, typ, typeArgs := f.instance(name)
	if sel == nil {
		return f.declared(obj, nil, typ, typeArgs), nil, typ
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

// The kinds of wrapper, as gc names them.
const deferWrapper, goWrapper = ".deferwrap", ".gowrap"

// postponed evaluates the operands of a go or defer statement's call, and returns
// a funcval that makes the call. It is a wrapper, which recover sees through.
func (f *function) postponed(e *ast.CallExpr, kind string) *ir.Value {
	var operands []value
	var finish func(inner *function, operands []value)
	thunk := f.p.Types.Func(nil, nil, false)
	pointer := f.basic(reflect.UnsafePointer)
	// A stop gives deferred code time to finish, and knows it by its wrapper's frame.
	framed := false
	if f.info.Types[e.Fun].IsBuiltin() {
		operands = f.builtinOperands(e)
		finish = func(inner *function, operands []value) { inner.applyBuiltin(e, operands) }
	} else {
		c, args, kept := f.operands(e)
		framed = f.p.guards != nil && kind == deferWrapper && (c.op != ir.OpCall || c.sym.Flags&ir.Loaded != 0)
		if c.typ.Under() == thunk && c.op != ir.OpCallCode && !framed {
			return f.funcvalOf(c)
		}
		operands = args
		for _, p := range kept {
			operands = append(operands, f.of(pointer, p))
		}
		if c.op == ir.OpCallClosure {
			operands = append(operands, f.of(pointer, c.target))
		} else if c.op == ir.OpCallCode {
			operands = append(operands, f.integer(c.target))
		}
		finish = func(inner *function, operands []value) {
			if c.target != nil {
				c.target = operands[len(operands)-1].scalar()
			}
			inner.invoke(c, operands[:len(args)])
			inner.keepAlive(flatten(nil, operands[len(args):][:len(kept)]))
		}
	}
	inner, _ := f.nested(f.closureName(kind), thunk, e.Lparen)
	inner.F.Wrapper, inner.F.NoInline = true, framed
	copies := make([]value, len(operands))
	for i, x := range operands {
		copies[i] = inner.captureValue(x)
	}
	finish(inner, copies)
	inner.ret(nil)
	return f.closure(inner, "the call's operands")
}
