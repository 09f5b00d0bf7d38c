package lower

import (
	"go/ast"
	"go/constant"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
)

// A literal of a split type is just the parts of its elements. Any other is built in
// zeroed memory, an element at a time, or is copied there from read-only data if it is
// a long constant. Map literals are in map.go.

// literalType returns the type that e builds. Within another literal, e may stand for &T{...}.
func (s *scope) literalType(e *ast.CompositeLit) *concrete.Type {
	t := s.typeOf(e)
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
func (s *scope) elements(e *ast.CompositeLit, t *concrete.Type) (list []element, length int64) {
	list = make([]element, len(e.Elts))
	next := int64(0) // the index of an element without a key
	for i, entry := range e.Elts {
		keyed, hasKey := entry.(*ast.KeyValueExpr)
		switch {
		case !hasKey:
			list[i] = element{index: next, expr: entry}
		case t.Kind == reflect.Struct:
			path := fieldPath(t, keyed.Key.(*ast.Ident).Name)
			list[i] = element{index: int64(path[0]), path: path[1:], expr: keyed.Value}
		default:
			index, _ := constant.Int64Val(constant.ToInt(s.info.Types[keyed.Key].Value))
			list[i] = element{index: index, expr: keyed.Value}
		}
		next = list[i].index + 1
		length = max(length, next)
	}
	return list, length
}

// fieldPath finds the shallowest field of t with the given name, through embedded structs.
func fieldPath(t *concrete.Type, name string) (best []int) {
	own := slices.IndexFunc(t.Fields(), func(f concrete.Field) bool { return f.Name == name })
	if own >= 0 {
		return []int{own}
	}
	for i, field := range t.Fields() {
		if !field.Embedded || field.Type.Kind != reflect.Struct {
			continue
		}
		path := fieldPath(field.Type, name)
		if path != nil && (best == nil || len(path)+1 < len(best)) {
			best = append([]int{i}, path...)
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

// offsetIn returns the offset of el in a struct or array of type t.
func (el element) offsetIn(t *concrete.Type) int64 {
	if t.Kind != reflect.Struct {
		return el.index * t.Elem().Size()
	}
	offset := t.Offset(int(el.index))
	t = t.Fields()[el.index].Type
	for _, i := range el.path {
		offset += t.Offset(i)
		t = t.Fields()[i].Type
	}
	return offset
}

// isBlankIn reports whether el is a blank field of t. That is evaluated, but stays zero.
func (el element) isBlankIn(t *concrete.Type) bool {
	return t.Kind == reflect.Struct && t.Fields()[el.index].Name == "_"
}

// placeIn returns the place of el in the struct or array in p.
func (el element) placeIn(p place) place {
	if p.Type.Kind == reflect.Array {
		p = p.Plus(el.offsetIn(p.Type))
		p.Type = p.Type.Elem()
		return p
	}
	p = p.Field(int(el.index))
	for _, i := range el.path {
		p = p.Field(i)
	}
	return p
}

// compositeLit makes the second pass over a literal.
func (f *function) compositeLit(e *ast.CompositeLit) value {
	t := f.typeOf(e)
	if t.Kind == reflect.Pointer {
		return f.newLiteral(e, t)
	}
	return f.literalValue(e, t)
}

// literalValue returns T{...}, where t is T.
func (f *function) literalValue(e *ast.CompositeLit, t *concrete.Type) value {
	switch t.Kind {
	case reflect.Map:
		return f.mapLiteral(e, t)
	case reflect.Slice:
		_, n := f.elements(e, t)
		f.at(e.Lbrace)
		arrayType := t.Elem().Array(n)
		array := f.NewObject(arrayType, t.String()+"{...}", ir.Implicit)
		f.fillLiteral(irgen.Memory(arrayType, array), e)
		return f.ValueOf(t, array, f.Int(n), f.Int(n))
	}
	v := f.ZeroValue(t)
	if !t.IsSplit() {
		f.fillLiteral(irgen.Memory(t, v.Addr), e)
		return v
	}
	list, _ := f.elements(e, t)
	for _, el := range list {
		if f.inTurn[e] {
			f.hoistLast(el.expr)
		}
		field := el.placeIn(irgen.PlaceOf(v))
		x := f.exprAs(el.expr, field.Type)
		if !el.isBlankIn(t) {
			copy(field.Parts, x.Parts) // these are some of the parts of v
		}
	}
	return v
}

// newLiteral returns &T{...}, where t is *T.
func (f *function) newLiteral(e *ast.CompositeLit, t *concrete.Type) value {
	elem := t.Elem()
	// The content comes first, if it can, so that the stores follow the allocation at once.
	var content value
	if f.isRemembered(e) {
		content = f.expr(e)
		if content.Type == t { // the & is implicit, so the first pass has made the pointer
			return content
		}
	} else if elem.IsSplit() {
		content = f.literalValue(e, elem)
	}
	f.at(e.Lbrace)
	addr := f.NewObject(elem, "&"+elem.String()+"{...}", ir.Implicit)
	if content.Type != nil {
		f.StoreValue(irgen.Memory(elem, addr), content)
	} else {
		f.fillLiteral(irgen.Memory(elem, addr), e)
	}
	return f.ValueOf(t, addr)
}

// A constant literal is copied from data, and not built, if it lists at least
// minCopied elements, and at least one in maxSparseness of all that it has.
const (
	minCopied     = 8
	maxSparseness = 4
)

// fillLiteral builds a struct or array literal in memory that is zero and that nothing else can see.
func (f *function) fillLiteral(p place, e *ast.CompositeLit) {
	t := p.Type
	list, length := f.elements(e, t)
	isWorthCopying := len(list) >= minCopied && length <= maxSparseness*int64(len(list)) && t.Size() > 0
	if isWorthCopying && f.areElementsStatic(e, t, false) {
		image := ir.NewData("literal", t.Size(), ir.ReadOnly)
		staticWriter{f: f}.putElements(wholeOf(image, t), e)
		f.ShowWrite(p)
		f.Move(t.Layout(), f.Address(p), f.F.Addr(ir.I64, image))
		return
	}
	for _, el := range list {
		if f.inTurn[e] {
			f.hoistLast(el.expr)
		}
		to := el.placeIn(p)
		inner, isLiteral := el.expr.(*ast.CompositeLit)
		switch {
		case el.isBlankIn(t):
			f.exprAs(el.expr, to.Type)
		case isLiteral && !f.isRemembered(inner) && !to.Type.IsSplit():
			f.fillLiteral(to, inner) // in place, without a temporary
		default:
			f.StoreValue(to, f.exprAs(el.expr, to.Type))
		}
	}
}
