package lower

import (
	"encoding/binary"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
)

// A static expression needs no code: its value can be written down as data.
// Constants, functions and literals made of those are static anywhere. What
// makes an object or takes an address, such as &T{} or []T{}, is static only if
// it is evaluated once, as the initialiser of a package-level variable is.

// isStatic reports whether e, converted to t, is static.
func (f *function) isStatic(e ast.Expr, t *concrete.Type, once bool) bool {
	if e = ast.Unparen(e); f.isNil(e) {
		return true
	}
	tv := f.info.Types[e]
	if _, isTuple := tv.Type.(*types.Tuple); isTuple {
		return false
	}
	own := f.typeOf(e)
	if t.IsInterface() && own != t {
		return !own.IsInterface() && f.isStatic(e, own, once)
	} else if tv.Value != nil {
		return true
	}
	switch e := e.(type) {
	case *ast.CompositeLit:
		lit := f.literalType(e)
		return lit.Kind != reflect.Map && (once || lit == own && lit.Kind != reflect.Slice) && f.areStatic(e, lit, once)
	case *ast.UnaryExpr:
		if e.Op != token.AND || !once {
			return false
		} else if lit, ok := ast.Unparen(e.X).(*ast.CompositeLit); ok {
			return f.isStatic(lit, own.Elem(), once)
		}
		return f.loadedGlobal(e.X) != nil
	case *ast.FuncLit:
		return once
	case *ast.Ident:
		obj, ok := f.info.Uses[e].(*types.Func)
		return ok && f.p.packages[obj.Pkg()] != nil
	}
	return false
}

// areStatic reports whether all the elements of a literal of type t are static.
func (f *function) areStatic(e *ast.CompositeLit, t *concrete.Type, once bool) bool {
	list, n := f.elements(e, t)
	if t.Kind == reflect.Slice {
		t = t.Elem().Array(n)
	}
	for _, el := range list {
		if p, _ := el.within(memory(t, f.Nil())); !f.isStatic(el.expr, p.t, once) {
			return false
		}
	}
	return true
}

// loadedGlobal returns the package-level variable of loaded code that e names, or nil.
func (f *function) loadedGlobal(e ast.Expr) *types.Var {
	id, _ := ast.Unparen(e).(*ast.Ident)
	if obj, ok := f.info.Uses[id].(*types.Var); ok && f.p.packages[obj.Pkg()] != nil && obj.Parent() == obj.Pkg().Scope() {
		return obj
	}
	return nil
}

// putStatic writes a static expression into d, at the offset and with the type of p.
func (f *function) putStatic(d *ir.Data, p place, e ast.Expr) {
	if e = ast.Unparen(e); f.isNil(e) {
		return
	}
	f.p.At = e.Pos()
	own := f.typeOf(e)
	pointTo := func(off int64, sym *ir.Symbol) { d.Refs = append(d.Refs, ir.Ref{Offset: p.off + off, Sym: sym}) }
	newObject := func(t *concrete.Type) (*ir.Symbol, place) { return f.p.newHeapData("static", t), memory(t, f.Nil()) }
	if p.t.IsInterface() && own != p.t {
		pointTo(0, f.tabFor(own, p.t).Sym)
		data := p.t.Parts()[1].Offset
		if own.IsDirect() {
			f.putStatic(d, memory(own, p.addr).plus(p.off+data), e)
		} else if f.isStatic(e, own, false) {
			box := newData("box", own.Size(), ir.ReadOnly)
			f.putStatic(box.Data, memory(own, p.addr), e)
			pointTo(data, box)
		} else {
			box, at := newObject(own)
			f.putStatic(box.Data, at, e)
			pointTo(data, box)
		}
		return
	}
	lit, isLit := e.(*ast.CompositeLit)
	if address, ok := e.(*ast.UnaryExpr); ok && address.Op == token.AND {
		if lit, isLit = ast.Unparen(address.X).(*ast.CompositeLit); !isLit {
			pointTo(0, f.p.global(f.loadedGlobal(address.X)).target)
			return
		}
	}
	switch {
	case !isLit: // a constant or a function, whose lowering makes no code
		for i, part := range f.expr(e).parts {
			putScalar(d, p.off+own.Parts()[i].Offset, own.Parts()[i], part)
		}
	case own.Kind == reflect.Pointer:
		object, at := newObject(own.Elem())
		f.putLiteral(object.Data, at, lit)
		pointTo(0, object)
	default:
		f.putLiteral(d, p, lit)
	}
}

func (f *function) putLiteral(d *ir.Data, p place, e *ast.CompositeLit) {
	if p.t.Kind != reflect.Slice {
		f.putElements(d, p, e)
		return
	}
	_, n := f.elements(e, p.t)
	t := p.t.Elem().Array(n)
	array := f.p.newHeapData("static", t)
	f.putElements(array.Data, memory(t, f.Nil()), e)
	for i, part := range []*ir.Value{f.F.Addr(ir.Ptr, array), f.Int(n), f.Int(n)} {
		putScalar(d, p.off+p.t.Parts()[i].Offset, p.t.Parts()[i], part)
	}
}

func (f *function) putElements(d *ir.Data, p place, e *ast.CompositeLit) {
	list, _ := f.elements(e, p.t)
	for _, el := range list {
		f.p.poll()
		if to, blank := el.within(p); !blank {
			f.putStatic(d, to, el.expr)
		}
	}
}

// putScalar writes a constant or an address.
func putScalar(d *ir.Data, off int64, part ir.Piece, v *ir.Value) {
	if v.Op == ir.OpAddr {
		d.Refs = append(d.Refs, ir.Ref{Offset: off, Sym: v.Sym, Addend: v.Aux})
		return
	} else if v.Aux == 0 {
		return
	}
	end := off + part.Width.Size(part.Type)
	if short := end - int64(len(d.Bytes)); short > 0 {
		d.Bytes = append(d.Bytes, make([]byte, short)...)
	}
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], uint64(v.Aux))
	copy(d.Bytes[off:end], word[:])
}

// staticTable returns the address of an array of static expressions of type t.
func (f *function) staticTable(list []ast.Expr, t *concrete.Type) *ir.Value {
	array := t.Array(int64(len(list)))
	var table *ir.Symbol
	if f.runsOnce {
		table = f.p.newHeapData("table", array)
	} else {
		table = newData("table", array.Size(), ir.ReadOnly)
	}
	for i, e := range list {
		f.putStatic(table.Data, memory(t, f.Nil()).plus(int64(i)*t.Size()), e)
	}
	if f.runsOnce {
		return f.rootAddr(f.p.newRoot(table))
	}
	return f.F.Addr(ir.Ptr, table)
}
