package debugger

// This file compiles what a user types. The text is checked in a scope that has the names of the place
// where a function has stopped, and becomes a function that is given the addresses of the variables.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/source/load"
)

// An expression is compiled code, which any instance of its program can link.
type expression struct {
	text      string
	extension engine.ExtensionID
	vars      []*types.Var // whose addresses it takes
	typed     types.TypeAndValue

	isBoolean bool
	isAddress bool // its code yields the address of the value, through which that can be set
}

// An expressionKey is all that an expression's code depends on. Editors ask for the same at each stop.
type expressionKey struct {
	fn    *function
	scope token.Pos
	text  string
}

// compile returns the code of an expression, or of statements, at s.
func (p *program) compile(s *site, text string) (*expression, error) {
	return p.compileAt(expressionKey{fn: s.fn, scope: s.Scope, text: text})
}

// compileGlobals returns the names of the variables in fn's package, and an expression for a []any of their addresses.
func (p *program) compileGlobals(fn *function) (names []string, _ *expression, _ error) {
	var addresses strings.Builder
	scope := fn.Package.Scope()
	for _, name := range scope.Names() {
		if _, isVar := scope.Lookup(name).(*types.Var); isVar {
			names = append(names, name)
			addresses.WriteString("&" + name + ",")
		}
	}
	e, err := p.compileAt(expressionKey{fn: fn, text: "[]interface{}{" + addresses.String() + "}"})
	return names, e, err
}

func (p *program) compileAt(key expressionKey) (_ *expression, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e := p.expressions[key]; e != nil {
		return e, nil
	}
	defer func() {
		if cause := recover(); cause != nil { // as go/types does over some nonsense
			err = fmt.Errorf("cannot compile %s: %v", key.text, cause)
		}
	}()
	e := &expression{text: key.text}
	checked, err := p.checkInput(key, e)
	if err != nil {
		return nil, withoutPosition(err)
	}
	e.vars = checked.Vars
	e.extension, err = p.debuggee.AddExpression(context.Background(), checked.Expression, checked.imports)
	p.addFuncs() // also after an error, as the session keeps what it has finished
	if err != nil {
		return nil, withoutPosition(err)
	}
	p.expressions[key] = e
	return e, nil
}

// checkInput describes the user's text in e, and returns the expression to compile for it.
func (p *program) checkInput(key expressionKey, e *expression) (*checkedExpression, error) {
	text := strings.TrimSpace(key.text)
	if _, err := parser.ParseExpr(text); err != nil {
		statements := "func() {" + text + "\n}()"
		if _, notStatements := parser.ParseExpr(statements); notStatements != nil || text == "" {
			return nil, err
		}
		text = statements
	}
	checked, err := p.check(key, text)
	if err != nil {
		return nil, err
	}
	e.typed = checked.Info.Types[checked.Syntax]
	basic, isBasic := e.typed.Type.Underlying().(*types.Basic)
	e.isBoolean = isBasic && basic.Info()&types.IsBoolean != 0

	switch {
	case e.typed.IsVoid():
		return checked, nil
	case !e.typed.IsValue():
		return nil, fmt.Errorf("%s is not an expression", text)
	case e.typed.Addressable():
		e.isAddress = true
		return p.check(key, "&"+text)
	case isUntyped(e.typed.Type) && needsUint64(e.typed.Value):
		return p.check(key, "uint64("+text+")")
	case isUntyped(e.typed.Type): // Only as it gets a type is a constant tested for overflow.
		_, err := p.check(key, "interface{}("+text+")")
		return checked, err
	}
	if sig, ok := e.typed.Type.(*types.Signature); ok && sig.TypeParams().Len() > 0 {
		return nil, fmt.Errorf("cannot use generic function %s without instantiation", text)
	}
	return checked, nil
}

func isUntyped(t types.Type) bool {
	basic, ok := t.(*types.Basic)
	return ok && basic.Info()&types.IsUntyped != 0
}

// needsUint64 reports whether c, which may be nil, is an integer that is too large for its default type.
func needsUint64(c constant.Value) bool {
	return c != nil && c.Kind() == constant.Int && constant.Compare(c, token.GTR, constant.MakeInt64(math.MaxInt64))
}

// A checkedExpression is ready for the compiler.
type checkedExpression struct {
	lower.Expression
	imports []string // the host's packages that it names
}

