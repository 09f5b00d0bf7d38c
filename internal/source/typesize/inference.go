package typesize

import (
	"go/ast"
	"go/token"
	"go/types"
)

// A type can also double without ever being written, by inference:
//
//	func twice[T any](x T) struct{ a, b T }          x1 := twice(x0)
//	                                                 x2 := twice(x1)
//
// So the type of each value gets an estimate too, which is carried through
// variables, and multiplied by calls of generic functions.

// An estimator estimates the parts in the types of a package's values. It visits each
// declaration once; a package-level variable is visited when it is first mentioned.
type estimator struct {
	spelled *measurer
	earlier func(name string) types.Object

	generics map[string]*ast.FuncDecl
	globals  map[string]*global
	imported map[string]*types.Package // by local name, from all files
	locals   map[string]float64        // the parts of the latest variable of each name

	declScalings map[*ast.FuncDecl]scaling
	funcScalings map[*types.Func]scaling

	walkRoot  ast.Node   // where the latest ast.Walk began
	violation *Violation // the first
}

// A global is a package-level variable.
type global struct {
	value ast.Expr // nil once it has been visited
	parts float64
}

// checkInference returns the first call whose result has too large a type, or nil.
func checkInference(pkg Package, spelled *measurer) *Violation {
	e := &estimator{
		spelled:      spelled,
		earlier:      pkg.Earlier,
		generics:     make(map[string]*ast.FuncDecl),
		globals:      make(map[string]*global),
		imported:     make(map[string]*types.Package),
		locals:       make(map[string]float64),
		declScalings: make(map[*ast.FuncDecl]scaling),
		funcScalings: make(map[*types.Func]scaling),
	}
	var roots []ast.Node
	for _, file := range pkg.Files {
		for _, spec := range file.Syntax.Imports {
			e.addImport(spec, pkg.Imported(spec))
		}
		for _, decl := range file.Syntax.Decls {
			roots = e.declare(decl, roots)
		}
	}
	for _, root := range roots {
		clear(e.locals)
		e.estimate(root)
	}
	return e.violation
}

func (e *estimator) addImport(spec *ast.ImportSpec, pkg *types.Package) {
	if pkg == nil {
		return
	}
	name := pkg.Name()
	if spec.Name != nil {
		name = spec.Name.Name
	}
	e.imported[name] = pkg
}

// declare notes a package-level declaration, and appends to roots the code that it has.
func (e *estimator) declare(decl ast.Decl, roots []ast.Node) []ast.Node {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		if decl.Recv == nil && decl.Type.TypeParams != nil {
			e.generics[decl.Name.Name] = decl
		}
		if decl.Body != nil {
			roots = append(roots, decl.Body)
		}
	case *ast.GenDecl:
		if decl.Tok == token.VAR {
			for _, spec := range decl.Specs {
				roots = e.declareVars(spec.(*ast.ValueSpec), roots)
			}
		}
	}
	return roots
}

func (e *estimator) declareVars(spec *ast.ValueSpec, roots []ast.Node) []ast.Node {
	if spec.Values == nil {
		return roots
	}
	for i, name := range spec.Names {
		value := spec.Values[min(i, len(spec.Values)-1)] // one call may supply them all
		if name.Name == "_" {
			roots = append(roots, value)
			continue
		}
		// Going through the name keeps the value from being visited twice.
		e.globals[name.Name] = &global{value: value}
		roots = append(roots, name)
	}
	return roots
}

// estimate visits all the values in n. If n is a value itself, it returns the parts of its type.
func (e *estimator) estimate(n ast.Node) float64 {
	switch n := n.(type) {
	case *ast.Ident:
		return e.variable(n.Name)
	case *ast.CallExpr:
		return e.call(n)
	case *ast.ParenExpr:
		return e.estimate(n.X)
	case *ast.StarExpr:
		return e.estimate(n.X)
	case *ast.UnaryExpr:
		return e.estimate(n.X)
	case *ast.AssignStmt:
		if n.Tok == token.DEFINE {
			defineLocals(e, n.Lhs, n.Rhs)
			return 1
		}
	case *ast.ValueSpec:
		if n.Type == nil {
			defineLocals(e, n.Names, n.Values)
			return 1
		}
	}
	// Any other value either has its type written out, which has been measured, or is a
	// piece of another value. Counting it as one part means that no program is refused wrongly.
	e.walkRoot = n
	ast.Walk(e, n)
	return 1
}

// Visit implements ast.Visitor. It hands the calls and definitions below walkRoot back to estimate.
func (e *estimator) Visit(n ast.Node) ast.Visitor {
	switch n.(type) {
	case *ast.CallExpr, *ast.AssignStmt, *ast.ValueSpec:
		if n != e.walkRoot {
			e.estimate(n)
			return nil
		}
	}
	return e
}

// defineLocals gives each name the estimate of its value.
func defineLocals[E ast.Expr](e *estimator, names []E, values []ast.Expr) {
	if len(values) == 0 {
		return
	}
	parts := make([]float64, 0, 4) // small enough to stay on the stack
	for _, value := range values {
		parts = append(parts, e.estimate(value))
	}
	for i, name := range names {
		if name, ok := ast.Expr(name).(*ast.Ident); ok {
			e.locals[name.Name] = parts[min(i, len(parts)-1)]
		}
	}
}

// variable returns the parts in the type of the named variable.
func (e *estimator) variable(name string) float64 {
	if parts, ok := e.locals[name]; ok {
		return parts
	}
	if g := e.globals[name]; g != nil {
		return e.global(g)
	}
	if v, ok := e.earlier(name).(*types.Var); ok {
		return sizeOf(v.Type(), nil).total()
	}
	return 1
}

func (e *estimator) global(g *global) float64 {
	value := g.value
	if value == nil {
		return g.parts
	}
	g.value = nil // first, so that a cycle ends

	// The initialiser cannot see the locals of the function that mentions g.
	outer := e.locals
	e.locals = make(map[string]float64)
	g.parts = e.estimate(value)
	e.locals = outer
	return g.parts
}

// call returns the parts in the type of a call's result.
func (e *estimator) call(call *ast.CallExpr) float64 {
	e.estimate(call.Fun)
	factors := e.scalingOf(call.Fun)
	parts := 1.0
	for i, arg := range call.Args {
		argParts := e.estimate(arg)
		if i < len(factors) {
			parts += factors[i] * argParts
		}
	}
	if parts > maxTypeParts && e.violation == nil {
		e.violation = violationf(call, "inferred type expands too much: the limit is %d parts", maxTypeParts)
	}
	return parts
}

// scalingOf returns nil unless fun names a generic function.
func (e *estimator) scalingOf(fun ast.Expr) scaling {
	var obj types.Object
	switch fun := ast.Unparen(fun).(type) {
	case *ast.Ident:
		if decl := e.generics[fun.Name]; decl != nil {
			if e.declScalings[decl] == nil {
				e.declScalings[decl] = declScaling(decl, e.spelled)
			}
			return e.declScalings[decl]
		}
		obj = e.earlier(fun.Name)
	case *ast.SelectorExpr:
		if x, ok := fun.X.(*ast.Ident); ok && e.imported[x.Name] != nil {
			obj = e.imported[x.Name].Scope().Lookup(fun.Sel.Name)
		}
	}
	fn, ok := obj.(*types.Func)
	if !ok || fn.Signature().TypeParams() == nil {
		return nil
	}
	if e.funcScalings[fn] == nil {
		e.funcScalings[fn] = signatureScaling(fn.Signature())
	}
	return e.funcScalings[fn]
}
