package objwriter

import (
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/object"
)

// typ returns the number of t's recipe.
func (w *Writer) typ(t *concrete.Type) object.TypeID {
	if id := w.types[t]; id != 0 {
		return id
	}
	// Types refer to one another in cycles, so the number comes before the recipe.
	index := len(w.obj.Types)
	w.obj.Types = append(w.obj.Types, object.Type{})
	id := w.totals().types
	w.types[t] = id
	if w.universe.Separate {
		w.obj.TypeKeys = append(w.obj.TypeKeys, t.Identity())
	}
	recipe := w.recipe(t, id) // this may move the table
	w.obj.Types[index] = recipe
	return id
}

func (w *Writer) recipe(t *concrete.Type, id object.TypeID) object.Type {
	if t.IsImported() {
		return w.importedType(t)
	}
	recipe := object.Type{
		Origin:  t.Origin(),
		Kind:    t.Kind,
		Loaded:  t.IsLoaded(),
		Text:    t.String(),
		PkgPath: t.PkgPath(),
		Hash:    t.ReliedHash(),
	}
	if recipe.Origin == object.Host {
		w.hostTypes[id] = t.Host()
		recipe.Text = t.Host().String()
	} else {
		w.describeType(&recipe, t)
		w.describeParts(&recipe, t)
	}
	return recipe
}

func (w *Writer) typeList(list []*concrete.Type) (ids []object.TypeID) {
	for _, t := range list {
		ids = append(ids, w.typ(t))
	}
	return ids
}

// describeType fills in what a descriptor of any kind has.
func (w *Writer) describeType(recipe *object.Type, t *concrete.Type) {
	recipe.Layout = w.layout(t.Layout().Layout)
	recipe.Regular = t.IsRegular()
	if t.IsComparable() {
		recipe.Comparison = w.comparison(t)
	}
	if recipe.Origin == object.Generic {
		recipe.LinkName = t.LinkString()
		recipe.Args = w.typeList(t.AllArgs())
	}
	if t.NeedsPointer() {
		recipe.Pointer = w.typ(t.Pointer())
	}
	if t.IsInterface() {
		for _, m := range t.Methods() {
			recipe.Methods = append(recipe.Methods, w.method(m))
		}
	}
	for i, entries := range t.Entries() {
		m := w.method(t.Methods()[i])
		m.Ifn = w.symbol(entries.Ifn)
		m.Tfn = w.symbol(entries.Tfn)
		recipe.Methods = append(recipe.Methods, m)
	}
}

func (w *Writer) method(m *concrete.Method) object.Method {
	return object.Method{Name: m.Name, PkgPath: concrete.PathOf(m.Pkg), Type: w.typ(m.Type())}
}

// describeParts fills in what t's kind needs.
func (w *Writer) describeParts(recipe *object.Type, t *concrete.Type) {
	switch t.Kind {
	case reflect.Pointer, reflect.Slice:
		recipe.Elem = w.typ(t.Elem())
	case reflect.Array:
		recipe.Elem = w.typ(t.Elem())
		recipe.Slice = w.typ(t.Elem().Slice())
		recipe.Len = t.Len()
	case reflect.Chan:
		recipe.Elem = w.typ(t.Elem())
		recipe.Dir = t.Dir()
	case reflect.Map:
		recipe.Key = w.typ(t.Key())
		recipe.Elem = w.typ(t.Elem())
		recipe.Under = w.typ(t.Under())
		recipe.KeyComparison = w.comparison(t.Key())
	case reflect.Func:
		recipe.Params = w.typeList(t.Params())
		recipe.Results = w.typeList(t.Results())
		recipe.Variadic = t.IsVariadic()
	case reflect.Struct:
		for i, f := range t.Fields() {
			recipe.Fields = append(recipe.Fields, object.Field{
				Name:     f.Name,
				Tag:      f.Tag,
				PkgPath:  concrete.PathOf(f.Pkg),
				Embedded: f.Embedded,
				Type:     w.typ(f.Type),
				Offset:   t.Offset(i),
			})
		}
	}
}

var scalarComparisons = [...]object.ComparisonKind{
	reflect.Float32:    object.CompareFloat32,
	reflect.Float64:    object.CompareFloat64,
	reflect.Complex64:  object.CompareComplex64,
	reflect.Complex128: object.CompareComplex128,
	reflect.String:     object.CompareString,
}

// comparison returns the number of the comparison for t, which is comparable.
func (w *Writer) comparison(t *concrete.Type) object.ComparisonID {
	if t.IsRegular() {
		// All that are plain bytes of one size share a recipe.
		t = w.universe.Basic(reflect.Uint8).Array(t.Size())
	}
	t = t.Under()
	if id := w.comparisons[t]; id != 0 {
		return id
	}
	c := object.Comparison{Size: t.Size()}
	switch {
	case t.IsRegular():
		c.Kind = object.CompareBytes
	case t.Kind == reflect.Array:
		c.Kind = object.CompareArray
		c.Len = t.Len()
		c.Elem = w.comparison(t.Elem())
	case t.Kind == reflect.Struct:
		c.Kind = object.CompareStruct
		for offset, part := range t.ComparedParts {
			c.Parts = append(c.Parts, object.Part{Offset: offset, Comparison: w.comparison(part)})
		}
	case t.IsEmptyInterface():
		c.Kind = object.CompareEface
	case t.IsInterface():
		c.Kind = object.CompareIface
	default:
		c.Kind = scalarComparisons[t.Kind]
	}
	w.obj.Comparisons = append(w.obj.Comparisons, c)
	w.comparisons[t] = w.totals().comparisons
	return w.comparisons[t]
}
