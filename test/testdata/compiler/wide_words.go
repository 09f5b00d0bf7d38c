// Chains of carries, and accesses of bytes that are joined into wider ones.
package main

import (
	"fmt"
	"math/bits"
)

type u256 [4]uint64

//go:noinline
func add(z, x, y *u256) (carry uint64) {
	z[0], carry = bits.Add64(x[0], y[0], 0)
	z[1], carry = bits.Add64(x[1], y[1], carry)
	z[2], carry = bits.Add64(x[2], 0, carry)
	z[3], carry = bits.Add64(0, y[3], carry) // a zero is made between two steps
	return carry
}

//go:noinline
func less(x, y *u256) bool {
	_, borrow := bits.Sub64(x[0], y[0], 0)
	_, borrow = bits.Sub64(x[1], y[1], borrow)
	_, borrow = bits.Sub64(x[2], y[2]&^1, borrow) // this changes the flags on the way
	_, borrow = bits.Sub64(x[3], y[3], borrow)
	return borrow != 0
}

//go:noinline
func mixed(x, y, z uint64) (a, b, c, d uint64) {
	hi, lo := bits.Mul64(x, y)
	a, carry := bits.Add64(lo, z, 0)
	b = hi + carry
	c, borrow := bits.Sub64(a, x, carry) // a carry serves as a borrow
	square, _ := bits.Mul64(z, z)
	d, _ = bits.Add64(square, borrow, borrow)
	return a, b, c, d + carry
}

//go:noinline
func read(b []byte, i int) (uint16, uint32, uint64, int, uint64) {
	_ = b[i+7]
	little := uint16(b[i]) | uint16(b[i+1])<<8
	big := uint32(b[i+3]) | uint32(b[i+2])<<8 | uint32(b[i+1])<<16 | uint32(b[i])<<24
	high := uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
	gap := int(b[0]) | int(b[2])<<8
	all := uint64(b[0])<<56 | uint64(b[1])<<48 | uint64(b[2])<<40 | uint64(b[3])<<32 |
		uint64(b[4])<<24 | uint64(b[5])<<16 | uint64(b[6])<<8 | uint64(b[7])
	return little, big, high, gap, all
}

//go:noinline
func readAcrossWrite(b, alias []byte) uint16 {
	_, _ = b[1], alias[0]
	low := b[0]
	alias[0]++
	return uint16(low) | uint16(b[1])<<8
}

//go:noinline
func write(b *[20]byte, x uint64, s int16) {
	b[0], b[1], b[2], b[3] = byte(x>>8), byte(x>>16), byte(x>>24), byte(x>>32)
	b[5], b[4] = byte(s), byte(s>>8)
	b[6], b[7] = byte(s>>8), byte(s>>16)
	b[8], b[9], b[10], b[11], b[12], b[13], b[14], b[15] = 1, 2, 3, 0xf4, 5, 6, 7, 0xf8
	b[16], b[17] = byte(int64(x)>>56), byte(int64(x)>>63)
	b[18] = 1
	b[19] = 2
	b[18] = 3
}

//go:noinline
func writePartly(b []byte, x uint32) {
	defer func() { recover() }()
	b[0] = byte(x)
	b[1] = byte(x >> 8)
	b[2] = byte(x >> 16)
	b[3] = byte(x >> 24)
}

func main() {
	edges := []uint64{0, 1, 1 << 63, 1<<64 - 1, 0x8123456789abcdef}
	var sum uint64
	for _, x := range edges {
		for _, y := range edges {
			for _, z := range edges {
				p, q := u256{x, y, z, x}, u256{y, z, z, y}
				var r u256
				carry := add(&r, &p, &q)
				a, b, c, d := mixed(x, y, z)
				for _, word := range []uint64{r[0], r[1], r[2], r[3], carry, a, b, c, d} {
					sum = sum*1000003 + word + word>>32
				}
				if less(&p, &q) {
					sum++
				}
			}
		}
	}
	fmt.Println(sum)

	bytes := []byte{0x81, 0x92, 0xa3, 0xb4, 0xc5, 0xd6, 0xe7, 0xf8, 9}
	fmt.Println(read(bytes, 1))
	fmt.Println(readAcrossWrite(bytes, bytes), readAcrossWrite(bytes, bytes[1:]))
	var out [20]byte
	write(&out, 0x8877665544332211, -300)
	writePartly(bytes[:3], 0x04030201)
	fmt.Println(out, bytes)
}
