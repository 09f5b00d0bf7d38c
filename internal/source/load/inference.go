package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// A type can also double without ever being written, by inference:
//
//	func twice[T any](x T) struct{ a, b T }          x1 := twice(x0)
//	                                                 x2 := twice(x1)
//
// So the type of each value gets an estimate too, which is carried through
// variables, and multiplied by calls of generic functions.

// A scaling says how the results of a function grow with its arguments: by at most
// scaling[i] parts for each part of the i'th. It is nil if they do not.
type scaling []float64

// newScaling takes the sizes of a generic function's parameters and results.
func newScaling(params, results []size) scaling {
	s := make(scaling, len(params))
	for _, result := range results {
		for t := 1; t < len(result); t++ {
			// Any one parameter that mentions a type parameter is a bound on it.
			if i := slices.IndexFunc(params, func(p size) bool { return p[t] > 0 }); i >= 0 {
				s[i] = max(s[i], result[t]/params[i][t])
			}
		}
	}
	return s
}

// An estimator estimates the parts in the types of a unit's values. It visits each
// declaration once, those of the package when they are first mentioned.
type estimator struct {
	checker
	spelled *measurer
	earlier func(name string) types.Object // see Incremental.Check

	funcs    map[string]*ast.FuncDecl // the generic ones
	globals  map[string]*global
	imported map[string]*types.Package // by name, in all files
	scalings map[any]scaling           // by *ast.FuncDecl or *types.Func
	within   ast.Node                  // at which the latest walk began
	locals   map[string]float64        // the latest variable of each name
}

type global struct {
	value ast.Expr // nil once it has been visited
	parts float64
}

// checkInference reports a call whose result has too large a type.
func (c checker) checkInference(spelled *measurer, earlier func(string) types.Object) {
	e := &estimator{
		checker: c, spelled: spelled, earlier: earlier,
		funcs: make(map[string]*ast.FuncDecl), globals: make(map[string]*global),
		imported: make(map[string]*types.Package), scalings: make(map[any]scaling),
	}
	var roots []ast.Node
	for _, file := range c.Files {
		for _, spec := range file.Imports {
			e.addImport(spec)
		}
		for _, decl := range file.Decls {
			roots = append(roots, e.declare(decl)...)
		}
	}
	e.locals = make(map[string]float64)
	for _, root := range roots {
		clear(e.locals)
		e.visit(root)
	}
}

func (e *estimator) addImport(spec *ast.ImportSpec) {
	pkg := e.host[importPath(spec)]
	if u := e.units[importPath(spec)]; pkg == nil && u != nil {
		pkg = u.Types
	}
	switch {
	case pkg == nil:
	case spec.Name != nil:
		e.imported[spec.Name.Name] = pkg
	default:
		e.imported[pkg.Name()] = pkg
	}
}

// declare notes a declaration of the package, and returns what to visit for it.
func (e *estimator) declare(decl ast.Decl) (roots []ast.Node) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv == nil && decl.Type.TypeParams != nil {
			e.funcs[decl.Name.Name] = decl
		}
		if decl.Body != nil {
			roots = append(roots, decl.Body)
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			if spec, ok := spec.(*ast.ValueSpec); ok && decl.Tok == token.VAR && spec.Values != nil {
				for i, name := range spec.Names {
					if value := spec.Values[min(i, len(spec.Values)-1)]; name.Name == "_" {
						roots = append(roots, value)
					} else {
						e.globals[name.Name], roots = &global{value: value}, append(roots, name)
					}
				}
			}
		}
	}
	return roots
}

// visit estimates all the values in n, and returns the parts of n if that is one.
func (e *estimator) visit(n ast.Node) float64 {
	switch n := n.(type) {
	case *ast.Ident:
		return e.variable(n.Name)
	case *ast.CallExpr:
		return e.call(n)
	case *ast.ParenExpr:
		return e.visit(n.X)
	case *ast.StarExpr:
		return e.visit(n.X)
	case *ast.UnaryExpr:
		return e.visit(n.X)
	case *ast.AssignStmt:
		if n.Tok == token.DEFINE {
			define(e, n.Lhs, n.Rhs)
			return 1
		}
	case *ast.ValueSpec:
		if n.Type == nil {
			define(e, n.Names, n.Values)
			return 1
		}
	}
	// Anything else spells its type, or takes one apart. To assume that little is
	// left of it is to refuse no program wrongly.
	e.within = n
	ast.Walk(e, n)
	return 1
}

