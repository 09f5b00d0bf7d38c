package inspect

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// These bounds keep a value to one line, and end a cycle of slices, maps or interfaces.
const (
	maxText  = 40
	maxDepth = 3
	maxElems = 8
)

// format writes v much as fmt would, but calls none of its methods.
func format(v reflect.Value) string { return formatAt(v, 0) }

// formatAt formats a value that is nested depth deep in another, and cuts the text to maxText.
func formatAt(v reflect.Value, depth int) string {
	text := formatWhole(v, depth)
	if utf8.RuneCountInString(text) > maxText {
		return string([]rune(text)[:maxText-1]) + "…"
	}
	return text
}

// formatWhole is formatAt without the cut.
func formatWhole(v reflect.Value, depth int) string {
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return strconv.FormatBool(v.Bool())
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())
	case v.CanComplex():
		return strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits())
	case kind == reflect.String:
		shown := min(v.Len(), utf8.UTFMax*maxText) // More than this would be cut anyway.
		return strconv.Quote(v.String()[:shown])
	case kind == reflect.Struct:
		return "{" + formatList(v.NumField(), v.Field, depth) + "}"
	case kind != reflect.Array && v.IsNil():
		return "nil"
	case kind == reflect.Array, kind == reflect.Slice:
		return "[" + formatList(v.Len(), v.Index, depth) + "]"
	case kind == reflect.Interface:
		elem := v.Elem()
		if canBeNil(elem.Kind()) && elem.IsNil() {
			return "(" + elem.Type().String() + ")(nil)"
		}
		return formatWhole(elem, depth)
	case kind == reflect.Map:
		return formatMap(v, depth)
	case kind == reflect.Func:
		return codeAt(v.Pointer()).Name
	}
	return Address(v.Pointer()).String()
}

// formatList returns the first of n elements, with spaces between them.
func formatList(n int, elem func(int) reflect.Value, depth int) string {
	var elems []string
	for i := range n {
		if depth == maxDepth || i == maxElems {
			elems = append(elems, "…")
			break
		}
		elems = append(elems, formatAt(elem(i), depth+1))
	}
	return strings.Join(elems, " ")
}

func formatMap(v reflect.Value, depth int) string {
	if depth == maxDepth || v.Len() > maxElems {
		return "map[" + count(v.Len(), "key") + "]"
	}
	var entries []string
	for key, elem := range v.Seq2() {
		entries = append(entries, formatAt(key, depth+1)+":"+formatAt(elem, depth+1))
	}
	slices.Sort(entries)
	return "map[" + strings.Join(entries, " ") + "]"
}

func canBeNil(kind reflect.Kind) bool {
	switch kind {
	case reflect.Chan, reflect.Func, reflect.Map, reflect.Pointer, reflect.Slice, reflect.UnsafePointer:
		return true
	}
	return false
}
