package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// A selected is a method with its receiver.
type selected struct {
	method *concrete.Method
	recv   value            // of the method's own receiver type, or an interface
	typ    *concrete.Type   // without the receiver
	args   []*concrete.Type // of a generic method

	// If this is set, recv is something that embeds or points to the receiver, and this takes it.
	wrapper *ir.Symbol
}

// findMethod returns the method that sel selects from a t.
func (f *function) findMethod(t *concrete.Type, sel *types.Selection) *concrete.Method {
	obj := sel.Obj().(*types.Func)
	path := sel.Index()[:len(sel.Index())-1]
	owner := t
	for _, i := range path {
		if owner.Kind == reflect.Pointer {
			owner = owner.Elem()
		}
		owner = owner.Fields()[i].Type
	}
	var m concrete.Method
	if recv := obj.Signature().Recv(); recv != nil && !types.IsInterface(recv.Type()) {
		if owner.Kind == reflect.Pointer && owner.Object() == nil {
			owner = owner.Elem()
		}
		m = *owner.Declared(obj.Origin())
	} else if m = *owner.Methods()[owner.MethodIndex(obj)]; owner.IsInterface() {
		m.Owner = owner
	}
	// If t stands for a type parameter, the method may be a promoted one.
	m.Path = slices.Concat(path, m.Path)
	return &m
}

func (f *function) selectMethod(e *ast.SelectorExpr, typ *concrete.Type, args []*concrete.Type) *selected {
	x := f.place(e.X)
	f.at(e.Sel.Pos())
	m := f.findMethod(x.t, f.info.Selections[e])
	s := &selected{method: m, typ: typ, args: args}
	if isTypeParam(f.info.TypeOf(e.X)) && (x.t != m.Receiver() || len(m.Path) > 0 || x.t.IsInterface()) {
		// gc makes x.m into T.m(x), from a dictionary. So pointers and embedded fields are
		// followed only at the call, which shows in a method value or a deferred call.
		s.recv, s.wrapper = f.load(x), f.p.methodInstance(x.t, m, typ, args)
	} else {
		s.recv = f.receiver(x, m)
	}
	return s
}

func isTypeParam(t types.Type) bool {
	_, ok := types.Unalias(t).(*types.TypeParam)
	return ok
}

// receiver returns the receiver for m, starting from the operand in x.
func (f *function) receiver(x place, m *concrete.Method) value {
	switch x = f.follow(x, m.Path); {
	case x.t == m.Receiver():
		return f.load(x)
	case m.Pointer:
		return f.of(m.Receiver(), f.address(x))
	}
	return f.load(f.deref(f.load(x)))
}

// bindMethod returns what to call for s, and the first argument.
func (f *function) bindMethod(s *selected) (callee, value) {
	m := s.method
	if s.wrapper != nil {
		return callee{typ: f.p.withReceiver(s.recv.t, s.typ), op: ir.OpCall, sym: s.wrapper, obj: m.Decl}, s.recv
	}
	if m.Decl != nil {
		args := slices.Concat(m.Owner.Args(), s.args)
		return f.declared(m.Decl, s.recv.t, f.p.withReceiver(s.recv.t, s.typ), args), s.recv
	}
	data := f.of(f.basic(reflect.UnsafePointer), s.recv.data())
	f.Emit(ir.OpNilCheck, ir.Void, s.recv.tab())
	code := f.loadFixed(ir.I64, s.recv.tab(), abi.ItabFun+abi.PtrSize*int64(m.Owner.IndexOf(m)))
	if f.p.guards != nil && f.p.guards.Diverts(m.Name) {
		code = f.divert(code)
	}
	return callee{typ: f.p.withReceiver(data.t, s.typ), op: ir.OpCallCode, target: code, method: m}, data
}

// forward calls s with the given arguments and returns its results.
func (f *function) forward(s *selected, args []value) {
	c, recv := f.bindMethod(s)
	f.ret(f.invoke(c, append([]value{recv}, args...)))
}

// methodValue returns x.m, a closure that holds a copy of the receiver.
func (f *function) methodValue(e *ast.SelectorExpr, typ *concrete.Type, args []*concrete.Type) value {
	s := f.selectMethod(e, typ, args)
	if s.recv.t.IsInterface() {
		f.Emit(ir.OpNilCheck, ir.Void, s.recv.tab())
	}
	// All the values of one method have the same code.
	key := wrapperKey{s.recv.t, s.method.Name, s.method.Pkg, concrete.Key(args) + "-fm"}
	inner, params := f.nested(methodName(s.recv.t, s.method.Name)+typeArgsName(args)+"-fm", typ, token.NoPos)
	inner.F.Wrapper = true
	s.recv = inner.captureValue(s.recv)
	inner.forward(s, params)
	if known := f.p.wrappers[key]; known != nil {
		inner.F.Sym, inner.duplicate = known, true
	}
	f.p.wrappers[key] = inner.F.Sym
	return f.of(typ, f.closure(inner, "method value"))
}

