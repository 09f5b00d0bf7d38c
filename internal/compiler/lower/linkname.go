package lower

import (
	"cmp"
	"errors"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/source/load"
)

// To gc's linker, each function and variable has one name: its package's prefix
// and its own, unless a go:linkname line gives it another. Declarations with the
// same name are the same thing, whether or not their packages import each other.
//
//	package a                       package b
//
//	//go:linkname pull b.f          func f() {...}
//	func pull()
//
//	//go:linkname push b.g          //go:linkname g
//	func push() {...}               func g()
//
// A name that no loaded package defines is looked for in the host.

// linkerNames finds loaded declarations by their linker names. It is as small as
// the program's use of go:linkname.
type linkerNames struct {
	packages map[string]*load.Package  // by prefix
	renamed  map[string][]types.Object // those with a go:linkname line, in order of position
}

// addNames makes the linker names of source known, and refuses any that has two bodies.
func (p *Program) addNames(source *load.Program) {
	if p.names.packages == nil {
		p.names.packages = make(map[string]*load.Package)
		p.names.renamed = make(map[string][]types.Object)
	}
	var added []types.Object
	for _, pkg := range source.Packages {
		p.names.packages[object.Prefix(pkg.Path)] = pkg
		for obj := range pkg.Linknames {
			added = append(added, obj)
		}
	}
	slices.SortFunc(added, func(a, b types.Object) int { return cmp.Compare(a.Pos(), b.Pos()) })
	renamed := make(map[string][]types.Object)
	for _, obj := range added {
		name := p.linkerName(obj)
		renamed[name] = append(renamed[name], obj)
		// In a session, these take the place of what earlier programs declared.
		p.names.renamed[name] = renamed[name]
	}
	for _, obj := range added {
		if p.hasBody(obj) {
			p.checkSoleBody(obj)
		}
	}
}

// checkSoleBody refuses a function that is pushed to the name of another.
func (p *Program) checkSoleBody(obj types.Object) {
	name := p.linkerName(obj)
	isRival := func(other types.Object) bool { return other != obj && p.hasBody(other) }
	duplicated := slices.ContainsFunc(p.declarations(name), isRival)
	// The host links more than a built program would, so its functions count only
	// in the packages that such a program is sure to have.
	prefix, _ := object.SplitSymbol(name)
	if prefix == "runtime" || slices.Contains(p.source.HostImports, prefix) {
		err := p.process.CheckLinked(object.LinkedFunc, name)
		duplicated = duplicated || !errors.Is(err, object.ErrUndefined)
	}
	if duplicated {
		p.errorf(obj.Pos(), "duplicated definition of symbol %s", name)
	}
}

// linkerName returns the name of a loaded function, method or package-level variable.
func (p *Program) linkerName(obj types.Object) string {
	if fn, ok := obj.(*types.Func); ok && fn.Signature().Recv() != nil {
		return methodName(p.Types.Of(fn.Signature().Recv().Type(), nil), fn.Name())
	}
	path := obj.Pkg().Path()
	name, linked := p.packages[obj.Pkg()].Linknames[obj]
	if linked && name != path+"."+obj.Name() {
		return name
	}
	return object.Prefix(path) + "." + obj.Name()
}

// declarations returns the loaded functions, methods and variables that have the
// given linker name. The one that is declared under it, if any, comes first.
func (p *Program) declarations(name string) []types.Object {
	list := p.names.renamed[name]
	prefix, local := object.SplitSymbol(name)
	pkg := p.names.packages[prefix]
	if pkg == nil {
		return list
	}
	obj := pkg.Types.Scope().Lookup(local)
	if t, m := p.methodNamed(name); m != nil && m.Decl != nil && m.Receiver() == t {
		obj = m.Decl
	}
	switch obj := obj.(type) {
	case *types.Func:
		if obj.Signature().TypeParams().Len() > 0 {
			return list // only its instances have names
		}
	case *types.Var:
	default:
		return list
	}
	if p.packages[obj.Pkg()] == nil || p.isImported(obj.Pkg()) || p.linkerName(obj) != name {
		return list
	}
	others := slices.DeleteFunc(slices.Clone(list), func(other types.Object) bool { return other == obj })
	return append([]types.Object{obj}, others...)
}

