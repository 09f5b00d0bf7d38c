package debugger

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"reflect"
	"runtime/debug"
	"slices"

	"github.com/graftgo/graft/internal/process/goabi"
)

// A Variable is a value in the program's memory, or a part of one. To look at it runs no loaded code.
type Variable struct {
	Name       string
	Expression string // that yields it in its frame; empty if there is none
	pkgPath    string // of that frame, which decides the fields that an expression may name

	// The value is addressable, also where Go's is not. It is then a copy, which
	// writeBack puts into the map or the interface that it has come from.
	value     reflect.Value
	writeBack func()

	// The results of a call have no value, unless there is just one.
	isTuple bool
	results []Variable
}

// maxChildren bounds what one request gets. A client can ask for the elements of a slice in pages.
const maxChildren = 1000

// Type returns the name of the static type.
func (v Variable) Type() string {
	if v.isTuple {
		return ""
	}
	return v.value.Type().String()
}

// Shape reports whether v has children, and how many of them are elements that can be had in pages.
func (v Variable) Shape() (hasChildren bool, elements int) {
	if v.isTuple {
		return len(v.results) > 0, 0
	}
	_ = readSafely(func() { // What cannot be read has no children, and its summary says why.
		x := v.content().value
		switch x.Kind() {
		case reflect.Slice, reflect.Array:
			hasChildren, elements = x.Len() > 0, x.Len()
		case reflect.Map:
			hasChildren = x.Len() > 0
		case reflect.Struct:
			hasChildren = x.NumField() > 0
		case reflect.Pointer:
			hasChildren = !x.IsNil()
		}
	})
	return hasChildren, elements
}

// Children returns the parts of v. Of a slice or an array it returns count elements from start on, where 0 means all.
func (v Variable) Children(start, count int) (children []Variable, err error) {
	if v.isTuple {
		return v.results, nil
	}
	if count <= 0 || count > maxChildren {
		count = maxChildren
	}
	var mapErr error
	err = readSafely(func() {
		v := v.content()
		switch x := v.value; x.Kind() {
		case reflect.Slice, reflect.Array:
			for i := max(start, 0); i < x.Len() && len(children) < count; i++ {
				children = append(children, v.element(i))
			}
		case reflect.Struct:
			for i := range x.NumField() {
				children = append(children, v.field(i))
			}
		case reflect.Map:
			children, mapErr = v.entries(maxChildren)
		case reflect.Pointer:
			children = []Variable{{Name: "*", Expression: v.extend("(*%s)"), pkgPath: v.pkgPath, value: x.Elem()}}
		}
	})
	return children, cmp.Or(err, mapErr)
}

// content looks through an interface, and then through a pointer to something that has parts.
// So the fields of a *T are one step away, as they are in Go.
func (v Variable) content() Variable {
	if holder := v; holder.value.Kind() == reflect.Interface && !holder.value.IsNil() {
		held := copyOf(holder.value.Elem())
		v = holder.part("", "", held)
		v.writeBack = holder.after(func() { holder.value.Set(held) })
	}
	if v.value.Kind() == reflect.Pointer {
		switch target := v.value.Elem(); target.Kind() {
		case reflect.Struct, reflect.Array:
			return Variable{Expression: v.Expression, pkgPath: v.pkgPath, value: target}
		}
	}
	return v
}

// part returns a variable that is stored within v.
func (v Variable) part(name, expression string, value reflect.Value) Variable {
	return Variable{Name: name, Expression: expression, pkgPath: v.pkgPath, value: value, writeBack: v.writeBack}
}

// after returns a function that calls store, and then puts v back.
func (v Variable) after(store func()) func() {
	return func() {
		store()
		if v.writeBack != nil {
			v.writeBack()
		}
	}
}

// extend formats a longer expression whose first argument is that of v, if v has one.
func (v Variable) extend(format string, args ...any) string {
	if v.Expression == "" {
		return ""
	}
	return fmt.Sprintf(format, append([]any{asOperand(v.Expression)}, args...)...)
}

// asOperand puts parentheses around an expression that a selector would not apply to as a whole.
func asOperand(expression string) string {
	for _, c := range expression {
		isPlain := c == '.' || c == '[' || c == ']' || token.IsIdentifier("_"+string(c))
		if !isPlain {
			return "(" + expression + ")"
		}
	}
	return expression
}

func (v Variable) element(i int) Variable {
	element := v.part(fmt.Sprintf("[%d]", i), v.extend("%s[%d]", i), v.value.Index(i))
	if v.value.Kind() == reflect.Slice { // It is not stored within v.
		element.writeBack = nil
	}
	return element
}

func (v Variable) field(i int) Variable {
	declared := v.value.Type().Field(i)
	field := v.part(declared.Name, "", fieldOf(v.value, i))
	if declared.IsExported() || declared.PkgPath == v.pkgPath && declared.Name != "_" {
		field.Expression = v.extend("%s.%s", declared.Name)
	}
	return field
}

// fieldOf returns a field of an addressable struct as if it were exported.
func fieldOf(x reflect.Value, i int) reflect.Value {
	field := x.Field(i)
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

func copyOf(x reflect.Value) reflect.Value {
	result := reflect.New(x.Type()).Elem()
	result.Set(x)
	return result
}

var errBusyMap = errors.New("another goroutine is writing to the map")

// entries returns at most n elements of a map in order, each named by its key.
func (v Variable) entries(n int) ([]Variable, error) {
	m := v.value
	keys, elems, ok := goabi.MapEntries(m, n)
	if !ok {
		return nil, errBusyMap
	}
	order := make([]int, keys.Len())
	names := make([]string, keys.Len())
	for i := range order {
		order[i] = i
		names[i] = summarise(keys.Index(i), maxNested)
	}
	slices.SortFunc(order, func(i, j int) int {
		return cmp.Or(compareNumbers(keys.Index(i), keys.Index(j)), cmp.Compare(names[i], names[j]))
	})

	entries := make([]Variable, len(order))
	seen := make(map[string]int)
	for at, i := range order {
		key, elem := keys.Index(i), elems.Index(i)
		entry := Variable{Name: names[i], pkgPath: v.pkgPath, value: elem, writeBack: func() { m.SetMapIndex(key, elem) }}
		if key.CanInt() || key.CanUint() || key.Kind() == reflect.String && key.Len() <= maxNested {
			entry.Expression = v.extend("%s[%s]", names[i])
		}
		// A client says by its name which one to set, and two keys may look alike.
		seen[names[i]]++
		if n := seen[names[i]]; n > 1 {
			entry.Name += fmt.Sprintf(" #%d", n)
		}
		entries[at] = entry
	}
	return entries, nil
}

// compareNumbers returns 0 unless x and y are numbers.
func compareNumbers(x, y reflect.Value) int {
	switch {
	case x.CanInt():
		return cmp.Compare(x.Int(), y.Int())
	case x.CanUint():
		return cmp.Compare(x.Uint(), y.Uint())
	case x.CanFloat():
		return cmp.Compare(x.Float(), y.Float())
	}
	return 0
}

// readSafely calls read, which may meet a bad pointer: the program can have made one with
// package unsafe, and the host may be changing a value as it is read.
func readSafely(read func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("unreadable: %v", cause)
		}
	}()
	read()
	return nil
}
