package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/source/load"
)

// perIteration reports whether the loops of a file have variables for each iteration.
func perIteration(pkg *load.Package, file *ast.File) bool {
	v := pkg.Info.FileVersions[file]
	return v == "" || version.Compare(v, "go1.22") >= 0
}

// declarePackage records the functions of pkg, and returns those that initialise it.
func (p *Program) declarePackage(pkg *load.Package) []*ir.Symbol {
	prefix := object.Prefix(pkg.Path) + ".init"
	inits := []*ir.Symbol{p.define(prefix, func(sym *ir.Symbol) *ir.Func { return p.lowerVariables(sym, pkg) })}
	for _, file := range pkg.Files {
		fresh := perIteration(pkg, file)
		for _, decl := range file.Decls {
			syntax, ok := decl.(*ast.FuncDecl)
			if !ok {
				p.checkTypes(pkg, decl.(*ast.GenDecl))
				continue
			}
			obj := pkg.Info.Defs[syntax.Name].(*types.Func)
			p.decls[obj] = &declaration{syntax, pkg.Info, pkg, fresh}
			if sig := obj.Signature(); sig.Recv() != nil && sig.RecvTypeParams().Len()+sig.TypeParams().Len() == 0 {
				p.methods[obj.Name()] = append(p.methods[obj.Name()], obj)
			} else if sig.Recv() == nil && obj.Name() == "init" {
				fn := p.function(obj, nil)
				fn.Name = fmt.Sprint(prefix, ".", len(inits)-1)
				inits = append(inits, fn)
			}
		}
	}
	return inits
}

// checkTypes refuses the impossible types of a package-level declaration, used or not.
func (p *Program) checkTypes(pkg *load.Package, decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		var obj types.Object
		if s, ok := spec.(*ast.TypeSpec); ok && s.TypeParams == nil {
			obj = pkg.Info.Defs[s.Name]
		} else if s, ok := spec.(*ast.ValueSpec); ok && decl.Tok == token.VAR {
			obj = pkg.Info.Defs[s.Names[0]]
		}
		if obj != nil {
			p.At = obj.Pos()
			p.Types.Of(obj.Type(), nil).Check()
		}
	}
}

// lowerVariables makes the function that initialises the variables of pkg.
func (p *Program) lowerVariables(sym *ir.Symbol, pkg *load.Package) *ir.Func {
	f, _ := p.newScope(pkg.Info, nil).newFunction(sym, p.Types.Func(nil, nil, false), token.NoPos)
	f.runsOnce, f.F.NoInline = true, true
	for obj, files := range pkg.Embeds {
		p.embed(p.global(obj).target.Data, f.typeFor(obj.Type()), files)
	}
	var file *ast.File
	for _, init := range pkg.Info.InitOrder {
		for i := 0; file == nil || init.Rhs.Pos() < file.FileStart || init.Rhs.Pos() > file.FileEnd; i++ {
			file = pkg.Files[i]
			f.usage.PerIteration = perIteration(pkg, file)
		}
		f.usage.Run(init.Rhs)
		f.at(init.Rhs.Pos())
		f.initialise(init)
	}
	f.ret(nil)
	return f.finish()
}

func (f *function) initialise(init *types.Initializer) {
	want := make([]*concrete.Type, len(init.Lhs))
	for i, obj := range init.Lhs {
		want[i] = f.typeFor(obj.Type())
	}
	if first := init.Lhs[0]; len(want) == 1 && f.p.hasStorage(first) && f.isStatic(init.Rhs, want[0], true) {
		if first.Name() != "_" {
			f.putStatic(f.p.global(first).target.Data, memory(want[0], f.Nil()), init.Rhs)
		}
		return
	}
	f.inTurn = make(map[*ast.CompositeLit]bool)
	f.splitLiteral(init.Rhs)
	for i, x := range f.valuesAs([]ast.Expr{init.Rhs}, want) {
		if obj := init.Lhs[i]; obj.Name() != "_" {
			f.store(f.placeOfVar(obj), x)
		}
	}
}

// splitLiteral marks the literals that make up the value of a package-level variable. gc's
// staticinit makes an assignment of each of their elements, so each is evaluated in full
// before the calls of the next.
func (f *function) splitLiteral(e ast.Expr) {
	switch e := f.withoutRenaming(e).(type) {
	case *ast.UnaryExpr:
		if _, isLiteral := ast.Unparen(e.X).(*ast.CompositeLit); isLiteral && e.Op == token.AND {
			f.splitLiteral(e.X)
		}
	case *ast.CallExpr:
		if f.info.Types[e.Fun].IsType() && f.typeOf(e).IsInterface() {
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

// embed writes the value of a variable under a //go:embed line. The content goes
// on the heap, so that it is freed with the package.
func (p *Program) embed(d *ir.Data, t *concrete.Type, files []load.EmbedFile) {
	// A string is the first two words of a slice.
	putSlice := func(d *ir.Data, off int64, t *concrete.Type, n int) *ir.Data {
		array := p.newHeapData("embed", t.Elem().Array(int64(n)))
		d.Refs = append(d.Refs, ir.Ref{Offset: off, Sym: array})
		for _, part := range t.Parts()[1:] {
			putScalar(d, off+part.Offset, part, &ir.Value{Op: ir.OpConst, Aux: int64(n)})
		}
		return array.Data
	}
	putText := func(d *ir.Data, off int64, t *concrete.Type, s string) { putSlice(d, off, t, len(s)).Bytes = []byte(s) }
	if t.Kind != reflect.Struct {
		putText(d, 0, t, files[0].Data)
		return
	}
	// An embed.FS points to a slice of structs that start with a name and the data.
	list := t.Fields()[0].Type.Elem()
	header, entry := p.newHeapData("embed", list), list.Elem()
	d.Refs = append(d.Refs, ir.Ref{Sym: header})
	table := putSlice(header.Data, 0, list, len(files))
	for i, file := range files {
		for j, s := range []string{file.Name, file.Data} {
			putText(table, int64(i)*entry.Size()+entry.Offset(j), entry.Fields()[j].Type, s)
		}
	}
}
