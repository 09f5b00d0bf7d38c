// What the compiler does in line agrees with the library.
package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
	"unsafe"
)

func main() {
	for _, x := range []uint64{0, 1, 0x80, 0x1234, 0x8000_0000, 0xfedc_ba98_7654_3210, math.MaxUint64} {
		b, h, w := uint8(x), uint16(x), uint32(x)
		fmt.Println(bits.LeadingZeros8(b), bits.LeadingZeros16(h), bits.LeadingZeros32(w), bits.LeadingZeros64(x),
			bits.TrailingZeros8(b), bits.TrailingZeros16(h), bits.TrailingZeros32(w), bits.TrailingZeros(uint(x)),
			bits.Len8(b), bits.Len16(h), bits.Len32(w), bits.Len64(x), bits.OnesCount8(b), bits.OnesCount64(x),
			bits.ReverseBytes16(h), bits.ReverseBytes32(w), bits.ReverseBytes64(x), bits.Reverse8(b),
			bits.RotateLeft8(b, -3), bits.RotateLeft32(w, -int(b)), bits.RotateLeft64(x, int(h)))
		hi, lo := bits.Mul64(x, x)
		sum, carry := bits.Add64(x, hi, x&1)
		diff, borrow := bits.Sub64(lo, x, x&1)
		hi32, _ := bits.Mul32(w, w)
		buf := make([]byte, 15)
		binary.BigEndian.PutUint64(buf[1:], x)
		binary.LittleEndian.PutUint32(buf[9:], w)
		binary.BigEndian.PutUint16(buf[13:], h)
		fmt.Println(hi, lo, sum, carry, diff, borrow, hi32, buf, binary.LittleEndian.Uint16(buf[7:]), binary.BigEndian.Uint32(buf[3:]))
	}
	for _, x := range []float64{0, math.Copysign(0, -1), 0.5, -1.5, 2.5, 1e300, math.Inf(-1), math.Inf(0)} {
		fmt.Println(math.Abs(x), math.Floor(x), math.Ceil(x), math.Trunc(x), math.RoundToEven(x), math.Signbit(x),
			math.IsNaN(math.Sqrt(x)), math.Copysign(3, x), math.FMA(x, 2, 1), math.Float64bits(x), math.Float32bits(float32(x)))
	}
	var sb strings.Builder
	for r := rune(-1); r < 300; r++ {
		for i, is := range []bool{unicode.IsDigit(r), unicode.IsLetter(r), unicode.IsSpace(r), unicode.IsUpper(r), unicode.IsLower(r)} {
			if is {
				sb.WriteByte(byte('0' + i))
			}
		}
		if r%7 == 0 {
			sb.WriteRune(r + 32)
		}
	}
	fmt.Printf("%q\n", sb.String())
	for _, s := range []string{"", "a", "é", "\xff", "GET /a/long/path/of/more/than/32/bytes.go"} {
		r, n := utf8.DecodeRuneInString(s)
		fmt.Println(r, n, strings.HasPrefix(s, "GET "), strings.HasSuffix(s, "s.go"), strings.HasSuffix(s, ""),
			strings.HasPrefix("aé", s), bytes.Equal([]byte(s), []byte("é")), bytes.HasSuffix([]byte("aé"), []byte(s)))
	}
	var (
		i32  atomic.Int32
		flag atomic.Bool
		u64  uint64
		p    = unsafe.Pointer(&u64)
		mu   sync.Mutex
	)
	mu.Lock()
	fmt.Println(i32.Add(-2), i32.Swap(5), i32.CompareAndSwap(4, 6), i32.CompareAndSwap(5, 7), i32.Or(8), i32.Load(),
		flag.Swap(true), flag.CompareAndSwap(true, false), flag.Load(), atomic.AddUint64(&u64, 1<<40), atomic.LoadPointer(&p) == p, mu.TryLock())
	mu.Unlock()
	fmt.Println(mu.TryLock(), unsafe.String(nil, 0) == "")
}
