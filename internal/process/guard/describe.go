package guard

import (
	"context"
	"fmt"
	"reflect"
	"time"
)

// The value of a panic is the plugin's, and may be as broken as the code that made it. Its
// methods can recurse, loop, block or panic, and it can contain itself. So Graft calls those
// methods only under guard, and gives the value to package fmt or errors, whose recursions no
// guard sees, only after it has found the value's end.

// These bound the looking at a value.
const (
	examineTime = 500 * time.Millisecond
	maxParts    = 50_000 // of a value
	maxNesting  = 200
)

// examiner guards the methods of such values.
var examiner = NewEngine(Config{Limits: Limits{Grace: -1}})

// examine returns what look returns, or reports false if that panics or takes too long.
// Look has a goroutine of its own, which is left behind if it is stuck in the host's code.
func examine[T any](look func() T) (result T, ok bool) {
	ctx, cancel := context.WithTimeout(context.Background(), examineTime)
	defer cancel()
	results := make(chan T, 1)
	go func() {
		defer close(results)
		_ = examiner.Do(ctx, func() {
			defer func() { _ = recover() }() // Or else Do would examine this panic too.
			results <- look()
		})
	}()
	select {
	case result, ok = <-results:
	case <-ctx.Done():
	}
	return result, ok
}

// describe formats a panic's value as fmt.Sprint does, or else gives its type.
func describe(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	fallback := fmt.Sprintf("value of type %T", value)
	text, ok := examine(func() string {
		if !new(walk).value(reflect.ValueOf(value), 0) {
			return fallback
		}
		if err, ok := value.(error); ok {
			return err.Error() // Package fmt would print a stop as if it were the text.
		}
		if s, ok := value.(fmt.Stringer); ok {
			return s.String()
		}
		return fmt.Sprint(value)
	})
	if !ok {
		return fallback
	}
	return text
}

// WrapsEndlessly reports whether following what err wraps never comes to an end, or not soon.
// Its Error method is then likely to recurse, perhaps in the host's code.
func WrapsEndlessly(err error) bool { return !new(walk).wrapped(err, 0) }

// A walk goes over a value, and reports false if it meets a bound before the end.
type walk struct {
	parts int
}

func (w *walk) step(nesting int) bool {
	w.parts++
	return w.parts <= maxParts && nesting <= maxNesting
}

// value goes where package fmt would.
func (w *walk) value(v reflect.Value, nesting int) bool {
	if !w.step(nesting) {
		return false
	}
	if v.IsValid() && v.CanInterface() {
		switch x := v.Interface().(type) {
		case reflect.Value:
			return w.value(x, 0) // Its nesting starts again, but its parts count.
		case error:
			// The text of an error usually includes that of the errors that it wraps.
			return w.wrapped(x, nesting)
		case fmt.Formatter, fmt.Stringer:
			return true
		}
	}
	ends := true
	switch v.Kind() {
	case reflect.Interface:
		ends = w.value(v.Elem(), nesting+1)
	case reflect.Pointer:
		ends = nesting > 0 || w.value(v.Elem(), nesting+1) // An inner one is printed as an address.
	case reflect.Struct:
		for i := 0; ends && i < v.NumField(); i++ {
			ends = w.value(v.Field(i), nesting+1)
		}
	case reflect.Array, reflect.Slice:
		for i := 0; ends && i < v.Len(); i++ {
			ends = w.value(v.Index(i), nesting+1)
		}
	case reflect.Map:
		for entry := v.MapRange(); ends && entry.Next(); {
			ends = w.value(entry.Key(), nesting+1) && w.value(entry.Value(), nesting+1)
		}
	}
	return ends
}

// wrapped goes where errors.Is would.
func (w *walk) wrapped(err error, nesting int) bool {
	if !w.step(nesting) {
		return false
	}
	for _, inner := range unwrap(err) {
		if !w.wrapped(inner, nesting+1) {
			return false
		}
	}
	return true
}

// unwrap returns the errors that err wraps, or none if asking it panics.
func unwrap(err error) []error {
	defer func() { _ = recover() }()
	switch err := err.(type) {
	case interface{ Unwrap() error }:
		return []error{err.Unwrap()}
	case interface{ Unwrap() []error }:
		return err.Unwrap()
	}
	return nil
}
