// On arm64, gc rounds a product and the sum that it feeds only once, unless a conversion says otherwise.
package main

import (
	"fmt"
	"math"
	"runtime"
)

var (
	x, y, z = 1 + 0x1p-30, 1 - 0x1p-30, 1.0
	u, v, w = float32(1 + 0x1p-15), float32(1 - 0x1p-15), float32(1)
	huge    = math.MaxFloat64
)

// fused shows whether a result is the exact one on arm64, and zero elsewhere.
func fused(name string, got, exact float64) {
	if runtime.GOARCH != "arm64" {
		exact = 0
	}
	fmt.Println(name, got == exact)
}

func main() {
	minus := -z
	fused("x*y + z", x*y+minus, -0x1p-60)
	fused("z + x*y", minus+x*y, -0x1p-60)
	fused("x*y - z", x*y-z, -0x1p-60)
	fused("z - x*y", z-x*y, 0x1p-60)
	fused("-(x*y) - z", -(x*y)-minus, 0x1p-60)
	fused("-x*y + z", -x*y+z, 0x1p-60)
	fused("z - x*-y", minus-x*-y, -0x1p-60)
	fused("the second of two products", x*y-y*x, 0x1p-60)
	fused("float32", float64(u*v-w), -0x1p-30)
	fused("complex", real(complex(x, x)*complex(y, y)), 0x1p-60)
	product := x * y
	fused("through a variable", product-z, -0x1p-60)

	fmt.Println(float64(x*y)-z, float32(u*v)-w, huge*2-huge)
}
