package repl

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// parts returns the types that t is written with: its elements, fields, parameters
// and so on, or the type arguments of a defined type.
func parts(t types.Type) (list []types.Type) {
	switch t := types.Unalias(t).(type) {
	case *types.Map:
		return []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{t.Elem()}
	case *types.Named:
		return slices.Collect(t.TypeArgs().Types())
	case *types.Signature:
		return slices.Concat(parts(t.Params()), parts(t.Results()))
	case *types.Tuple:
		for v := range t.Variables() {
			list = append(list, v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			list = append(list, field.Type())
		}
	case *types.Interface:
		for m := range t.Methods() {
			list = append(list, m.Type())
		}
	}
	return list
}

// namesIn returns the defined types that t is written with.
func namesIn(t types.Type) (names []*types.TypeName) {
	seen := make(map[types.Type]bool)
	var visit func(types.Type)
	visit = func(t types.Type) {
		if t = types.Unalias(t); seen[t] {
			return
		}
		seen[t] = true
		if named, ok := t.(*types.Named); ok {
			names = append(names, named.Obj())
		}
		for _, part := range parts(t) {
			visit(part)
		}
	}
	visit(t)
	return names
}

// A speller writes the type of a variable that follows. It names the types that
// follow, so that the text means their new versions. Any other may have no name
// at the top level, or have lost it, and is given a hidden one.
type speller struct {
	*followers
	hidden map[string]types.Object
}

func (s speller) hide(t types.Type) string {
	name := fmt.Sprint("_type", len(s.hidden))
	s.hidden[name] = types.NewTypeName(token.NoPos, nil, name, t)
	return name
}

func (s speller) spell(t types.Type) string {
	if !s.concern(t) {
		return s.hide(t)
	}
	switch t := types.Unalias(t).(type) {
	case *types.Pointer:
		return "*" + s.spell(t.Elem())
	case *types.Slice:
		return "[]" + s.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), s.spell(t.Elem()))
	case *types.Map:
		return fmt.Sprintf("map[%s]%s", s.spell(t.Key()), s.spell(t.Elem()))
	case *types.Chan:
		arrows := [...]string{types.SendRecv: "chan", types.SendOnly: "chan<-", types.RecvOnly: "<-chan"}
		return fmt.Sprintf("%s (%s)", arrows[t.Dir()], s.spell(t.Elem()))
	case *types.Signature:
		return "func" + s.signature(t)
	case *types.Struct:
		return s.structure(t)
	case *types.Interface:
		var methods []string
		for m := range t.Methods() {
			methods = append(methods, m.Name()+s.signature(m.Signature()))
		}
		return "interface{" + strings.Join(methods, "; ") + "}"
	}
	named := types.Unalias(t).(*types.Named)
	name := named.Obj().Name()
	if !s.types[named.Obj()] {
		name = s.hide(named.Origin())
	}
	if named.TypeArgs().Len() > 0 {
		name += "[" + strings.Join(s.list(parts(named)), ", ") + "]"
	}
	return name
}

func (s speller) list(list []types.Type) []string {
	texts := make([]string, len(list))
	for i, t := range list {
		texts[i] = s.spell(t)
	}
	return texts
}

func (s speller) signature(sig *types.Signature) string {
	params := parts(sig.Params())
	texts := s.list(params)
	if last := len(params) - 1; sig.Variadic() {
		texts[last] = "..." + s.spell(parts(params[last])[0])
	}
	return fmt.Sprintf("(%s) (%s)", strings.Join(texts, ", "), strings.Join(s.list(parts(sig.Results())), ", "))
}

// structure cannot spell an embedded field whose type is hidden. The comparison of
// shapes finds that out, and the variable keeps its type.
func (s speller) structure(t *types.Struct) string {
	fields := s.list(parts(t))
	for i := range fields {
		if field := t.Field(i); !field.Embedded() {
			fields[i] = field.Name() + " " + fields[i]
		}
		if t.Tag(i) != "" {
			fields[i] += " " + strconv.Quote(t.Tag(i))
		}
	}
	return "struct{" + strings.Join(fields, "; ") + "}"
}

// A comparison decides whether memory of one type may be used as another. It may
// if the two differ only in that some defined types have followed, and if those
// are still made the same way.
type comparison struct {
	followed map[types.Object]bool
	known    map[[2]*types.Named]bool // assumed to hold while it is being decided
}

func (c comparison) sameShape(old, new types.Type) bool {
	old, new = types.Unalias(old), types.Unalias(new)
	if types.Identical(old, new) {
		return true
	}
	if reflect.TypeOf(old) != reflect.TypeOf(new) || outline(old) != outline(new) ||
		!slices.EqualFunc(parts(old), parts(new), c.sameShape) {
		return false
	}
	named, ok := old.(*types.Named)
	if !ok {
		return true
	}
	pair := [2]*types.Named{named.Origin(), new.(*types.Named).Origin()}
	if _, seen := c.known[pair]; !seen {
		c.known[pair] = true
		c.known[pair] = pair[0] == pair[1] || c.followed[named.Obj()] && c.sameShape(pair[0].Underlying(), pair[1].Underlying())
	}
	return c.known[pair]
}

// outline returns what tells t from another type of its kind that has the same parts.
func outline(t types.Type) string {
	var text []byte
	switch t := t.(type) {
	case *types.Basic:
		return t.Name()
	case *types.Named:
		return t.Obj().Name()
	case *types.TypeParam:
		return fmt.Sprint(t.Index())
	case *types.Array:
		return fmt.Sprint(t.Len())
	case *types.Chan:
		return fmt.Sprint(t.Dir())
	case *types.Signature:
		return fmt.Sprint(t.Params().Len(), t.Variadic())
	case *types.Struct:
		for i := range t.NumFields() {
			text = fmt.Appendf(text, "%s %t %q;", t.Field(i).Id(), t.Field(i).Embedded(), t.Tag(i))
		}
	case *types.Interface:
		for m := range t.Methods() {
			text = fmt.Appendf(text, "%s;", m.Id())
		}
	}
	return string(text)
}
