package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/source/load"
)

// A static expression needs no code: its value can be written down as data.
// Constants, functions and literals made of those are static anywhere. What
// makes an object or takes an address, such as &T{} or []T{}, is static only if
// it is evaluated once, as the initialiser of a package-level variable is:
//
//	var names = []string{"a", "b"}    names:  &static, 2, 2
//	                                  static: &"a", 1, &"b", 1

// isStatic reports whether e, converted to t, is static. Once says that e is evaluated only once.
func (s *scope) isStatic(e ast.Expr, t *concrete.Type, once bool) bool {
	e = ast.Unparen(e)
	if s.isNil(e) {
		return true
	}
	tv := s.info.Types[e]
	if _, isTuple := tv.Type.(*types.Tuple); isTuple {
		return false
	}
	own := s.typeOf(e)
	if t.IsInterface() && own != t {
		return !own.IsInterface() && s.isStatic(e, own, once)
	}
	if tv.Value != nil {
		return true
	}
	switch e := e.(type) {
	case *ast.CompositeLit:
		built := s.literalType(e)
		makesObject := built != own || built.Kind == reflect.Slice
		if built.Kind == reflect.Map || makesObject && !once {
			return false
		}
		return s.areElementsStatic(e, built, once)
	case *ast.UnaryExpr:
		if e.Op != token.AND || !once {
			return false
		}
		if lit, ok := ast.Unparen(e.X).(*ast.CompositeLit); ok {
			return s.isStatic(lit, own.Elem(), once)
		}
		return s.loadedGlobal(e.X) != nil
	case *ast.FuncLit:
		return once // at package level it has nothing to capture
	case *ast.Ident:
		fn, ok := s.info.Uses[e].(*types.Func)
		return ok && s.p.packages[fn.Pkg()] != nil
	}
	return false
}

// areElementsStatic reports whether all the elements of a literal of type t are static.
func (s *scope) areElementsStatic(e *ast.CompositeLit, t *concrete.Type, once bool) bool {
	list, _ := s.elements(e, t)
	for _, el := range list {
		if !s.isStatic(el.expr, el.typeIn(t), once) {
			return false
		}
	}
	return true
}

// loadedGlobal returns the package-level variable of loaded code that e names, or nil.
func (s *scope) loadedGlobal(e ast.Expr) *types.Var {
	id, _ := ast.Unparen(e).(*ast.Ident)
	obj, ok := s.info.Uses[id].(*types.Var)
	if ok && s.p.packages[obj.Pkg()] != nil && obj.Parent() == obj.Pkg().Scope() {
		return obj
	}
	return nil
}

// A cell is the part of a datum that holds one value. It starts out as zero.
type cell struct {
	sym    *ir.Symbol
	offset int64
	typ    *concrete.Type
}

// wholeOf returns all of sym, which holds a t.
func wholeOf(sym *ir.Symbol, t *concrete.Type) cell { return cell{sym: sym, typ: t} }

// part returns the t that lies the given number of bytes into c.
func (c cell) part(offset int64, t *concrete.Type) cell {
	return cell{sym: c.sym, offset: c.offset + offset, typ: t}
}

// pointTo sets the first word of c to the address of sym.
func (c cell) pointTo(sym *ir.Symbol) {
	c.sym.Data.Refs = append(c.sym.Data.Refs, ir.Ref{Offset: c.offset, Sym: sym})
}

// setSlice makes c, which is a slice or a string, cover the n elements of array.
func (c cell) setSlice(array *ir.Symbol, n int64) {
	c.pointTo(array)
	for _, size := range c.typ.Parts()[1:] { // the length, and any capacity
		ir.PutInt(c.sym.Data, c.offset+size.Offset, abi.PtrSize, n)
	}
}

// A staticWriter writes static expressions down as data. They belong to the
// function f, which also lowers the function literals among them.
type staticWriter struct {
	f     *function
	holes *holeFiller // nil if all is static
}

