// A float that an integer cannot hold converts as the processor has it: arm64 saturates, and amd64 gives the lowest number.
package main

import (
	"fmt"
	"math"
	"runtime"
)

type integer interface {
	int8 | uint16 | int32 | uint32 | int64 | uint64
}

//go:noinline
func check[I integer](x float64, amd64, arm64 I) {
	want := amd64
	if runtime.GOARCH == "arm64" {
		want = arm64
	}
	if I(x) != want || I(float32(x)) != want {
		fmt.Printf("%T(%v) is %v, and %v from float32; want %v\n", want, x, I(x), I(float32(x)), want)
	}
}

func main() {
	check[int8](300, 44, 44)
	check[int8](1e10, 0, -1)
	check[uint16](-1, math.MaxUint16, math.MaxUint16)
	check[int32](1e10, math.MinInt32, math.MaxInt32)
	check[int32](math.NaN(), math.MinInt32, 0)
	check[uint32](-1, math.MaxUint32, math.MaxUint32)
	check[uint32](1e30, 0, math.MaxUint32)
	check[int64](math.Inf(1), math.MinInt64, math.MaxInt64)
	check[int64](-1e30, math.MinInt64, math.MinInt64)
	check[uint64](-1, math.MaxUint64, 0)
	check[uint64](0x3p62, 3<<62, 3<<62)
	check[uint64](1e30, 1<<63, math.MaxUint64)
	check[uint64](math.NaN(), 1<<63, 0)
	fmt.Println("done")
}
