package debugger

import (
	"fmt"
	"go/constant"
	"go/types"
	"reflect"
)

// Set assigns the value of an expression to v. That may be a part which no expression
// could name, such as an unexported field of another package.
func (f Frame) Set(v Variable, text string) error {
	if !v.value.IsValid() {
		return fmt.Errorf("%s cannot be set", v.Name)
	}
	e, results, err := f.evaluate(text)
	if err != nil {
		return err
	}
	if len(results) != 1 {
		return fmt.Errorf("%s has %d values, and one is needed", text, len(results))
	}
	converted, ok := convert(results[0], e.typed, v.value.Type())
	if !ok {
		return fmt.Errorf("cannot use %s (%v) as %v", text, e.typed.Type, v.value.Type())
	}
	v.value.Set(converted)
	if v.writeBack != nil {
		v.writeBack()
	}
	return nil
}

// convert returns x as it is assigned to a variable of type t, and reports whether Go allows that.
func convert(x reflect.Value, typed types.TypeAndValue, t reflect.Type) (reflect.Value, bool) {
	result := reflect.New(t).Elem()
	switch {
	case typed.IsNil():
		return result, isNillable(t.Kind())
	case x.Type().AssignableTo(t):
		return x, true
	case !isUntyped(typed.Type):
		return x, false
	case t.Kind() == x.Kind() && (t.Kind() == reflect.Bool || t.Kind() == reflect.String):
		return x.Convert(t), true
	}
	return result, typed.Value != nil && setNumber(result, typed.Value)
}

func isNillable(k reflect.Kind) bool {
	switch k {
	case reflect.Pointer, reflect.UnsafePointer, reflect.Slice, reflect.Map, reflect.Chan, reflect.Func, reflect.Interface:
		return true
	}
	return false
}

// setNumber sets v to c, and reports whether v's type can represent that.
func setNumber(v reflect.Value, c constant.Value) bool {
	integer := constant.ToInt(c)
	float := constant.ToFloat(c)
	switch {
	case v.CanInt() && integer.Kind() == constant.Int:
		n, exact := constant.Int64Val(integer)
		v.SetInt(n)
		return exact && !v.OverflowInt(n)
	case v.CanUint() && integer.Kind() == constant.Int:
		n, exact := constant.Uint64Val(integer)
		v.SetUint(n)
		return exact && !v.OverflowUint(n)
	case v.CanFloat() && float.Kind() == constant.Float:
		x, _ := constant.Float64Val(float)
		v.SetFloat(x)
		return !v.OverflowFloat(x)
	case v.CanComplex() && constant.ToComplex(c).Kind() == constant.Complex:
		re, _ := constant.Float64Val(constant.Real(c))
		im, _ := constant.Float64Val(constant.Imag(c))
		v.SetComplex(complex(re, im))
		return !v.OverflowComplex(complex(re, im))
	}
	return false
}