// methodNamed returns the loaded type and the method that a name of the form
// p.T.M or p.(*T).M stands for, or nil. The method may be a promoted one.
func (p *Program) methodNamed(name string) (*concrete.Type, *concrete.Method) {
	prefix, local := object.SplitSymbol(name)
	pkg := p.names.packages[prefix]
	recv, method, isMethod := strings.Cut(local, ".")
	if pkg == nil || !isMethod {
		return nil, nil
	}
	typeName, ok := pkg.Types.Scope().Lookup(strings.Trim(recv, "(*)")).(*types.TypeName)
	if !ok {
		return nil, nil
	}
	named, ok := typeName.Type().(*types.Named)
	if !ok || named.TypeParams().Len() > 0 {
		return nil, nil
	}
	t := p.Types.Of(named, nil)
	if strings.HasPrefix(recv, "(*") {
		t = t.Pointer()
	}
	for _, m := range t.Methods() {
		if m.Name == method {
			return t, m
		}
	}
	return nil, nil
}

func (p *Program) hasBody(obj types.Object) bool {
	fn, ok := obj.(*types.Func)
	if !ok || p.packages[fn.Pkg()] == nil {
		return false
	}
	decl, declared := p.packages[fn.Pkg()].Funcs[fn]
	return declared && !decl.Bodyless
}

// loadedFunc returns the function that loaded Go code defines under a linker
// name, and its type with the receiver as a parameter. It returns nil if there is none.
func (p *Program) loadedFunc(name string) (*ir.Symbol, *concrete.Type) {
	for _, obj := range p.declarations(name) {
		if p.hasBody(obj) {
			fn := obj.(*types.Func)
			return p.function(fn, nil), p.funcType(fn)
		}
	}
	// The compiler writes the rest of a method set: (*T).M for T.M, and promoted methods.
	if t, m := p.methodNamed(name); m != nil && (m.Decl == nil || m.Receiver() != t) {
		return p.method(t, m), p.withReceiver(t, m.Type())
	}
	return nil, nil
}

// funcType returns the type of a function that is not generic, with its receiver
// as the first parameter.
func (p *Program) funcType(fn *types.Func) *concrete.Type {
	typ := p.Types.Of(fn.Type(), nil)
	if recv := fn.Signature().Recv(); recv != nil {
		return p.withReceiver(p.Types.Of(recv.Type(), nil), typ)
	}
	return typ
}

// bodyless returns the function that a declaration without a body stands for.
func (p *Program) bodyless(obj *types.Func, pkg *load.Package) *ir.Symbol {
	name := p.linkerName(obj)
	typ := p.funcType(obj)
	if p.assembly.set.DefinesFunc(name) {
		return p.assemblyFunc(name, obj)
	}
	if target, targetType := p.loadedFunc(name); target != nil {
		if passAlike(typ.Signature(), targetType.Signature()) {
			return target
		}
		return p.opaque(target, typ)
	}
	if p.isShared(name) {
		return p.unit.External(object.Pulled, name)
	}
	err := p.process.CheckLinked(object.LinkedFunc, name)
	switch {
	case err == nil:
		sym := &ir.Symbol{Kind: object.LinkedFunc, Name: name}
		if pkg.Funcs[obj].Pragmas&load.NoEscape != 0 {
			sym.Leaks = noescapeLeaks(typ)
		}
		return sym
	case pkg.SkippedAssembly != "" && pkg.Linknames[obj] == "":
		p.errorf(obj.Pos(), "%s is implemented in %s", obj.Name(), pkg.SkippedAssembly)
	case !errors.Is(err, object.ErrUndefined):
		p.errorf(obj.Pos(), "%v", err)
	}
	return p.undefined(name, typ, obj.Pos(), err.Error())
}

// passAlike reports whether two signatures have the same pieces, so that what is
// known about a function of one holds for a call by the other.
func passAlike(a, b *ir.Signature) bool {
	alike := func(x, y ir.Piece) bool {
		return x.Type == y.Type && x.Width == y.Width && x.Block == y.Block && x.Reg == y.Reg
	}
	return slices.EqualFunc(a.In, b.In, alike) && slices.EqualFunc(a.Out, b.Out, alike)
}

