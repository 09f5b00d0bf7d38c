package console

import (
	"cmp"
	"fmt"
	"math/big"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/tools/repl"
)

// FormatValues returns the line that is printed for the values of an expression.
func FormatValues(values ...repl.Value) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = formatValue(v)
	}
	return strings.Join(texts, ", ")
}

// formatValue returns a value and its type: 3 (int), or EOF (error: *errors.errorString).
func formatValue(v repl.Value) string {
	var p printer
	p.value(reflect.ValueOf(v.Value), 0)
	switch {
	case v.Type == "untyped nil":
		return "nil"
	case v.Interface && v.Value != nil:
		dynamicType := strings.ReplaceAll(reflect.TypeOf(v.Value).String(), "main.", "")
		return fmt.Sprintf("%s (%s: %s)", p.String(), v.Type, dynamicType)
	}
	return fmt.Sprintf("%s (%s)", p.String(), v.Type)
}

// A printer writes values much as %+v does. Unlike that, it quotes strings, tells nil
// from empty, follows pointers, and gives up on what is long, deep or cyclic, where
// fmt would flood the screen or overflow the stack.
type printer struct {
	strings.Builder
	path []reference // the references that lead to the current value, to find cycles
}

// A reference identifies what a pointer, map or slice refers to. The address alone would
// not, as a struct shares it with its first field, and a slice with a shorter one.
type reference struct {
	typ    reflect.Type
	addr   uintptr
	length int
}

// The printer leaves out what goes past these limits.
const (
	maxElements = 100     // in one list
	maxDepth    = 8       // of nesting
	maxBytes    = 8 << 10 // of one string, and of the output before a list is cut short
)

func (p *printer) value(v reflect.Value, depth int) {
	kind := v.Kind()
	if kind == reflect.Interface {
		p.value(v.Elem(), depth)
		return
	}
	// A method might panic on a nil pointer, whereas it can describe a nil slice or map.
	if kind == reflect.Invalid || kind == reflect.Pointer && v.IsNil() {
		p.WriteString("nil")
		return
	}
	if p.tryMethod(v) {
		return
	}
	if canBeNil(kind) && v.IsNil() {
		p.WriteString("nil")
		return
	}

	switch kind {
	case reflect.String:
		p.quoted(v.String())
	case reflect.Func:
		name := runtime.FuncForPC(v.Pointer()).Name()
		p.WriteString("func " + strings.TrimPrefix(name, "main."))
	case reflect.Chan:
		fmt.Fprintf(p, "%#x len %d cap %d", v.Pointer(), v.Len(), v.Cap())
	case reflect.Pointer, reflect.Map, reflect.Slice:
		p.referent(v, depth)
	case reflect.Array, reflect.Struct:
		p.aggregate(v, depth)
	default:
		fmt.Fprint(p, v)
	}
}

func (p *printer) quoted(s string) {
	shown := s[:min(len(s), maxBytes)]
	p.WriteString(strconv.Quote(shown))
	if len(shown) < len(s) {
		fmt.Fprintf(p, "... %d more", len(s)-len(shown))
	}
}

func canBeNil(kind reflect.Kind) bool {
	switch kind {
	case reflect.Pointer, reflect.UnsafePointer, reflect.Map, reflect.Slice, reflect.Func, reflect.Chan, reflect.Interface:
		return true
	}
	return false
}

// tryMethod lets a value describe itself, and reports whether it could.
func (p *printer) tryMethod(v reflect.Value) bool {
	if !v.CanInterface() {
		return false
	}
	if err, ok := v.Interface().(error); ok && guard.WrapsEndlessly(err) {
		return false
	}
	switch x := v.Interface().(type) {
	case *big.Float:
		fmt.Fprintf(p, "%.20g", x) // all its digits might take minutes
	case reflect.Value:
		p.value(x, maxDepth/2)
	case error, fmt.Stringer:
		fmt.Fprint(p, x)
	default:
		return false
	}
	return true
}

// referent writes what a pointer, map or slice refers to, unless that is being written already.
func (p *printer) referent(v reflect.Value, depth int) {
	ref := reference{typ: v.Type(), addr: v.Pointer()}
	if v.Kind() == reflect.Slice {
		ref.length = v.Len()
	}
	if slices.Contains(p.path, ref) {
		p.WriteString("<cycle>")
		return
	}
	p.path = append(p.path, ref)
	if v.Kind() != reflect.Pointer {
		p.aggregate(v, depth)
	} else if depth < maxDepth {
		p.WriteByte('&')
		p.value(v.Elem(), depth+1)
	} else {
		p.WriteString("&...")
	}
	p.path = p.path[:len(p.path)-1]
}

// aggregate writes the fields of a struct, or the contents of a map, array or slice.
func (p *printer) aggregate(v reflect.Value, depth int) {
	switch v.Kind() {
	case reflect.Struct:
		p.list("{", "}", v.NumField(), depth, func(i int) {
			p.WriteString(v.Type().Field(i).Name + ":")
			p.value(v.Field(i), depth+1)
		})
	case reflect.Map:
		// The elements are collected with the keys, as looking up a key would miss a NaN.
		type entry struct{ key, elem reflect.Value }
		var entries []entry
		for key, elem := range v.Seq2() {
			entries = append(entries, entry{key, elem})
		}
		slices.SortFunc(entries, func(x, y entry) int { return compareKeys(x.key, y.key) })
		p.list("map[", "]", len(entries), depth, func(i int) {
			p.value(entries[i].key, depth+1)
			p.WriteByte(':')
			p.value(entries[i].elem, depth+1)
		})
	default:
		p.list("[", "]", v.Len(), depth, func(i int) { p.value(v.Index(i), depth+1) })
	}
}

// list writes n elements between brackets, or as many as the limits allow.
func (p *printer) list(left, right string, n, depth int, element func(int)) {
	p.WriteString(left)
	for i := range n {
		if i > 0 {
			p.WriteByte(' ')
		}
		if i == maxElements || depth >= maxDepth || p.Len() > maxBytes {
			fmt.Fprintf(p, "... %d more", n-i)
			break
		}
		element(i)
	}
	p.WriteString(right)
}

// compareKeys orders the keys of a map without calling their methods.
func compareKeys(x, y reflect.Value) int {
	if x.Kind() == reflect.Interface {
		x, y = x.Elem(), y.Elem()
	}
	switch {
	case !x.IsValid() || !y.IsValid():
		return cmp.Compare(x.Kind(), y.Kind())
	case x.Type() != y.Type():
		return strings.Compare(x.Type().String(), y.Type().String())
	case x.CanInt():
		return cmp.Compare(x.Int(), y.Int())
	case x.CanUint():
		return cmp.Compare(x.Uint(), y.Uint())
	case x.CanFloat():
		return cmp.Compare(x.Float(), y.Float())
	}
	order := 0
	switch x.Kind() {
	case reflect.String:
		order = strings.Compare(x.String(), y.String())
	case reflect.Bool:
		order = strings.Compare(strconv.FormatBool(x.Bool()), strconv.FormatBool(y.Bool()))
	case reflect.Struct:
		for i := 0; i < x.NumField() && order == 0; i++ {
			order = compareKeys(x.Field(i), y.Field(i))
		}
	case reflect.Array:
		for i := 0; i < x.Len() && order == 0; i++ {
			order = compareKeys(x.Index(i), y.Index(i))
		}
	}
	return order
}
