// Reflection calls loaded functions and methods, and is called by them, with arguments in and out of registers.
package main

import (
	"fmt"
	"reflect"
)

type mixed struct {
	A int8
	F float32
	S string
}

func (m mixed) Scale(by float32, extra ...int) mixed {
	return mixed{m.A + int8(len(extra)), m.F * by, m.S}
}

func (m *mixed) Rename(s string) { m.S = s }

func (mixed) hidden() {}

func spill(a, b, c string, array [2]int16, m mixed, last []byte, z complex64) ([2]int16, string, mixed, complex64) {
	return [2]int16{array[1], array[0]}, a + b + c + string(last), m, z * 2
}

func call(f reflect.Value, args ...any) {
	var in []reflect.Value
	for _, arg := range args {
		in = append(in, reflect.ValueOf(arg))
	}
	for _, out := range f.Call(in) {
		fmt.Print(out, " ")
	}
	fmt.Println("returned")
}

func main() {
	m := mixed{1, 1.5, "m"}
	call(reflect.ValueOf(spill), "a", "b", "c", [2]int16{1, 2}, m, []byte("d"), complex64(1+2i))
	call(reflect.ValueOf(&m).MethodByName("Rename"), "renamed")
	call(reflect.ValueOf(m).MethodByName("Scale"), float32(2), 7, 8)
	call(reflect.TypeOf(&m).Method(1).Func, &m, float32(4))
	fmt.Println(reflect.TypeOf(m).NumMethod(), reflect.TypeOf(&m).NumMethod())

	made := spill
	reflect.ValueOf(&made).Elem().Set(reflect.MakeFunc(reflect.TypeOf(spill), func(in []reflect.Value) []reflect.Value {
		return []reflect.Value{in[3], in[2], in[4], in[6]}
	}))
	fmt.Println(made("a", "b", "c", [2]int16{3, 4}, m, nil, 5i))
}
