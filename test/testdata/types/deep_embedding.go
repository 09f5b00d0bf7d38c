// A method that is promoted through many pointers takes several wrappers, none of which shows.
package main

import (
	"fmt"
	"reflect"
	"runtime"
)

type t0 struct{ n int }

func (t t0) Get() int   { return t.n }
func (t *t0) Set(n int) { t.n = n }
func (t *t0) Rescue()   { fmt.Println("rescued", recover()) }

func (t *t0) Caller() string {
	pc, _, _, _ := runtime.Caller(1)
	return runtime.FuncForPC(pc).Name()
}

type t1 struct {
	pad int
	*t0
}

type t2 struct {
	pad int
	*t1
}

type t3 struct {
	pad int
	*t2
}

type t4 struct {
	pad int
	*t3
}

type t5 struct {
	pad int
	t4
}

type t6 struct {
	pad int
	*t5
}

type t7 struct {
	pad int
	*t6
}

type t8 struct {
	pad int
	*t7
}

type t9 struct {
	pad int
	*t8
}

type t10 struct {
	pad int
	t9
}

type t11 struct {
	pad int
	*t10
}

type t12 struct {
	pad int
	*t11
}

type t13 struct {
	pad int
	*t12
}

type all interface {
	Get() int
	Set(int)
	Rescue()
	Caller() string
}

//go:noinline
func use(x all) {
	defer x.Rescue()
	x.Set(x.Get() + 1)
	fmt.Println(x.Caller(), reflect.ValueOf(x).MethodByName("Get").Call(nil)[0])
	panic("on purpose")
}

func main() {
	top := t13{13, &t12{12, &t11{11, &t10{10, t9{9, &t8{8, &t7{7, &t6{6, &t5{5, t4{4, &t3{3, &t2{2, &t1{1, &t0{7}}}}}}}}}}}}}}
	use(top)
	use(&top)
	defer func() { fmt.Println(recover()) }()
	top.t3 = nil
	all(top).Get()
}
