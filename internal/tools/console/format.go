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

	"github.com/graftgo/graft/internal/tools/repl"
)

func formatResult(r repl.Result) string {
	texts := make([]string, len(r.Values))
	for i, v := range r.Values {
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
		return fmt.Sprintf("%s (%s: %s)", p.String(), v.Type, strings.ReplaceAll(reflect.TypeOf(v.Value).String(), "main.", ""))
	}
	return fmt.Sprintf("%s (%s)", p.String(), v.Type)
}

// A printer writes values much as %+v does. Unlike that, it quotes strings, tells nil
// from empty, follows pointers, and gives up on what is long, deep or cyclic, where
// fmt would flood the screen or overflow the stack.
type printer struct {
	strings.Builder
	path []reference // that lead to the current value
}

type reference struct {
	typ    reflect.Type
	addr   uintptr
	length int
}

const (
	maxElements = 100
	maxDepth    = 8
	maxBytes    = 8 << 10
)

func (p *printer) value(v reflect.Value, depth int) {
	switch kind := v.Kind(); {
	case kind == reflect.Invalid:
		p.WriteString("nil")
	case kind == reflect.Interface:
		p.value(v.Elem(), depth)
	case kind == reflect.Pointer && v.IsNil():
		p.WriteString("nil")
	case p.byMethod(v):
	case isReference(kind) && v.IsNil():
		p.WriteString("nil")
	case kind == reflect.String:
		p.WriteString(strconv.Quote(v.String()[:min(v.Len(), maxBytes)]))
		if v.Len() > maxBytes {
			fmt.Fprintf(p, "... %d more", v.Len()-maxBytes)
		}
	case kind == reflect.Func:
		p.WriteString("func " + strings.TrimPrefix(runtime.FuncForPC(v.Pointer()).Name(), "main."))
	case kind == reflect.Chan:
		fmt.Fprintf(p, "%#x len %d cap %d", v.Pointer(), v.Len(), v.Cap())
	case kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice:
		p.follow(v, depth)
	case kind == reflect.Array || kind == reflect.Struct:
		p.aggregate(v, depth)
	default:
		fmt.Fprint(p, v)
	}
}

func isReference(kind reflect.Kind) bool {
	return kind == reflect.Map || kind == reflect.Slice || kind == reflect.Func || kind == reflect.Chan || kind == reflect.UnsafePointer
}

// byMethod lets a value describe itself, and reports whether it could.
func (p *printer) byMethod(v reflect.Value) bool {
	if !v.CanInterface() {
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

func (p *printer) follow(v reflect.Value, depth int) {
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
	} else if p.WriteByte('&'); depth < maxDepth {
		p.value(v.Elem(), depth+1)
	} else {
		p.WriteString("...")
	}
	p.path = p.path[:len(p.path)-1]
}

func (p *printer) aggregate(v reflect.Value, depth int) {
	switch v.Kind() {
	case reflect.Struct:
		p.list("{", "}", v.NumField(), depth, func(i int) {
			p.WriteString(v.Type().Field(i).Name + ":")
			p.value(v.Field(i), depth+1)
		})
	case reflect.Map:
		var entries [][2]reflect.Value // looking up a key would miss a NaN
		for key, elem := range v.Seq2() {
			entries = append(entries, [2]reflect.Value{key, elem})
		}
		slices.SortFunc(entries, func(x, y [2]reflect.Value) int { return compareKeys(x[0], y[0]) })
		p.list("map[", "]", len(entries), depth, func(i int) {
			p.value(entries[i][0], depth+1)
			p.WriteByte(':')
			p.value(entries[i][1], depth+1)
		})
	default:
		p.list("[", "]", v.Len(), depth, func(i int) { p.value(v.Index(i), depth+1) })
	}
}

func (p *printer) list(open, shut string, n, depth int, element func(int)) {
	p.WriteString(open)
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
	p.WriteString(shut)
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
