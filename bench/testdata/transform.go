// Transform moves points by affine matrices that are built and passed by value.
package main

import "fmt"

type matrix [12]float64 // three rows of four

type point struct{ x, y, z float64 }

func placing(scale float64, at point) matrix {
	return matrix{scale, 0.5, 0.25, at.x, 0.125, scale, 0.5, at.y, 0.25, 0.125, scale, at.z}
}

func (m matrix) row(i int, p point) float64 {
	return m[4*i]*p.x + m[4*i+1]*p.y + m[4*i+2]*p.z + m[4*i+3]
}

func main() {
	points := make([]point, 1000)
	for i := range points {
		points[i] = point{float64(i % 7), float64(i % 11), float64(i % 13)}
	}
	sum := 0.0
	for round := range 40_000 {
		for i, p := range points {
			m := placing(float64(round%4), p)
			sum += m.row(i%3, p)
		}
	}
	fmt.Printf("%.0f\n", sum)
}
