package host

import (
	"errors"
	"fmt"
	"go/token"
	"math"
	"math/cmplx"
	"reflect"
)

// A Symbol is a package-level declaration. A table of symbols written as a
// composite literal is static data: it costs nothing when the process starts.
type Symbol struct {
	Name  string
	Kind  Kind
	Value any // see the constants of type Kind
}

// A Kind says what a [Symbol] declares, and so what its Value holds.
type Kind uint8

const (
	// Func is a function. Value is the function.
	Func Kind = iota + 1

	// Var is a variable. Value points to it.
	Var

	// Type is a type T. Value is T's [reflect.Type], or (*T)(nil). If T has
	// another name or package than the symbol, the symbol is an alias.
	Type

	// Const is a typed constant. Value is the constant.
	Const

	// Untyped is an untyped constant. Value is a bool, a string, a rune, an
	// integer as an int64, uint64 or [Int], a [Float] or a [Complex].
	Untyped
)

// An Int is an integer of any size, in decimal.
type Int string

// A Float is an exact real number: a Go literal with an optional sign, or a
// fraction of two, such as "-1/3".
type Float string

// A Complex is an exact complex number.
type Complex struct{ Real, Imag Float }

// Type returns the type that s declares or has. It returns nil for an untyped
// constant. The symbol must be valid.
func (s Symbol) Type() reflect.Type {
	switch s.Kind {
	case Untyped:
		return nil
	case Type:
		if t, ok := s.Value.(reflect.Type); ok {
			return t
		}
		fallthrough
	case Var:
		return reflect.TypeOf(s.Value).Elem()
	}
	return reflect.TypeOf(s.Value)
}

// Validate reports a malformed name, or a Value that does not suit the Kind.
func (s Symbol) Validate() error {
	if !token.IsIdentifier(s.Name) || s.Name == "_" {
		return errors.New("name is not an identifier")
	}
	v := reflect.ValueOf(s.Value)
	if !v.IsValid() {
		return errors.New("value is nil")
	}
	switch s.Kind {
	case Func:
		return checkNonNil(v, reflect.Func, "function")
	case Var:
		return checkNonNil(v, reflect.Pointer, "pointer")
	case Type:
		if v.Kind() != reflect.Pointer {
			return fmt.Errorf("value of type %s is neither a reflect.Type nor a pointer", v.Type())
		}
		return nil
	case Const:
		return checkConst(v)
	case Untyped:
		switch s.Value.(type) {
		case bool, string, rune, int64, uint64, Int, Float, Complex:
			return nil
		}
		return fmt.Errorf("value of type %s cannot be an untyped constant", v.Type())
	}
	return fmt.Errorf("invalid kind %d", s.Kind)
}

func checkNonNil(v reflect.Value, kind reflect.Kind, what string) error {
	if v.Kind() != kind {
		return fmt.Errorf("value of type %s is not a %s", v.Type(), what)
	}
	if v.IsNil() {
		return fmt.Errorf("%s is nil", what)
	}
	return nil
}

// checkConst reports a value that no Go constant can have.
func checkConst(v reflect.Value) error {
	switch {
	case v.Kind() == reflect.Bool, v.Kind() == reflect.String, v.CanInt(), v.CanUint():
		return nil
	case v.CanFloat() && !math.IsInf(v.Float(), 0) && !math.IsNaN(v.Float()):
		return nil
	case v.CanComplex() && !cmplx.IsInf(v.Complex()) && !cmplx.IsNaN(v.Complex()):
		return nil
	case v.CanFloat(), v.CanComplex():
		return fmt.Errorf("%v cannot be a constant; to export a variable, pass its address", v)
	}
	return fmt.Errorf("value of type %s cannot be a constant; to export a variable, pass its address", v.Type())
}
