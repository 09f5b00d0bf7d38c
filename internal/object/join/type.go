package join

import (
	"cmp"

	"github.com/graftgo/graft/internal/object"
)

// typ returns the new number of a type of in. Of the recipes with one key, the first that is reached counts.
func (j *Joiner) typ(in *input, id object.TypeID) object.TypeID {
	if id == 0 {
		return 0
	}
	t := &in.types[id-1]
	switch {
	case t.joined != 0:
		return t.joined
	case j.types[t.key] != 0:
		t.joined = j.types[t.key]
	case t.Origin == object.Elsewhere:
		t.joined = j.typ(j.declarer(t))
	default:
		j.copyType(in, id)
		return t.joined
	}
	j.complete(in, t)
	return t.joined
}

// declarer returns the recipe for a type of another package.
func (j *Joiner) declarer(t *recipe) (*input, object.TypeID) {
	from := j.inputs[t.PkgPath]
	if from == nil || from.exportedType(t.key) == 0 {
		panic(&danglingError{"type", t.PkgPath})
	}
	return from, from.exportedType(t.key)
}

// copyType adds a recipe to the object.
func (j *Joiner) copyType(in *input, id object.TypeID) {
	// Types refer to one another in cycles, so the number comes before the recipe.
	t := &in.types[id-1]
	j.last.typ++
	t.joined = j.last.typ
	j.types[t.key] = t.joined
	index := len(j.obj.Types)
	j.obj.Types = append(j.obj.Types, object.Type{})
	if host := in.hostTypes[id]; host != nil {
		j.hostTypes[t.joined] = host
	}

	t.Layout = j.layout(in, t.Layout)
	t.Comparison = j.comparison(in, t.Comparison)
	t.KeyComparison = j.comparison(in, t.KeyComparison)
	for _, part := range []*object.TypeID{&t.Pointer, &t.Elem, &t.Type.Key, &t.Slice, &t.Under} {
		*part = j.typ(in, *part)
	}
	for _, list := range [][]object.TypeID{t.Args, t.Params, t.Results} {
		for i := range list {
			list[i] = j.typ(in, list[i])
		}
	}
	for i := range t.Fields {
		t.Fields[i].Type = j.typ(in, t.Fields[i].Type)
	}
	for i := range t.Methods {
		m := &t.Methods[i]
		m.Type = j.typ(in, m.Type)
		m.Ifn = j.symbol(in, m.Ifn)
		m.Tfn = j.symbol(in, m.Tfn)
	}

	// Meanwhile another package's recipe may have been reached, and have left its mark.
	meanwhile := j.obj.Types[index]
	t.Pointer = cmp.Or(t.Pointer, meanwhile.Pointer)
	t.Hash = cmp.Or(t.Hash, meanwhile.Hash)
	j.obj.Types[index] = *t.Type
}

// complete adds to the recipe that counts what t, another recipe for the same type, has
// beyond it. A package fills in these two fields only if its own code needs them.
func (j *Joiner) complete(in *input, t *recipe) {
	index := t.joined - j.firstType
	if index < 0 {
		return // an earlier object has the type, and its descriptor is made
	}
	if j.obj.Types[index].Pointer == 0 {
		pointer := j.typ(in, t.Pointer) // this may move the table
		j.obj.Types[index].Pointer = pointer
	}
	j.obj.Types[index].Hash = cmp.Or(j.obj.Types[index].Hash, t.Hash)
}

// layout returns the new number of a layout of in.
func (j *Joiner) layout(in *input, id object.LayoutID) object.LayoutID {
	if id == 0 {
		return 0
	}
	e := &in.layouts[id-1]
	if e.joined != 0 {
		return e.joined
	}
	l := e.value
	content := append(object.Describe("").Number(l.Size).Number(l.Align), l.Mask...)
	e.joined = j.layouts[string(content)]
	if e.joined == 0 {
		j.obj.Layouts = append(j.obj.Layouts, *l)
		j.last.layout++
		e.joined = j.last.layout
		j.layouts[string(content)] = e.joined
	}
	return e.joined
}

// comparison returns the new number of a comparison of in. Its parts get theirs first.
func (j *Joiner) comparison(in *input, id object.ComparisonID) object.ComparisonID {
	if id == 0 {
		return 0
	}
	e := &in.comparisons[id-1]
	if e.joined != 0 {
		return e.joined
	}
	c := e.value
	c.Elem = j.comparison(in, c.Elem)
	content := object.Describe("").Number(int64(c.Kind)).Number(c.Size).Number(c.Len).Number(int64(c.Elem))
	for i := range c.Parts {
		p := &c.Parts[i]
		p.Comparison = j.comparison(in, p.Comparison)
		content = content.Number(p.Offset).Number(int64(p.Comparison))
	}
	e.joined = j.comparisons[string(content)]
	if e.joined == 0 {
		j.obj.Comparisons = append(j.obj.Comparisons, *c)
		j.last.comparison++
		e.joined = j.last.comparison
		j.comparisons[string(content)] = e.joined
	}
	return e.joined
}