type wrapperKey struct {
	recv *concrete.Type
	name string
	pkg  *types.Package
	kind string
}

// wrapper returns a function of type typ that the compiler writes.
func (p *Program) wrapper(key wrapperKey, name string, typ *concrete.Type, body func(f *function, params []value)) *ir.Symbol {
	if p.wrappers[key] == nil {
		p.wrappers[key] = p.define(name, func(sym *ir.Symbol) *ir.Func {
			s := p.newScope(nil, nil)
			s.shared = !key.recv.IsLoaded()
			f, params := s.newFunction(sym, typ, token.NoPos)
			f.F.Wrapper = true
			body(f, params)
			return f.finish()
		})
	}
	return p.wrappers[key]
}

// methodExpr returns the function that T.m stands for.
func (f *function) methodExpr(t *concrete.Type, e *ast.SelectorExpr, typ *concrete.Type, args []*concrete.Type) *ir.Symbol {
	return f.p.methodInstance(t, f.findMethod(t, f.info.Selections[e]), typ, args)
}

// method returns the function that takes a t and calls m, a member of t's method set.
func (p *Program) method(t *concrete.Type, m *concrete.Method) *ir.Symbol {
	return p.methodInstance(t, m, m.Type(), nil)
}

func (p *Program) methodInstance(t *concrete.Type, m *concrete.Method, typ *concrete.Type, args []*concrete.Type) *ir.Symbol {
	if m.Decl != nil && t == m.Receiver() {
		if p.declaration(m.Decl) != nil {
			return p.function(m.Decl, slices.Concat(m.Owner.Args(), args))
		} else if h := p.hostFunction(m.Decl, t, p.withReceiver(t, typ), false); h.code != nil {
			return h.code
		}
	}
	key := wrapperKey{t, m.Name, m.Pkg, concrete.Key(args)}
	return p.wrapper(key, methodName(t, m.Name)+typeArgsName(args), p.withReceiver(t, typ), func(f *function, params []value) {
		if m.Decl != nil && !m.Pointer && t == m.Owner.Pointer() {
			f.PanicIf(ir.Eq, params[0].ptr(), f.Nil(), f.helper(abi.PanicWrap))
		}
		f.F.NoInline = len(m.Path) > maxWrapperPath // a body that may be inlined is kept for good
		s := &selected{method: m, typ: typ, args: args}
		if n := wrapperReach(t, m.Path); n < len(m.Path) {
			rest := *m
			rest.Path = m.Path[n:]
			s.recv = f.load(f.follow(placeOfValue(params[0]), m.Path[:n]))
			s.wrapper = p.methodInstance(s.recv.t, &rest, typ, args)
		} else {
			s.recv = f.receiver(placeOfValue(params[0]), m)
		}
		f.forward(s, params[1:])
	})
}

// maxWrapperPath is how many embedded pointers a wrapper follows by itself. In a chain of n
// types with a method each, the tables have n² entries. If each followed the whole of
// its path, their code would be of size n³.
const maxWrapperPath = 4

// wrapperReach returns how many fields of a path from t one wrapper follows. If that is not
// all, the last is a pointer, and the wrapper for that type takes over.
func wrapperReach(t *concrete.Type, path []int) int {
	pointers := 0
	for n, i := range path {
		if t.Kind == reflect.Pointer {
			t = t.Elem()
		}
		t = t.Fields()[i].Type
		if t.Kind == reflect.Pointer {
			pointers++
		}
		if pointers == maxWrapperPath {
			return n + 1
		}
	}
	return len(path)
}

// interfaceEntry returns the function that takes the data word of an interface
// that holds a t, and calls m.
func (p *Program) interfaceEntry(t *concrete.Type, m *concrete.Method) *ir.Symbol {
	if !t.IsDirect() {
		return p.method(t.Pointer(), m)
	} else if t.IsSplit() {
		return p.method(t, m)
	}
	typ := p.withReceiver(p.Types.Basic(reflect.UnsafePointer), m.Type())
	return p.wrapper(wrapperKey{t, m.Name, m.Pkg, "-data"}, methodName(t, m.Name), typ, func(f *function, params []value) {
		recv := f.receiver(placeOfValue(f.unbox(t, params[0].ptr())), m)
		f.forward(&selected{method: m, recv: recv, typ: m.Type()}, params[1:])
	})
}
