package lower

import (
	"go/ast"
	"go/constant"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
)

// literalType returns the type that e builds. Within another literal, e may stand for &T{...}.
func (f *function) literalType(e *ast.CompositeLit) *concrete.Type {
	t := f.typeOf(e)
	if t.Kind == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// An element is an entry of a struct, array or slice literal.
type element struct {
	index int64 // of a field or in an array
	path  []int // further fields, if the key is a promoted one
	expr  ast.Expr
}

// elements returns the entries of a literal of type t, and the length that they need.
func (f *function) elements(e *ast.CompositeLit, t *concrete.Type) (list []element, length int64) {
	list = make([]element, len(e.Elts))
	next := int64(0)
	for i, x := range e.Elts {
		list[i] = element{index: next, expr: x}
		if kv, ok := x.(*ast.KeyValueExpr); ok && t.Kind == reflect.Struct {
			path := fieldPath(t, kv.Key.(*ast.Ident).Name)
			list[i] = element{int64(path[0]), path[1:], kv.Value}
		} else if ok {
			list[i].index, _ = constant.Int64Val(constant.ToInt(f.info.Types[kv.Key].Value))
			list[i].expr = kv.Value
		}
		next = list[i].index + 1
		length = max(length, next)
	}
	return list, length
}

// fieldPath finds the shallowest field of t with the given name, through embedded structs.
func fieldPath(t *concrete.Type, name string) (best []int) {
	if i := slices.IndexFunc(t.Fields(), func(f concrete.Field) bool { return f.Name == name }); i >= 0 {
		return []int{i}
	}
	for i, field := range t.Fields() {
		if field.Embedded && field.Type.Kind == reflect.Struct {
			if path := fieldPath(field.Type, name); path != nil && (best == nil || len(path)+1 < len(best)) {
				best = append([]int{i}, path...)
			}
		}
	}
	return best
}

// typeIn returns the type of el in a literal of type t.
func (el element) typeIn(t *concrete.Type) *concrete.Type {
	if t.Kind != reflect.Struct {
		return t.Elem()
	}
	t = t.Fields()[el.index].Type
	for _, i := range el.path {
		t = t.Fields()[i].Type
	}
	return t
}

// within returns the place of el in the struct or array in p, and whether it is a blank field.
func (el element) within(p place) (_ place, blank bool) {
	if t := p.t; t.Kind == reflect.Array {
		p.t = t.Elem()
		return p.plus(el.index * p.t.Size()), false
	}
	blank = p.t.Fields()[el.index].Name == "_"
	p = p.field(int(el.index))
	for _, i := range el.path {
		p = p.field(i)
	}
	return p, blank
}

func (f *function) compositeLit(e *ast.CompositeLit) value {
	t := f.typeOf(e)
	if t.Kind == reflect.Pointer {
		return f.newLiteral(e, t)
	}
	return f.literalValue(e, t)
}

func (f *function) literalValue(e *ast.CompositeLit, t *concrete.Type) value {
	switch t.Kind {
	case reflect.Map:
		return f.mapLiteral(e, t)
	case reflect.Slice:
		_, n := f.elements(e, t)
		f.at(e.Lbrace)
		array := t.Elem().Array(n)
		base := f.object(array, t.String()+"{...}", ir.Implicit)
		f.fill(memory(array, base), e)
		return f.of(t, base, f.Int(n), f.Int(n))
	}
	if !t.IsSplit() {
		v := f.zero(t)
		f.fill(memory(t, v.addr), e)
		return v
	}
	v := f.zero(t)
	list, _ := f.elements(e, t)
	for _, el := range list {
		p, blank := el.within(placeOfValue(v))
		if f.inTurn[e] {
			f.prepare(el.expr)
		}
		if x := f.exprAs(el.expr, p.t); !blank {
			copy(p.parts, x.parts)
		}
	}
	return v
}

// newLiteral returns &T{...}, of type t.
func (f *function) newLiteral(e *ast.CompositeLit, t *concrete.Type) value {
	elem := t.Elem()
	// The parts come first, if they can, so that the stores follow the allocation at once.
	var x value
	if f.isRemembered(e) {
		x = f.expr(e)
		if x.t == t {
			return x
		}
	} else if elem.IsSplit() {
		x = f.literalValue(e, elem)
	}
	f.at(e.Lbrace)
	p := memory(elem, f.object(elem, "&"+elem.String()+"{...}", ir.Implicit))
	if x.t != nil {
		f.store(p, x)
	} else {
		f.fill(p, e)
	}
	return f.of(t, p.addr)
}

// fill builds a struct or array literal in memory that is zero and that nothing else can see.
func (f *function) fill(p place, e *ast.CompositeLit) {
	const copied = 8 // elements, from which a constant is better copied than built
	if _, n := f.elements(e, p.t); len(e.Elts) >= copied && n <= 4*int64(len(e.Elts)) && p.t.Size() > 0 && f.areStatic(e, p.t, false) {
		image := newData("literal", p.t.Size(), ir.ReadOnly)
		f.putElements(image.Data, memory(p.t, f.Nil()), e)
		f.Move(p.t.Layout(), f.address(p), f.F.Addr(ir.I64, image))
		return
	}
	list, _ := f.elements(e, p.t)
	for _, el := range list {
		to, blank := el.within(p)
		if f.inTurn[e] {
			f.prepare(el.expr)
		}
		if inner, ok := el.expr.(*ast.CompositeLit); ok && !f.isRemembered(inner) && !blank && !to.t.IsSplit() {
			f.fill(to, inner)
		} else if x := f.exprAs(el.expr, to.t); !blank {
			f.store(to, x)
		}
	}
}
