// Codec stresses hashing and encoding: byte loops, table lookups, shifts, rotations and encoding/binary.
package main

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"os"
	"strconv"
)

var crcTable = func() (table [256]uint32) {
	for i := range table {
		crc := uint32(i)
		for range 8 {
			crc = crc>>1 ^ 0xedb88320&-(crc&1)
		}
		table[i] = crc
	}
	return table
}()

func crc32(data []byte) uint32 {
	crc := ^uint32(0)
	for _, b := range data {
		crc = crcTable[byte(crc)^b] ^ crc>>8
	}
	return ^crc
}

func hash64(data []byte) uint64 {
	a, b := uint64(len(data)), uint64(0x9e3779b97f4a7c15)
	for ; len(data) >= 16; data = data[16:] {
		hi, lo := bits.Mul64(a^binary.LittleEndian.Uint64(data), b^binary.LittleEndian.Uint64(data[8:]))
		a, b = bits.RotateLeft64(a, 27)+hi, bits.RotateLeft64(b, 31)^lo
	}
	for _, c := range data {
		a = (a ^ uint64(c)) * 0x100000001b3
	}
	return a ^ b
}

// appendDeltas stores each difference as a zigzag varint.
func appendDeltas(out []byte, samples []int64) []byte {
	previous := int64(0)
	for _, s := range samples {
		d := s - previous
		u := uint64(d<<1 ^ d>>63)
		for ; u >= 0x80; u >>= 7 {
			out = append(out, byte(u)|0x80)
		}
		out, previous = append(out, byte(u)), s
	}
	return out
}

func sumDeltas(data []byte) (sum int64) {
	var u uint64
	var shift uint
	var sample int64
	for _, b := range data {
		u |= uint64(b&0x7f) << shift
		if shift += 7; b < 0x80 {
			sample += int64(u>>1) ^ -int64(u&1)
			sum, u, shift = sum+sample, 0, 0
		}
	}
	return sum
}

const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

func appendBase64(out, data []byte) []byte {
	for i := 0; i+2 < len(data); i += 3 {
		v := uint(data[i])<<16 | uint(data[i+1])<<8 | uint(data[i+2])
		out = append(out, alphabet[v>>18&63], alphabet[v>>12&63], alphabet[v>>6&63], alphabet[v&63])
	}
	return out
}

func main() {
	samples := make([]int64, 1024)
	var frame, text []byte
	sum, seed := uint64(0), uint32(1)
	for range 250 * scale() {
		for i := range samples {
			seed = seed*1664525 + 1013904223
			samples[i] = int64(int32(seed)) >> (12 + i/64)
		}
		frame = appendDeltas(frame[:0], samples)
		sum += uint64(sumDeltas(frame))
		frame = binary.BigEndian.AppendUint32(frame, crc32(frame))
		text = appendBase64(text[:0], frame)
		sum = sum*31 + hash64(text)
	}
	fmt.Println("codec", sum)
}

// scale returns the amount of work to do, in percent.
func scale() int {
	if len(os.Args) < 2 {
		return 100
	}
	n, err := strconv.Atoi(os.Args[1])
	if err != nil || n < 0 {
		fmt.Fprintln(os.Stderr, "scale must be a non-negative integer")
		os.Exit(2)
	}
	return n
}
