package guard

import (
	"reflect"
	"unsafe"
)

// An instance has its own copy of each variable of the standard library that its code
// mentions, so an assignment to io.EOF or http.DefaultClient changes nothing for the host.
// The copy is made when the code is linked. The library itself goes on using the original,
// except where a stand-in reads the copy with [Variable].

// Imports describes the host's packages. Its keys are such as "net/http.Get".
type Imports interface {
	// Value returns a function, or a pointer to a variable.
	Value(key string) (reflect.Value, bool)
	// IsGiven reports whether the host wants a symbol used as it is, and not replaced.
	IsGiven(key string) bool
	// IsStandard reports whether a symbol is of the standard library.
	IsStandard(key string) bool
}

// noImports is the Imports of an engine that has been told of none.
type noImports struct{}

func (noImports) Value(string) (reflect.Value, bool) { return reflect.Value{}, false }
func (noImports) IsGiven(string) bool                { return false }
func (noImports) IsStandard(string) bool             { return false }

// SetImports tells the engine what its instances may import. It must come before the first.
func (e *Engine) SetImports(imports Imports) { e.imports = imports }

// Policy returns what the compiler must know about the code for the engine's instances.
func (e *Engine) Policy() Policy { return Policy{e.imports} }

// Granted returns the host's function, or a pointer to its variable.
func (in *Instance) Granted(key string) (reflect.Value, bool) { return in.engine.imports.Value(key) }

// Given returns the function, or the pointer to a variable, that the host has given in
// place of the standard library's. It reports false if there is none of type T.
func Given[T any](in *Instance, key string) (given T, ok bool) {
	if !in.engine.imports.IsGiven(key) {
		return given, false
	}
	v, ok := in.Granted(key)
	if !ok {
		return given, false
	}
	return reflect.TypeAssert[T](v)
}

// Variable returns what the instance's code uses for a variable of the standard library.
// That is the host's, to which original points, if the code cannot mention it.
func Variable[T any](in *Instance, key string, original *T) *T {
	if given, ok := Given[*T](in, key); ok {
		return given
	}
	if own, ok := in.Var(key); ok {
		return (*T)(own)
	}
	return original
}

// Var returns the address of what loaded code uses in place of the host's variable with
// the given key, such as "os.Stdout". It reports false if the code is to use the host's own.
func (in *Instance) Var(key string) (unsafe.Pointer, bool) {
	if in == Shared {
		return nil, false
	}
	p := memoize(in, key, func(in *Instance) unsafe.Pointer {
		if bind, ok := varStandIns[key]; ok {
			return bind(in)
		}
		if original, ok := copiedVar(in.engine.imports, key); ok {
			return copyVar(original)
		}
		return nil
	})
	return p, p != nil
}

// copiedVar returns a variable of the host that each instance copies.
func copiedVar(imports Imports, key string) (reflect.Value, bool) {
	if !imports.IsStandard(key) || imports.IsGiven(key) {
		return reflect.Value{}, false
	}
	pointer, ok := imports.Value(key)
	// One without a size, such as binary.BigEndian, cannot be changed.
	if !ok || pointer.Kind() != reflect.Pointer || pointer.Type().Elem().Size() == 0 {
		return reflect.Value{}, false
	}
	return pointer.Elem(), true
}

// copyVar returns a new variable with the value of original. The elements of a slice or a map
// are copied too. What a pointer points to is not, as its address is often its meaning.
func copyVar(original reflect.Value) unsafe.Pointer {
	own := reflect.New(original.Type())
	switch kind := original.Kind(); {
	case kind == reflect.Slice && !original.IsNil():
		own.Elem().Set(reflect.MakeSlice(original.Type(), original.Len(), original.Len()))
		reflect.Copy(own.Elem(), original)
	case kind == reflect.Map && !original.IsNil():
		own.Elem().Set(reflect.MakeMapWithSize(original.Type(), original.Len()))
		for key, value := range original.Seq2() {
			own.Elem().SetMapIndex(key, value)
		}
	default:
		own.Elem().Set(original)
	}
	return own.UnsafePointer()
}
