// A loop that stores one constant sets just the slice's elements, whatever their size and number.
package main

import (
	"fmt"
	"hash/crc32"
)

func digest[T any](fill func([]T)) uint32 {
	var text []byte
	for n := range 70 {
		around := make([]T, n+2)
		fill(around[1 : n+1])
		text = fmt.Append(text, around)
	}
	fill(nil)
	return crc32.ChecksumIEEE(text)
}

func fillInteger[T int8 | uint8 | int16 | int32 | int64](s []T) {
	for i := range s {
		s[i] = 0x5a
	}
}

func main() {
	fmt.Println(digest(fillInteger[int8]), digest(fillInteger[uint8]), digest(fillInteger[int16]))
	fmt.Println(digest(fillInteger[int32]), digest(fillInteger[int64]))
	fmt.Println(digest(func(s []int16) {
		for i := range s {
			s[i] = -300
		}
	}))
	fmt.Println(digest(func(s []bool) {
		for i := range s {
			s[i] = true
		}
	}))
	fmt.Println(digest(func(s []float32) {
		for i := range s {
			s[i] = -1.5
		}
	}))
	fmt.Println(digest(func(s []float64) {
		for i := range s {
			s[i] = 7
		}
	}))
}