// opaque returns a function of type typ that calls target, whose own type is
// another. It calls through a variable, so that no pass connects the two: a
// pointer may arrive as an integer, for example, and escape unseen.
func (p *Program) opaque(target *ir.Symbol, typ *concrete.Type) *ir.Symbol {
	word := ir.NewData(target.Name+"·entry", abi.PtrSize, 0)
	word.Data.Refs = []ir.Ref{{Sym: target}}
	p.want(target)
	return p.define(target.Name, func(sym *ir.Symbol) *ir.Func {
		f, params := p.newScope(nil, nil).newFunction(sym, typ, token.NoPos)
		f.F.Wrapper = true
		entry := f.Load(ir.I64, ir.Full, f.F.Addr(ir.I64, word), 0)
		f.Return(f.emitCall(callee{typ: typ, op: ir.OpCallCode, target: entry}, params))
		return f.finish()
	})
}

// noescapeLeaks returns what go:noescape lets us assume of a host function, or nil.
//
// Libraries put the directive on functions that do store one argument through
// another, such as mapiterinit, and rely on gc to have put it on the heap
// anyway. We keep more in frames than gc does. So we believe it only of a
// function with one pointer, and only of that pointer itself.
func noescapeLeaks(typ *concrete.Type) []ir.Leak {
	sig := typ.Signature()
	pointers := 0
	for _, piece := range sig.In {
		if piece.Type == ir.Ptr {
			pointers++
		}
	}
	if pointers > 1 {
		return nil
	}
	leak := ir.Leak{Heap: ir.Contents}
	leak.AddResults(ir.Itself, 0, len(sig.Out))
	return slices.Repeat([]ir.Leak{leak}, len(sig.In))
}

// undefined returns a function that stands in for one that nothing defines. That
// is an error only if the program reaches it, which is known once all is compiled.
func (p *Program) undefined(name string, typ *concrete.Type, pos token.Pos, message string) *ir.Symbol {
	sym := p.define(name, func(sym *ir.Symbol) *ir.Func {
		f, _ := p.newScope(nil, nil).newFunction(sym, typ, pos)
		f.F.NoInline = true
		text := f.StringConstant(f.Basic(reflect.String), message)
		f.CallNoReturn(abi.Panic, f.Convert(text, p.Types.Any()).Parts...)
		return f.finish()
	})
	if p.Undefined == nil {
		p.Undefined = make(map[*ir.Symbol]*load.Error)
	}
	p.Undefined[sym] = p.source.Errorf(pos, "%s", message)
	return sym
}

// linkedVar returns the variable that the loaded variable obj is another name
// for, or nil if it has storage of its own.
func (p *Program) linkedVar(obj *types.Var) *dataRef {
	name := p.linkerName(obj)
	if p.names.renamed[name] == nil {
		return nil
	}
	prefix, _ := object.SplitSymbol(name)
	if p.names.packages[prefix] == nil {
		err := p.process.CheckLinked(object.LinkedVar, name)
		if err == nil {
			return &dataRef{target: p.unit.External(object.LinkedVar, name)}
		}
		if !errors.Is(err, object.ErrUndefined) {
			p.errorf(obj.Pos(), "%v", err)
		}
	}
	var owner *types.Var
	for _, other := range append(slices.Clip(p.declarations(name)), obj) {
		v, ok := other.(*types.Var)
		if !ok {
			p.errorf(obj.Pos(), "go:linkname target %s is a function, not a variable", name)
		}
		if owner == nil || p.outranks(v, owner) {
			owner = v
		}
	}
	if owner == obj {
		return nil
	}
	return p.global(owner)
}

// hasStorage reports whether an initial value can be written down as the data of
// obj. If that is another variable's, the value must be assigned.
func (p *Program) hasStorage(obj *types.Var) bool { return p.linkedVar(obj) == nil }

// outranks reports whether a, and not b, gives the storage for the name that they
// share. As in gc's linker it is the larger, or else the one with an initial value.
func (p *Program) outranks(a, b *types.Var) bool {
	sizeA := p.Types.Of(a.Type(), nil).Size()
	sizeB := p.Types.Of(b.Type(), nil).Size()
	if sizeA != sizeB {
		return sizeA > sizeB
	}
	return p.hasInitialiser(a) && !p.hasInitialiser(b)
}

func (p *Program) hasInitialiser(v *types.Var) bool {
	sets := func(init *types.Initializer) bool { return slices.Contains(init.Lhs, v) }
	return slices.ContainsFunc(p.packages[v.Pkg()].Info.InitOrder, sets)
}
