// A failed check reports its operands from any register, and more arguments than registers survive a move of the stack.
package main

import "fmt"

func try(f func()) {
	defer func() { fmt.Println(recover()) }()
	f()
}

//go:noinline
func crowded(p *[20]int, s *[]int) int {
	a, b, c, d, e, f, g, h, i, j := p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], p[8], p[9]
	k, l, m, n, o, q, r, t := p[10], p[11], p[12], p[13], p[14], p[15], p[16], p[17]
	x := (*s)[p[18]] + (*s)[5] + len((*s)[p[19]:3])
	return x ^ a + b ^ c + d ^ e + f ^ g + h ^ i + j ^ k + l ^ m + n ^ o + q ^ r + t
}

type (
	ints   struct{ a, b, c, d int16 }
	floats struct{ a, b, c, d float32 }
)

//go:noinline
func deep(n int, a, b, c ints, p *int, small int8, q *int, spilled int, u, v, w, x floats, y float64) float64 {
	if n == 0 {
		return float64(int(a.a+b.b+c.d)+*p+int(small)+*q+spilled) + float64(u.a+v.b+w.c+x.d) + y
	}
	return deep(n-1, b, c, a, q, small, p, spilled+1, v, w, x, u, y) + 1
}

func main() {
	long, short := make([]int, 6), make([]int, 2, 4)
	try(func() { crowded(&[20]int{18: 77}, &long) })
	try(func() { crowded(&[20]int{}, &short) })
	try(func() { crowded(&[20]int{19: 44}, &long) })

	p, q := 100, 2000
	i, f := ints{1, 2, 3, -4}, floats{0.5, 1.5, 2.5, 3.5}
	fmt.Println(deep(10001, i, ints{b: 9}, i, &p, -3, &q, 0, f, floats{}, f, f, 0.25))
}
