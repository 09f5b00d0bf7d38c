package debugger

import (
	"fmt"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// These bound a summary, which is one line in an editor.
const (
	maxString  = 4096 // bytes of a string that stands alone
	maxNested  = 64   // those of one within another value
	maxItems   = 16   // elements, entries or fields
	maxDepth   = 3
	maxSummary = 400 // bytes past which no further item is begun
)

// Summary returns the value as one line, much as Go would write it. What does not fit is left out.
func (v Variable) Summary() string {
	if !v.isTuple {
		return summarise(v.value, maxString)
	}
	results := make([]string, len(v.results))
	for i, result := range v.results {
		results[i] = result.Summary()
	}
	return strings.Join(results, ", ")
}

// summarise describes the addressable x. If that is a string, it shows at most limit bytes.
func summarise(x reflect.Value, limit int) string {
	s := &summary{stringLimit: limit}
	if err := readSafely(func() { s.value(x, 0) }); err != nil {
		return "<" + err.Error() + ">"
	}
	return s.String()
}

type summary struct {
	strings.Builder
	stringLimit int
}

// value writes x, which is within depth other values. Only the outermost has its type written.
func (s *summary) value(x reflect.Value, depth int) {
	if isNillable(x.Kind()) && x.IsNil() {
		s.WriteString("nil")
		return
	}
	switch x.Kind() {
	case reflect.String:
		s.text(x.String(), depth)
	case reflect.Interface:
		s.held(copyOf(x.Elem()), depth)
	case reflect.Pointer:
		if depth >= maxDepth {
			fmt.Fprintf(s, "%#x", x.Pointer())
			return
		}
		s.WriteString("&")
		if next := x.Elem().Kind(); next == reflect.Pointer || next == reflect.Interface {
			depth++ // These can form a cycle by themselves.
		}
		s.value(x.Elem(), depth)
	case reflect.Struct:
		s.structure(x, depth)
	case reflect.Slice, reflect.Array:
		s.items(x, depth, x.Len(), func(i int) { s.value(x.Index(i), depth+1) })
	case reflect.Map:
		s.entries(x, depth)
	case reflect.Chan:
		fmt.Fprintf(s, "%v %d/%d", x.Type(), x.Len(), x.Cap())
	case reflect.Func:
		s.WriteString(runtime.FuncForPC(x.Pointer()).Name())
	case reflect.UnsafePointer:
		fmt.Fprintf(s, "%#x", x.Pointer())
	default:
		s.scalar(x)
	}
}

// scalar writes a boolean or a number. Package fmt would call its methods.
func (s *summary) scalar(x reflect.Value) {
	switch {
	case x.Type() == reflect.TypeFor[time.Duration]():
		s.WriteString(time.Duration(x.Int()).String())
	case x.CanInt():
		fmt.Fprint(s, x.Int())
	case x.CanUint():
		fmt.Fprint(s, x.Uint())
	case x.CanFloat():
		s.WriteString(strconv.FormatFloat(x.Float(), 'g', -1, x.Type().Bits()))
	case x.CanComplex():
		s.WriteString(strconv.FormatComplex(x.Complex(), 'g', -1, x.Type().Bits()))
	default:
		fmt.Fprint(s, x.Bool())
	}
}

func (s *summary) text(text string, depth int) {
	limit := s.stringLimit
	if depth > 0 {
		limit = maxNested
	}
	if len(text) <= limit {
		s.WriteString(strconv.Quote(text))
		return
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	fmt.Fprintf(s, "%q... (%d bytes)", text[:limit], len(text))
}

// held writes what an interface holds, with its type unless the value shows that.
func (s *summary) held(x reflect.Value, depth int) {
	isScalar := x.Kind() <= reflect.Complex128 || x.Kind() == reflect.String
	isNil := isNillable(x.Kind()) && x.IsNil()
	if !isScalar && !isNil {
		s.value(x, depth)
		return
	}
	if isNil {
		fmt.Fprintf(s, "(%v)(nil)", x.Type())
		return
	}
	fmt.Fprintf(s, "%v(", x.Type())
	s.value(x, depth)
	s.WriteString(")")
}

func (s *summary) structure(x reflect.Value, depth int) {
	if t, ok := reflect.TypeAssert[time.Time](x); ok {
		s.WriteString(t.Format(time.RFC3339Nano))
		return
	}
	s.items(x, depth, x.NumField(), func(i int) {
		s.WriteString(x.Type().Field(i).Name + ": ")
		s.value(fieldOf(x, i), depth+1)
	})
}

func (s *summary) entries(x reflect.Value, depth int) {
	// To read a map stops the world, which is too much for one that the user may never look at.
	if depth > 0 {
		fmt.Fprintf(s, "{%d entries}", x.Len())
		return
	}
	entries, err := Variable{value: x}.entries(maxChildren)
	if err != nil {
		fmt.Fprintf(s, "<%v>", err)
		return
	}
	s.items(x, depth, len(entries), func(i int) {
		s.WriteString(entries[i].Name + ": ")
		s.value(entries[i].value, depth+1)
	})
}

// items writes the n parts of x in braces, as far as there is room.
func (s *summary) items(x reflect.Value, depth, n int, item func(i int)) {
	if depth == 0 {
		s.WriteString(x.Type().String())
	}
	s.WriteString("{")
	shown := 0
	for ; shown < n; shown++ {
		if shown > 0 {
			s.WriteString(", ")
		}
		if shown == maxItems || depth >= maxDepth || s.Len() > maxSummary {
			s.WriteString("...")
			break
		}
		item(shown)
	}
	s.WriteString("}")
	if shown < n && depth == 0 && x.Kind() != reflect.Struct {
		fmt.Fprintf(s, " (len %d)", x.Len())
	}
}
