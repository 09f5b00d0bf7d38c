// NaN, signed zero and rounding survive comparison, min and max, conversion and complex division.
package main

import (
	"fmt"
	"math"
)

func main() {
	zero, nan, inf := 0.0, math.NaN(), math.Inf(1)
	fmt.Println(nan < 1, !(nan >= 1), nan == nan, nan != nan)
	fmt.Println(-zero, 0-zero, -zero+0, zero*-1, inf*0)
	fmt.Println(min(zero, -zero), max(-zero, zero), min(nan, -inf), max(float32(inf), float32(nan)))

	// Converting by way of float64 would round twice.
	odd := uint64(1<<63 + 1<<39 + 1)
	fmt.Println(uint64(float32(odd)), uint64(float64(odd)), int64(float32(int64(odd>>1|1))))

	one := complex(1, zero)
	fmt.Println(one/complex(zero, zero), one/complex(inf, inf), complex64(one+2i)/complex64(one*2i))

	m := map[float64]int{}
	m[nan]++
	m[nan]++
	m[zero]++
	m[-zero]++
	fmt.Println(len(m), m[nan], m[0])
}
