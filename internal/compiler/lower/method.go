package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object/abi"
)

// A call x.m(args) is lowered in two steps. Before the arguments, selectMethod
// finds the receiver: it follows embedded fields, and takes or follows a pointer.
// After them, bindMethod finds the code, which for an interface is in its itab.

// A selectedMethod is a method with its receiver.
type selectedMethod struct {
	method   *concrete.Method
	recv     value            // of the method's own receiver type, or an interface
	typ      *concrete.Type   // without the receiver
	typeArgs []*concrete.Type // of a generic method

	// If wrapper is set, recv is something that embeds or points to the
	// receiver, and the wrapper is called with it in place of the method.
	wrapper *ir.Symbol
}

// findMethod returns the method that sel selects from a t.
func findMethod(t *concrete.Type, sel *types.Selection) *concrete.Method {
	obj := sel.Obj().(*types.Func)
	path := sel.Index()[:len(sel.Index())-1] // the last index is the method's
	owner := t
	for _, i := range path {
		if owner.Kind == reflect.Pointer {
			owner = owner.Elem()
		}
		owner = owner.Fields()[i].Type
	}

	var m concrete.Method
	recv := obj.Signature().Recv()
	if recv != nil && !types.IsInterface(recv.Type()) {
		if owner.Kind == reflect.Pointer && owner.Object() == nil {
			owner = owner.Elem()
		}
		m = *owner.Declared(obj.Origin())
	} else {
		// Obj belongs to an interface or a constraint, and owner may be a type argument.
		m = *owner.Methods()[owner.MethodIndex(obj)]
		if owner.IsInterface() {
			m.Owner = owner
		}
	}
	// A type argument may have the method by promotion, with a path of its own.
	m.Path = slices.Concat(path, m.Path)
	return &m
}

// selectMethod makes the second pass over x.m, whose type is typ.
func (f *function) selectMethod(e *ast.SelectorExpr, typ *concrete.Type, typeArgs []*concrete.Type) *selectedMethod {
	x := f.place(e.X)
	f.at(e.Sel.Pos())
	m := findMethod(x.Type, f.info.Selections[e])
	s := &selectedMethod{method: m, typ: typ, typeArgs: typeArgs}

	isOwnMethod := x.Type == m.Receiver() && len(m.Path) == 0 && !x.Type.IsInterface()
	if isTypeParam(f.info.TypeOf(e.X)) && !isOwnMethod {
		// gc makes x.m into T.m(x), from a dictionary. So pointers and embedded fields are
		// followed only at the call, which shows in a method value or a deferred call.
		s.recv = f.LoadValue(x)
		s.wrapper = f.p.methodInstance(x.Type, m, typ, typeArgs)
	} else {
		s.recv = f.receiver(x, m)
	}
	return s
}

// receiver returns the receiver for m, starting from the operand in x.
func (f *function) receiver(x place, m *concrete.Method) value {
	x = f.FollowFields(x, m.Path)
	switch {
	case x.Type == m.Receiver():
		return f.LoadValue(x)
	case m.Pointer: // x.m means (&x).m
		return f.ValueOf(m.Receiver(), f.Address(x))
	}
	return f.LoadValue(f.Deref(f.LoadValue(x))) // x.m means (*x).m
}

// bindMethod returns what to call for s, and the first argument.
func (f *function) bindMethod(s *selectedMethod) (callee, value) {
	m := s.method
	if s.wrapper != nil {
		c := directCallee(f.p.withReceiver(s.recv.Type, s.typ), s.wrapper)
		c.obj = m.Decl
		return c, s.recv
	}
	if m.Decl != nil {
		typeArgs := slices.Concat(m.Owner.Args(), s.typeArgs)
		return f.declaredCallee(m.Decl, s.recv.Type, f.p.withReceiver(s.recv.Type, s.typ), typeArgs), s.recv
	}
	// The code in an itab takes the interface's data word as its receiver.
	data := f.ValueOf(f.Basic(reflect.UnsafePointer), s.recv.Data())
	f.Emit(ir.OpNilCheck, ir.Void, s.recv.Tab())
	code := f.LoadFixed(ir.I64, s.recv.Tab(), abi.ItabFun+abi.PtrSize*int64(m.Owner.IndexOf(m)))
	code = f.p.policy.methodCode(f, s, code)
	return callee{op: ir.OpCallCode, typ: f.p.withReceiver(data.Type, s.typ), target: code, method: m}, data
}

// returnMethodCall calls s with the given arguments, and returns from f with its results.
func (f *function) returnMethodCall(s *selectedMethod, args []value) {
	c, recv := f.bindMethod(s)
	f.Return(f.emitCall(c, append([]value{recv}, args...)))
}