func (p *program) check(key expressionKey, text string) (*checkedExpression, error) {
	fset := p.debuggee.Source.Fset
	syntax, err := parser.ParseExprFrom(fset, "expression", text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	pkg := key.fn.Package
	scope := newScope(pkg, key.scope, syntax)
	imports, err := p.importInto(scope, pkg, syntax)
	if err != nil {
		return nil, err
	}
	info := &types.Info{
		Types:      make(map[ast.Expr]types.TypeAndValue),
		Defs:       make(map[*ast.Ident]types.Object),
		Uses:       make(map[*ast.Ident]types.Object),
		Implicits:  make(map[ast.Node]types.Object),
		Selections: make(map[*ast.SelectorExpr]*types.Selection),
		Instances:  make(map[*ast.Ident]types.Instance),
	}
	if err := types.CheckExpr(fset, pkg, syntax.Pos(), syntax, info); err != nil {
		return nil, err
	}

	e := lower.Expression{Syntax: syntax, Info: info, In: key.fn.DebugFunc}
	for _, obj := range info.Uses {
		v, ok := obj.(*types.Var)
		isLocal := ok && v.Kind() != types.PackageVar && scope.Lookup(v.Name()) == obj && v.Pkg() == pkg
		if isLocal && !slices.Contains(e.Vars, v) {
			e.Vars = append(e.Vars, v)
		}
	}
	return &checkedExpression{e, imports}, nil
}

// newScope returns a scope around syntax with the names that are visible at pos, other than the
// package's own. To check it in the real scope would show a function literal the later declarations too.
func newScope(pkg *types.Package, pos token.Pos, syntax ast.Expr) *types.Scope {
	inner := pkg.Scope().Innermost(pos)
	scope := types.NewScope(pkg.Scope(), syntax.Pos(), syntax.End(), "expression")
	for s := inner; s != nil && s != pkg.Scope(); s = s.Parent() {
		for _, name := range s.Names() {
			_, visible := inner.LookupParent(name, pos)
			if visible == s.Lookup(name) {
				scope.Insert(visible)
			}
		}
	}
	return scope
}

// importInto declares what syntax selects from the host's packages, which have only the names that the
// program uses. A package that the file does not import is found by its name, and added to scope.
func (p *program) importInto(scope *types.Scope, pkg *types.Package, syntax ast.Expr) (hostImports []string, _ error) {
	importer := p.debuggee.Importer
	for n := range ast.Preorder(syntax) {
		sel, ok := n.(*ast.SelectorExpr)
		if !ok {
			continue
		}
		id, ok := sel.X.(*ast.Ident)
		if !ok {
			continue
		}
		var path string
		switch _, obj := scope.LookupParent(id.Name, token.NoPos); obj := obj.(type) {
		case *types.PkgName:
			path = obj.Imported().Path()
		case nil:
			if loaded := p.loadedPackage(id.Name); loaded != nil {
				scope.Insert(types.NewPkgName(token.NoPos, pkg, id.Name, loaded))
				continue
			}
			path = p.hostPackage(id.Name)
		}
		if !importer.Has(path) {
			continue
		}
		file := &ast.File{
			Name:    id,
			Imports: []*ast.ImportSpec{{Name: id, Path: &ast.BasicLit{Value: strconv.Quote(path)}}},
			Decls:   []ast.Decl{&ast.GenDecl{Specs: []ast.Spec{&ast.ValueSpec{Values: []ast.Expr{sel}}}}},
		}
		imported, err := importer.For([]*ast.File{file}).Import(path)
		if err != nil {
			return nil, err
		}
		scope.Insert(types.NewPkgName(token.NoPos, pkg, id.Name, imported)) // unless it is there
		hostImports = append(hostImports, path)
	}
	return hostImports, nil
}

// loadedPackage returns the package that a name means, unless that is one of the host's.
func (p *program) loadedPackage(name string) *types.Package {
	if name == "unsafe" {
		return types.Unsafe
	}
	for _, pkg := range slices.Backward(p.debuggee.Source.Packages) {
		if pkg.Types.Name() == name {
			return pkg.Types
		}
	}
	return nil
}

// hostPackage returns the path of the likeliest of the host's packages with a name, or "".
func (p *program) hostPackage(name string) string {
	paths := p.debuggee.Granted(name)
	if paths == nil {
		return ""
	}
	for _, path := range paths {
		if slices.Contains(p.debuggee.Source.HostImports, path) {
			return path
		}
	}
	return slices.MinFunc(paths, func(x, y string) int { return cmp.Compare(len(x), len(y)) })
}

// withoutPosition returns the first mistake in err. Its position would be in text that the user has not seen.
func withoutPosition(err error) error {
	switch err := err.(type) {
	case types.Error:
		return errors.New(err.Msg)
	case scanner.ErrorList:
		return errors.New(err[0].Msg)
	case load.ErrorList:
		return errors.New(err[0].Msg)
	}
	return err
}