// put writes e into c.
func (w staticWriter) put(c cell, e ast.Expr) {
	f := w.f
	e = ast.Unparen(e)
	if f.isNil(e) {
		return
	}
	f.p.At = e.Pos()
	wasHole := w.putHole(c, e)
	if wasHole {
		return
	}
	own := f.typeOf(e)
	if c.typ.IsInterface() && own != c.typ {
		w.putInterface(c, e, own)
		return
	}
	if address, ok := e.(*ast.UnaryExpr); ok && address.Op == token.AND {
		e = ast.Unparen(address.X)
		if global := f.loadedGlobal(e); global != nil {
			c.pointTo(f.p.global(global).target)
			return
		}
	}
	lit, isLiteral := e.(*ast.CompositeLit)
	switch {
	case !isLiteral: // a constant or a function, whose lowering makes no code
		for i, part := range f.expr(e).Parts {
			ir.PutScalar(c.sym.Data, c.offset, own.Parts()[i], part)
		}
	case own.Kind == reflect.Pointer:
		object := f.p.newHeapData("static", own.Elem())
		w.putLiteral(wholeOf(object, own.Elem()), lit)
		c.pointTo(object)
	default:
		w.putLiteral(c, lit)
	}
}

// putInterface writes e, of the concrete type t, into the interface c.
func (w staticWriter) putInterface(c cell, e ast.Expr, t *concrete.Type) {
	c.pointTo(irgen.TabFor(t, c.typ))
	dataWord := c.part(c.typ.Parts()[1].Offset, t)
	if t.IsDirect() {
		w.put(dataWord, e)
		return
	}
	// The collector must see a box that points to objects of its own.
	var box *ir.Symbol
	if w.f.isStatic(e, t, false) {
		box = ir.NewData("box", t.Size(), ir.ReadOnly)
	} else {
		box = w.f.p.newHeapData("static", t)
	}
	w.put(wholeOf(box, t), e)
	dataWord.pointTo(box)
}

// putLiteral writes a struct, array or slice literal into c.
func (w staticWriter) putLiteral(c cell, e *ast.CompositeLit) {
	if c.typ.Kind != reflect.Slice {
		w.putElements(c, e)
		return
	}
	_, n := w.f.elements(e, c.typ)
	arrayType := c.typ.Elem().Array(n)
	array := w.f.p.newHeapData("static", arrayType)
	w.putElements(wholeOf(array, arrayType), e)
	c.setSlice(array, n)
}

// putElements writes the elements of a literal into c, which is a struct or an array.
func (w staticWriter) putElements(c cell, e *ast.CompositeLit) {
	list, _ := w.f.elements(e, c.typ)
	for _, el := range list {
		w.f.p.poll()
		t := el.typeIn(c.typ)
		switch {
		case !el.isBlankIn(c.typ):
			w.put(c.part(el.offsetIn(c.typ), t), el.expr)
		case w.holes != nil:
			w.evaluate(el.expr, t)
		}
	}
}

// table writes an array of expressions of type t, and emits the code that finds its address.
func (w staticWriter) table(list []ast.Expr, t *concrete.Type) *ir.Value {
	f := w.f
	arrayType := t.Array(int64(len(list)))
	var ref *dataRef
	if f.runsOnce { // the elements may point to objects
		ref = f.p.policy.reference(f.p.newHeapData("table", arrayType))
	} else {
		ref = &dataRef{target: ir.NewData("table", arrayType.Size(), ir.ReadOnly)}
	}
	array := wholeOf(ref.target, arrayType)
	for i, e := range list {
		w.put(array.part(int64(i)*t.Size(), t), e)
	}
	return ref.address(&f.Builder)
}

// putEmbedded writes the value of a variable under a //go:embed line into c. The content
// goes on the heap, so that it is freed with the package.
func (p *Program) putEmbedded(c cell, files []load.EmbedFile) {
	putText := func(c cell, text string) {
		n := int64(len(text))
		bytes := p.newHeapData("embed", c.typ.Elem().Array(n))
		bytes.Data.Bytes = []byte(text)
		c.setSlice(bytes, n)
	}
	if c.typ.Kind != reflect.Struct { // a string or a slice of bytes
		putText(c, files[0].Data)
		return
	}

	// An embed.FS points to a slice of files.
	listType := c.typ.Fields()[0].Type.Elem()
	list := p.newHeapData("embed", listType)
	c.part(abi.EmbedFiles, listType.Pointer()).pointTo(list)

	fileType := listType.Elem()
	arrayType := fileType.Array(int64(len(files)))
	array := p.newHeapData("embed", arrayType)
	wholeOf(list, listType).setSlice(array, int64(len(files)))

	text := p.Types.Basic(reflect.String)
	for i, file := range files {
		entry := wholeOf(array, arrayType).part(int64(i)*fileType.Size(), fileType)
		putText(entry.part(abi.EmbedFileName, text), file.Name)
		putText(entry.part(abi.EmbedFileData, text), file.Data)
	}
}