// methodValue returns x.m, a closure that holds a copy of the receiver:
//
//	recv := x
//	func(args) { return recv.m(args) }
func (f *function) methodValue(e *ast.SelectorExpr, typ *concrete.Type, typeArgs []*concrete.Type) value {
	s := f.selectMethod(e, typ, typeArgs)
	recvType := s.recv.Type
	if recvType.IsInterface() {
		f.Emit(ir.OpNilCheck, ir.Void, s.recv.Tab())
	}
	name := methodName(recvType, s.method.Name) + typeArgsName(typeArgs) + "-fm"
	inner, params := f.startClosure(name, typ, token.NoPos)
	inner.F.Wrapper = true
	s.recv = inner.captureValue(s.recv)
	inner.returnMethodCall(s, params)

	// All the values of one method have the same code, so only the first body is kept.
	key := newWrapperKey(recvType, s.method, typeArgs, "-fm")
	if first := f.p.wrappers[key]; first != nil {
		inner.F.Sym = first
		inner.duplicate = true
	} else {
		f.p.wrappers[key] = inner.F.Sym
		f.p.identifyWrapper(inner.F.Sym, key, typeArgs)
	}
	return f.ValueOf(typ, f.finishClosure(inner, MethodValue))
}

// A wrapperKey identifies a function that the compiler writes to call a method.
type wrapperKey struct {
	recv     *concrete.Type
	name     string
	pkg      *types.Package // if the name is not exported
	typeArgs string         // the method's own, from concrete.Key
	variant  string         // what kind of wrapper it is
}

func newWrapperKey(recv *concrete.Type, m *concrete.Method, typeArgs []*concrete.Type, variant string) wrapperKey {
	return wrapperKey{recv: recv, name: m.Name, pkg: m.Pkg, typeArgs: concrete.Key(typeArgs), variant: variant}
}

// methodWrapper returns the wrapper for key. If it is new, it gets the given name, type and body.
func (p *Program) methodWrapper(key wrapperKey, typeArgs []*concrete.Type, name string, typ *concrete.Type, body func(f *function, params []value)) *ir.Symbol {
	if sym := p.wrappers[key]; sym != nil {
		return sym
	}
	sym := p.define(name, func(sym *ir.Symbol) *ir.Func {
		s := p.newScope(nil, nil)
		s.outlivesInstance = !key.recv.IsLoaded() // such a type has one descriptor in the process
		f, params := s.newFunction(sym, typ, token.NoPos)
		f.F.Wrapper = true
		body(f, params)
		return f.finish()
	})
	p.wrappers[key] = sym
	p.identifyWrapper(sym, key, typeArgs)
	return sym
}

// method returns the function that takes a t and calls m, a member of t's method set.
func (p *Program) method(t *concrete.Type, m *concrete.Method) *ir.Symbol {
	return p.methodInstance(t, m, m.Type(), nil)
}

// methodInstance is method for one that may be generic. Typ is the instance's type, without a receiver.
// The result is the method itself if t is its receiver, and otherwise a wrapper.
func (p *Program) methodInstance(t *concrete.Type, m *concrete.Method, typ *concrete.Type, typeArgs []*concrete.Type) *ir.Symbol {
	if m.Decl != nil && t == m.Receiver() {
		if p.declaration(m.Decl) != nil {
			return p.function(m.Decl, slices.Concat(m.Owner.Args(), typeArgs))
		}
		hosted := p.hostFunction(m.Decl, t, p.withReceiver(t, typ), false)
		if hosted.code != nil { // or else its stand-in is a closure, which takes a wrapper to call
			return hosted.code
		}
	}
	key := newWrapperKey(t, m, typeArgs, "")
	name := methodName(t, m.Name) + typeArgsName(typeArgs)
	return p.methodWrapper(key, typeArgs, name, p.withReceiver(t, typ), func(f *function, params []value) {
		if m.Decl != nil && !m.Pointer && t == m.Owner.Pointer() {
			// The runtime has a panic of its own for a value method that is called with a nil pointer.
			f.PanicIf(ir.Eq, params[0].Ptr(), f.Nil(), f.Helper(abi.PanicWrap))
		}
		f.F.Promotes = len(m.Path) > 0
		f.F.NoInline = len(m.Path) > maxWrapperPath // a body that may be inlined is kept for good

		s := &selectedMethod{method: m, typ: typ, typeArgs: typeArgs}
		operand := irgen.PlaceOf(params[0])
		reach := wrapperReach(t, m.Path)
		if reach < len(m.Path) {
			rest := *m
			rest.Path = m.Path[reach:]
			s.recv = f.LoadValue(f.FollowFields(operand, m.Path[:reach]))
			s.wrapper = p.methodInstance(s.recv.Type, &rest, typ, typeArgs)
		} else {
			s.recv = f.receiver(operand, m)
		}
		f.returnMethodCall(s, params[1:])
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

// interfaceEntry returns the function that an itab has for the method m of t.
// It takes the data word of an interface as its receiver.
func (p *Program) interfaceEntry(t *concrete.Type, m *concrete.Method) *ir.Symbol {
	if !t.IsDirect() { // the word is a *t
		return p.method(t.Pointer(), m)
	}
	if t.IsSplit() { // the word is a t
		return p.method(t, m)
	}
	// The word is a t, but the ABI does not pass that in a register.
	typ := p.withReceiver(p.Types.Basic(reflect.UnsafePointer), m.Type())
	return p.methodWrapper(newWrapperKey(t, m, nil, "-data"), nil, methodName(t, m.Name), typ, func(f *function, params []value) {
		operand := f.Unbox(t, params[0].Ptr())
		s := &selectedMethod{method: m, typ: m.Type(), recv: f.receiver(irgen.PlaceOf(operand), m)}
		f.returnMethodCall(s, params[1:])
	})
}
