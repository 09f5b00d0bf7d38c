// Chains of tests that become one test of membership, on each side of each bound.
package main

import (
	"fmt"
	"math"
)

type integer interface {
	int8 | uint8 | int16 | int32 | uint32 | int64 | uint64
}

func isWord[T integer](c T) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '$'
}

//go:noinline
func classify[T integer](c T) (class int) {
	if c >= '0' && c <= '9' {
		class += 1
		seen++
	}
	if c == ' ' || c == '\t' || c == '\n' || c == '\r' {
		class += 2
		seen++
	}
	if isWord(c) {
		class += 4
		seen++
	}
	if c < ' ' || c == '"' || c == '\\' || c == 127 || c == '<' { // with the negative numbers, if there are any
		class += 8
		seen++
	}
	if c > 0 && c != 63 && c != 64 && c <= 65 {
		class += 16
		seen++
	}
	if c-'a' <= 5 || c == 'x' || c == 'z' { // which wraps around only if T is unsigned
		class += 32
		seen++
	}
	switch c {
	case 0, 2, 5, 7, 11, 13, 17, 19, 64, 66:
		class += 64
	}
	switch c {
	case 1, 3, 6, 8, 10, 12, 14, 15:
		class += 128
	case 4, 20, 120:
		class += 256
	}
	return class
}

var seen int

func digest[T integer]() (sum uint32) {
	for _, middle := range []int64{0, 1 << 16, 1 << 31, 1 << 32, math.MinInt64} {
		for i := int64(-300); i <= 300; i++ {
			sum = sum*31 + uint32(classify(T(middle+i)))
		}
	}
	return sum
}

// The loop's own header is where the tests lead back to.
//
//go:noinline
func skipSpace(s string) (i int) {
	for ; i < len(s); i++ {
		switch s[i] {
		case ' ', '\t', '\r', '\n':
			continue
		}
		break
	}
	return i
}

// Some cases fit a table, and some lie far beyond it.
//
//go:noinline
func token(r rune) int {
	switch r {
	case -1, '(':
		return 1
	case ')', '+', '-', '/':
		return 2
	case '*', ',', '.', '0':
		return 3
	case 0x2028, 0xfeff:
		return 4
	}
	return 0
}

func main() {
	fmt.Println(digest[int8](), digest[uint8](), digest[int16](), digest[int32]())
	fmt.Println(digest[uint32](), digest[int64](), digest[uint64](), seen)
	fmt.Println(skipSpace(" \t\r\n\x0b "), skipSpace("`"), skipSpace("  "))
	for _, r := range []rune{-2, -1, 0, '(', '*', '/', '0', '1', 0x2027, 0x2028, 0xfeff} {
		fmt.Print(token(r))
	}
	fmt.Println()
}
