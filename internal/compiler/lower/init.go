package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/source/load"
)

// A package is initialised by a list of functions, named as gc names them: p.init sets its
// variables, and p.init.0, p.init.1 and so on are the init functions of its source.

// declarePackage records the methods of pkg, and returns the functions that initialise it.
func (p *Program) declarePackage(pkg *load.Package) []*ir.Symbol {
	initName := object.Prefix(pkg.Path) + ".init"
	setVariables := p.define(initName, func(sym *ir.Symbol) *ir.Func { return p.lowerVariables(sym, pkg) })
	inits := []*ir.Symbol{setVariables}
	for _, file := range pkg.Files {
		for _, decl := range file.Decls {
			syntax, ok := decl.(*ast.FuncDecl)
			if !ok {
				p.checkTypes(pkg, decl.(*ast.GenDecl))
				continue
			}
			obj := pkg.Info.Defs[syntax.Name].(*types.Func)
			isMethod := obj.Signature().Recv() != nil
			switch {
			case isMethod && !isGeneric(obj) && !pkg.Unreachable[receiverBase(obj).Obj()]:
				p.methods[obj.Name()] = append(p.methods[obj.Name()], obj)
			case !isMethod && obj.Name() == "init":
				fn := p.function(obj, nil)
				fn.Name = fmt.Sprintf("%s.%d", initName, len(inits)-1)
				inits = append(inits, fn)
			}
		}
	}
	return inits
}

// NumInits returns how many functions initialise pkg.
func NumInits(pkg *load.Package) int {
	n := 1
	for obj := range pkg.Funcs {
		if obj.Name() == "init" && obj.Signature().Recv() == nil {
			n++
		}
	}
	return n
}

// checkTypes refuses the impossible types of a package-level declaration, used or not.
func (p *Program) checkTypes(pkg *load.Package, decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		var obj types.Object
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			if spec.TypeParams == nil {
				obj = pkg.Info.Defs[spec.Name]
			}
		case *ast.ValueSpec:
			if decl.Tok == token.VAR {
				obj = pkg.Info.Defs[spec.Names[0]]
			}
		}
		if obj != nil {
			p.At = obj.Pos()
			p.Types.Of(obj.Type(), nil).Check()
		}
	}
}

// lowerVariables makes the function that initialises the variables of pkg.
func (p *Program) lowerVariables(sym *ir.Symbol, pkg *load.Package) *ir.Func {
	f, _ := p.newScope(pkg.Info, nil).newFunction(sym, p.thunkType(), token.NoPos)
	f.runsOnce = true
	f.patchable = pkg.Patchable
	f.F.NoInline = true
	for obj, files := range pkg.Embeds {
		p.putEmbedded(wholeOf(p.global(obj).datum(), f.typeFor(obj.Type())), files)
	}

	holes := newHoleFiller()
	var file *ast.File
	for _, init := range pkg.Info.InitOrder {
		// The loops in a function literal follow the version of its own file.
		pos := init.Rhs.Pos()
		holdsInit := func(file *ast.File) bool { return file.FileStart <= pos && pos <= file.FileEnd }
		if file == nil || !holdsInit(file) {
			file = pkg.Files[slices.IndexFunc(pkg.Files, holdsInit)]
			f.usage.PerIteration = !pkg.SharesLoopVars(file)
		}
		f.usage.Run(init.Rhs)
		f.at(pos)
		f.initialise(init, holes)
	}
	f.Return(nil)
	return f.finish()
}

// initialise sets the variables of one initialiser, as data where it can and otherwise by code.
func (f *function) initialise(init *types.Initializer, holes *holeFiller) {
	want := make([]*concrete.Type, len(init.Lhs))
	for i, obj := range init.Lhs {
		want[i] = f.typeFor(obj.Type())
	}
	f.inTurn = make(map[*ast.CompositeLit]bool)

	first := init.Lhs[0]
	isSingle := len(want) == 1 && f.p.hasStorage(first)
	isStatic := isSingle && f.isStatic(init.Rhs, want[0], true)
	switch {
	case isStatic && first.Name() == "_":
		return
	case isStatic, isSingle && first.Name() != "_" && f.isWorthHoles(init.Rhs):
		variable := f.p.global(first)
		holes.refs[variable.datum()] = variable
		staticWriter{f, holes}.put(wholeOf(variable.datum(), want[0]), init.Rhs)
		holes.noteStatic(first, want[0], variable.datum())
		return
	}

	holes.noteCode(f.scope, init.Rhs)
	f.splitLiteral(init.Rhs)
	values := f.valuesAs([]ast.Expr{init.Rhs}, want)
	for i, obj := range init.Lhs {
		if obj.Name() != "_" {
			f.StoreValue(f.placeOfVar(obj), values[i])
		}
	}
}

// splitLiteral marks, in f.inTurn, the literals that make up the value of a package-level variable.
// gc's staticinit makes an assignment of each of their elements, so each is evaluated in full
// before the calls of the next.
func (f *function) splitLiteral(e ast.Expr) {
	switch e := f.withoutRenaming(e).(type) {
	case *ast.UnaryExpr:
		if _, isLiteral := ast.Unparen(e.X).(*ast.CompositeLit); isLiteral && e.Op == token.AND {
			f.splitLiteral(e.X)
		}
	case *ast.CallExpr:
		if f.isConversion(e) && f.typeOf(e).IsInterface() {
			f.splitLiteral(e.Args[0])
		}
	case *ast.CompositeLit:
		t := f.literalType(e)
		if t.Kind == reflect.Map {
			return
		}
		f.inTurn[e] = true
		list, _ := f.elements(e, t)
		for _, el := range list {
			f.splitLiteral(el.expr)
		}
	}
}
