package lower

import (
	"go/ast"
	"go/types"
	"reflect"
	"strings"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// A place is where a value is kept. It is one of three things: memory; IR
// variables, one for each part; or the parts themselves, if they never change.
type place struct {
	t *concrete.Type

	addr         *ir.Value
	off          int64
	pointedTo    bool // it is *p for some p
	isHeaderData bool // see isHeader

	inVars bool
	first  int32

	parts []*ir.Value
}

func memory(t *concrete.Type, addr *ir.Value) place { return place{t: t, addr: addr} }

func (p place) plus(off int64) place {
	p.off += off
	return p
}

// field returns field i of the struct in p.
func (p place) field(i int) place {
	outer := p.t
	if p.t = outer.Fields()[i].Type; p.addr != nil {
		p.isHeaderData = i == 0 && p.pointedTo && isHeader(outer)
		p.pointedTo = false
		return p.plus(outer.Offset(i))
	}
	from, to := outer.FieldParts(i)
	if p.first += int32(from); !p.inVars {
		p.parts = p.parts[from:to]
	}
	return p
}

// isHeader reports whether t is reflect.SliceHeader or StringHeader. Package unsafe
// promises that their first field, reached through a pointer, is treated as a pointer.
func isHeader(t *concrete.Type) bool {
	host := t.Host()
	return host != nil && host.PkgPath() == "reflect" && strings.HasSuffix(host.Name(), "Header")
}

// placeOfValue returns a place to read v from.
func placeOfValue(v value) place { return place{t: v.t, addr: v.addr, parts: v.parts} }

// newVars returns new IR variables for a value of the split type t.
func (f *function) newVars(t *concrete.Type) place {
	p := place{t: t, inVars: true, first: int32(len(f.F.Vars))}
	for _, part := range t.Parts() {
		f.F.NewVar(part.Type)
	}
	return p
}

// newPlace returns a place for a temporary that is assigned on several paths.
func (f *function) newPlace(t *concrete.Type) place {
	if t.IsSplit() {
		return f.newVars(t)
	}
	return memory(t, f.temp(t))
}

func (f *function) address(p place) *ir.Value { return f.Offset(p.addr, p.off) }

func (f *function) load(p place) value {
	switch {
	case !p.t.IsSplit():
		return value{t: p.t, addr: f.address(p)}
	case p.isHeaderData:
		return f.of(p.t, f.Emit(ir.OpCast, ir.I64, f.Load(ir.Ptr, ir.Full, p.addr, p.off)))
	case p.addr == nil && !p.inVars:
		return value{t: p.t, parts: p.parts}
	}
	v := value{t: p.t, parts: f.F.List(len(p.t.Parts()))}
	for i, part := range p.t.Parts() {
		if p.inVars {
			v.parts[i] = f.Get(p.first + int32(i))
		} else {
			v.parts[i] = f.Load(part.Type, part.Width, p.addr, p.off+part.Offset)
			if i > 0 && (p.t.Kind == reflect.Slice || p.t.Kind == reflect.String) {
				v.parts[i].Flags |= ir.Header
			}
		}
	}
	return v
}

func (f *function) store(p place, v value) {
	if !p.t.IsSplit() {
		f.move(p.t, f.address(p), v)
		return
	} else if p.isHeaderData {
		pointer := f.Emit(ir.OpCast, ir.Ptr, v.scalar())
		f.Emit(ir.OpEscape, ir.Void, pointer)
		f.Store(ir.Full, p.addr, p.off, pointer)
		f.keepAlive(castPointers(v.scalar())) // finding the header may have taken a call
		return
	}
	for i, part := range p.t.Parts() {
		if p.inVars {
			f.Set(p.first+int32(i), v.parts[i])
		} else {
			f.Store(part.Width, p.addr, p.off+part.Offset, v.parts[i])
		}
	}
}

// move copies a value that is not split. Two arrays, unlike any other values,
// can overlap in part, when they were converted from slices.
func (f *function) move(t *concrete.Type, dst *ir.Value, src value) {
	switch {
	case t.Size() == 0:
	case t.Kind != reflect.Array || src.private || f.fillsObject(t, dst) || f.fillsObject(t, src.addr):
		f.Move(t.Layout(), dst, src.addr)
	default:
		f.copyElements(t.Elem(), dst, src.addr, f.Int(t.Len()))
	}
}

// fillsObject reports whether the value of type t at addr is known to be a whole
// object. No other value of that size can then overlap it in part.
func (f *function) fillsObject(t *concrete.Type, addr *ir.Value) bool {
	var object *ir.Symbol
	switch addr.Op {
	case ir.OpAlloc:
		object = f.F.Objects[addr.Index].Type
	case ir.OpParam:
		object = f.F.Sig.In[addr.Index].Block
	}
	return object != nil && object.Layout.Size == t.Size()
}

// clear stores the zero value.
func (f *function) clear(p place) {
	if p.t.IsSplit() {
		f.store(p, f.zero(p.t))
	} else if p.t.Size() > 0 {
		f.Zero(p.t.Layout(), f.address(p))
	}
}

// deref returns the place that the pointer p refers to.
func (f *function) deref(p value) place {
	f.Emit(ir.OpNilCheck, ir.Void, p.ptr())
	return place{t: p.t.Elem(), addr: p.ptr(), pointedTo: true}
}

// place returns the place of an addressable expression. For any other it
// returns a place from which the value can be read.
func (f *function) place(e ast.Expr) place {
	if f.isRemembered(e) {
		return placeOfValue(f.expr(e))
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return f.place(e.X)
	case *ast.Ident:
		if obj, ok := f.info.Uses[e].(*types.Var); ok {
			return f.placeOfVar(obj)
		}
	case *ast.StarExpr:
		p := f.expr(e.X)
		f.at(e.Star)
		return f.deref(p)
	case *ast.SelectorExpr:
		if p, ok := f.pinned[e]; ok {
			f.at(e.Sel.Pos())
			return f.follow(placeOfValue(p.pointer), p.path)
		} else if sel := f.info.Selections[e]; sel == nil {
			if obj, ok := f.info.Uses[e.Sel].(*types.Var); ok {
				return f.placeOfVar(obj)
			}
		} else if sel.Kind() == types.FieldVal {
			p := f.place(e.X)
			f.at(e.Sel.Pos())
			return f.follow(p, sel.Index())
		}
	case *ast.IndexExpr:
		if !f.isInstantiation(e) {
			return f.element(e)
		}
	}
	return placeOfValue(f.expr(e))
}

// follow returns the field at the end of a path, through any pointers on the way.
func (f *function) follow(p place, path []int) place {
	for _, i := range path {
		if p.t.Kind == reflect.Pointer {
			p = f.deref(f.load(p))
		}
		p = p.field(i)
	}
	return p
}

// element returns the place of x[i].
func (f *function) element(e *ast.IndexExpr) place {
	x := f.place(e.X)
	if x.t.Kind == reflect.Map {
		elem, _ := f.mapIndex(f.load(x), e)
		return elem
	}
	i := f.expr(e.Index)
	f.at(e.Lbrack)
	switch x.t.Kind {
	case reflect.Slice, reflect.String:
		s := f.load(x)
		return f.elementAt(x.t.Elem(), s.ptr(), f.checkBounds(abi.BoundsIndex, i, s.len()))
	case reflect.Pointer:
		x = f.deref(f.load(x))
	}
	index := f.checkBounds(abi.BoundsIndex, i, f.Int(x.t.Len()))
	switch elem := x.t.Elem(); {
	case x.addr != nil:
		return f.elementAt(elem, x.addr, index).plus(x.off)
	case x.t.Len() == 0: // the check has failed
		return memory(elem, f.Nil())
	default:
		x.t = elem
		return x
	}
}

// elementAt returns element i of the array at base.
func (f *function) elementAt(elem *concrete.Type, base, i *ir.Value) place {
	if i.Op == ir.OpConst {
		return memory(elem, base).plus(i.Aux * elem.Size())
	}
	return place{t: elem, addr: f.Op(ir.OpAdd, base, f.OpConst(ir.OpMul, i, elem.Size()))}
}

// checkBounds checks an index of any integer type against a limit, and returns it as an I64.
func (f *function) checkBounds(kind abi.Bounds, index value, limit *ir.Value) *ir.Value {
	i := f.widen(index)
	check := f.Emit(ir.OpBoundsCheck, ir.Void, i, limit)
	if check.Aux = int64(kind); !index.t.IsSigned() {
		check.Flags |= ir.Unsigned
	}
	return i
}