// Visit implements ast.Visitor. It finds the values in a node that has none itself.
func (e *estimator) Visit(n ast.Node) ast.Visitor {
	switch n.(type) {
	case *ast.CallExpr, *ast.AssignStmt, *ast.ValueSpec:
		if n != e.within {
			e.visit(n)
			return nil
		}
	}
	return e
}

func define[E ast.Expr](e *estimator, names []E, values []ast.Expr) {
	parts := make([]float64, 0, 4)
	for _, value := range values {
		parts = append(parts, e.visit(value))
	}
	for i, name := range names {
		if name, ok := ast.Expr(name).(*ast.Ident); ok && len(parts) > 0 {
			e.locals[name.Name] = parts[min(i, len(parts)-1)]
		}
	}
}

func (e *estimator) variable(name string) float64 {
	if parts, ok := e.locals[name]; ok {
		return parts
	}
	if g := e.globals[name]; g != nil {
		if value, locals := g.value, e.locals; value != nil {
			g.value, e.locals = nil, make(map[string]float64)
			g.parts, e.locals = e.visit(value), locals
		}
		return g.parts
	}
	if v, ok := e.earlier(name).(*types.Var); ok {
		return sizeOf(v.Type(), nil).total()
	}
	return 1
}

func (e *estimator) call(call *ast.CallExpr) float64 {
	e.visit(call.Fun)
	parts, factors := 1.0, e.scalingOf(call.Fun)
	for i, arg := range call.Args {
		if n := e.visit(arg); i < len(factors) {
			parts += factors[i] * n
		}
	}
	if parts > maxTypeParts && e.unit.errs == nil {
		e.errorf(call, "inferred type expands too much: the limit is %d parts", maxTypeParts)
	}
	return parts
}

// scalingOf returns nil unless fun names a generic function.
func (e *estimator) scalingOf(fun ast.Expr) scaling {
	var obj types.Object
	switch fun := ast.Unparen(fun).(type) {
	case *ast.Ident:
		if decl := e.funcs[fun.Name]; decl != nil {
			return e.declared(decl)
		}
		obj = e.earlier(fun.Name)
	case *ast.SelectorExpr:
		if x, ok := fun.X.(*ast.Ident); ok && e.imported[x.Name] != nil {
			obj = e.imported[x.Name].Scope().Lookup(fun.Sel.Name)
		}
	}
	if fn, ok := obj.(*types.Func); ok && fn.Signature().TypeParams() != nil {
		return e.checked(fn)
	}
	return nil
}

// declared returns the scaling of a function that is yet to be checked.
func (e *estimator) declared(decl *ast.FuncDecl) scaling {
	if s, ok := e.scalings[decl]; ok {
		return s
	}
	typeParams := namesOf(decl.Type.TypeParams)
	sizes := func(list *ast.FieldList) (sizes []size) {
		if list == nil {
			return nil
		}
		for _, field := range list.List {
			s := make(size, 1+len(typeParams))
			e.spelled.add(s, 1, field.Type, typeParams)
			sizes = append(sizes, slices.Repeat([]size{s}, max(len(field.Names), 1))...)
		}
		return sizes
	}
	e.scalings[decl] = newScaling(sizes(decl.Type.Params), sizes(decl.Type.Results))
	return e.scalings[decl]
}

// checked returns the scaling of a function of another package.
func (e *estimator) checked(fn *types.Func) scaling {
	if s, ok := e.scalings[fn]; ok {
		return s
	}
	sig := fn.Signature()
	sizes := func(vars *types.Tuple) (sizes []size) {
		for v := range vars.Variables() {
			sizes = append(sizes, sizeOf(v.Type(), sig.TypeParams()))
		}
		return sizes
	}
	e.scalings[fn] = newScaling(sizes(sig.Params()), sizes(sig.Results()))
	return e.scalings[fn]
}

// sizeOf spells out a type that has been checked, and so is within the limits.
func sizeOf(t types.Type, params *types.TypeParamList) size {
	sum := make(size, 1+params.Len())
	var add func(types.Type)
	add = func(t types.Type) {
		sum[0]++
		switch t := types.Unalias(t).(type) {
		case *types.TypeParam:
			if t.Index() < params.Len() {
				sum[1+t.Index()]++
			}
		case *types.Named:
			for arg := range t.TypeArgs().Types() {
				add(arg)
			}
		case *types.Struct:
			for field := range t.Fields() {
				add(field.Type())
			}
		case *types.Tuple:
			for v := range t.Variables() {
				add(v.Type())
			}
		case *types.Signature:
			add(t.Params())
			add(t.Results())
		case *types.Map:
			add(t.Key())
			add(t.Elem())
		case interface{ Elem() types.Type }:
			add(t.Elem())
		}
	}
	add(t)
	return sum
}
