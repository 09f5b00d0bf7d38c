// The results that the compiler keeps in the frame agree with the library's, whether they
// fit there or not, and outlive the frame when they must.
package main

import (
	"bufio"
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/adler32"
	"io"
	"math"
	"math/big"
	"net"
	"net/netip"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

func try(f func()) {
	defer func() { fmt.Println("recovered:", recover()) }()
	f()
}

// show prints a copy of s, so that s itself does not escape.
func show(s string) { fmt.Print("<"+s+">", " ") }

// scribble overwrites the stack below its caller.
//
//go:noinline
func scribble() byte {
	var room [4096]byte
	for i := range room {
		room[i] = '#'
	}
	return room[len(os.Args)]
}

func texts() {
	for _, i := range []int64{0, 7, -100, math.MinInt64, math.MaxInt64} {
		show(strconv.Itoa(int(i)))
		for _, base := range []int{2, 8, 10, 36} {
			show(strconv.FormatInt(i, base))
			show(strconv.FormatUint(uint64(i), base))
		}
		show(time.Duration(i).String())
		fmt.Println()
	}
	try(func() { show(strconv.FormatInt(1, 37)) })
	for _, f := range []float64{0, -1.5, 1e-13, 5e-300, -9999999999999.9, 1e40, math.Inf(1), math.NaN()} {
		for _, format := range []byte("efgxb?") {
			show(strconv.FormatFloat(f, format, -1, 64))
			show(strconv.FormatFloat(f, format, 16, 32))
		}
		fmt.Println()
	}
	for _, n := range []int{0, 1, 10, 11, 16, 17, 30, 31} {
		data := bytes.Repeat([]byte{0xa1}, n)
		show(hex.EncodeToString(data))
		show(net.HardwareAddr(data).String())
		show(strconv.Quote(string(data)))
		show(strconv.Quote(strings.Repeat("q", n)))
		show(strings.Clone(strings.Repeat("cl", n)))
		fmt.Println()
	}
	for _, n := range []int{0, 1, 32, 33} {
		runes := utf16.Decode(slices.Repeat([]uint16{0xd83d, 'a'}, n))
		fmt.Println(len(runes), runes == nil, string(runes), runes[:64][63])
	}

	previous := ""
	for i := range 3 {
		current := strconv.Itoa(1000 + i)
		show(previous)
		show(current)
		previous = current + ""
	}
	fmt.Println()
}

//go:noinline
func kept(i int) (string, hash.Hash, []byte, []byte) {
	h := sha256.New()
	h.Write([]byte("kept"))
	local := md5.New()
	var room [64]byte
	return strconv.Itoa(i), h, local.Sum(room[:0]), netip.AddrFrom4([4]byte{1, 2, 3, byte(i)}).AsSlice()
}

func hashes() {
	text, h, sum, addr := kept(12345)
	scribble()
	fmt.Printf("%s %x %x %v\n", text, h.Sum(nil), sum, addr)

	for range 2 {
		a, b, c, d := md5.New(), sha1.New(), sha256.New224(), sha512.New512_256()
		a.Write([]byte(text))
		b.Write([]byte(text))
		c.Write([]byte(text))
		d.Write([]byte(text))
		d.Reset()
		fmt.Printf("%x %x %x %x %d %d\n", a.Sum([]byte(text)), b.Sum(nil), c.Sum(nil), d.Sum(nil), c.Size(), d.BlockSize())
	}
	var w io.Writer = sha512.New384()
	fmt.Println(w.Write(sum))

	// Each hash is made from the one before, which it outlives.
	chain := sha256.New()
	for range 3 {
		before := chain
		chain = sha256.New()
		chain.Write(before.Sum(nil))
	}
	check := adler32.New()
	check.Write(chain.Sum(nil))
	fmt.Printf("%x %x\n", check.Sum32(), check.Sum(nil))
}

func streams() {
	source := strings.NewReader("one two\nthree")
	for _, size := range []int{-1, 0, 15, 16, 5000} {
		r, w := bufio.NewReaderSize(source, size), bufio.NewWriterSize(io.Discard, size)
		fmt.Println(r.Size(), w.Size(), r.UnreadByte(), r.UnreadRune(), bufio.NewReader(r) == r, bufio.NewWriter(w) == w)
	}
	// A call through a variable is not expanded.
	newReader, newScanner, newEncoder := bufio.NewReader, bufio.NewScanner, json.NewEncoder
	fmt.Println(reflect.DeepEqual(bufio.NewReader(source), newReader(source)),
		reflect.DeepEqual(json.NewEncoder(os.Stdout), newEncoder(os.Stdout)),
		fmt.Sprint(*bufio.NewScanner(source)) == fmt.Sprint(*newScanner(source)))

	scanner := bufio.NewScanner(source)
	var lines []string
	for scanner.Scan() {
		lines = append(lines, scanner.Text(), string(scanner.Bytes()))
	}
	fmt.Printf("%q\n", lines)
	both := bufio.NewReadWriter(bufio.NewReader(strings.NewReader("echo\n")), bufio.NewWriter(os.Stdout))
	line, _ := both.ReadString('\n')
	both.WriteString(line)
	both.Flush()
	json.NewEncoder(os.Stdout).Encode("<&>")

	for _, n := range []int64{0, 3, -1, math.MaxInt64} {
		section := io.NewSectionReader(source, 4, n)
		start, _ := section.Seek(0, io.SeekCurrent)
		end, _ := section.Seek(0, io.SeekEnd)
		fmt.Println(section.Size(), start, end)
	}
}

type wide struct {
	name    string
	numbers [3]int
	inner   any
}

func others() {
	fmt.Println(big.NewFloat(1.5), big.NewFloat(math.Inf(-1)), big.NewFloat(0).Prec(), big.NewRat(6, -4))
	try(func() { big.NewFloat(math.NaN()) })
	try(func() { big.NewRat(1, 0) })
	for _, text := range []string{"", "1.2.3.4", "::ffff:1.2.3.4", "fe80::1%eth0"} {
		addr, _ := netip.ParseAddr(text)
		fmt.Printf("%#v %d\n", addr.AsSlice(), cap(addr.AsSlice()))
	}
	fmt.Println([]byte(net.IPv4(1, 2, 3, 255)))
	fmt.Printf("%T %v %v %v\n", fmt.Errorf("plain"), fmt.Errorf("100%%"), fmt.Errorf("a") == fmt.Errorf("a"), errors.New("text").Error())
	fmt.Println([3]int{1, 2, 3}, wide{"a", [3]int{2: 1}, [2]string{"b"}}, any([2]int{}) == [2]int{})

	for _, text := range []string{"", ",,", "a,,é\xff,b", ",a,"} {
		isComma := func(r rune) bool { fmt.Printf("%q", r); return r == ',' }
		for field := range strings.FieldsFuncSeq(text, isComma) {
			show(field)
		}
		for field := range bytes.FieldsFuncSeq([]byte(text), isComma) {
			fmt.Print(field, cap(field))
			break
		}
		fmt.Println()
	}
}

func main() {
	texts()
	hashes()
	streams()
	others()
}
