// A value goes into an interface without an allocation if it is constant, even if only
// inlining shows that, or if it merely wraps an empty string or slice.
//
//skip:noopt it counts on inlining
//skip:stress moving the stack allocates
package main

import (
	"fmt"
	"testing"
)

type name struct{ text string }

type wrapped struct{ lists [1][]int }

type mixed struct {
	small  int8
	ratio  float32
	text   string
	amount float64
}

func box[T any](x T) any { return x }

func describe(small int8, text string) any { return mixed{small, -0.5, text, 1e100} }

var (
	noName   name
	someName = name{"some"}
	noList   wrapped
	someList = wrapped{[1][]int{{1, 2}}}
	kept     any
)

func main() {
	for _, f := range []func(){
		func() { kept = box("text") },
		func() { kept = box(-100000) },
		func() { kept = box(2.5) },
		func() { kept = noName },
		func() { kept = noList },
	} {
		count := testing.AllocsPerRun(10, f)
		fmt.Printf("%#v %v\n", kept, count)
	}
	fmt.Println(describe(-3, "text"), any(someName), any(someList))
}
