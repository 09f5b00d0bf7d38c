// The constructors and small methods that the compiler expands agree with the library, in their
// common cases and in the rest.
package main

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"hash/fnv"
	"io"
	"math"
	"math/big"
	"math/rand/v2"
	"reflect"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

func try(f func()) {
	defer func() { fmt.Println("recovered:", recover()) }()
	f()
}

func constructors() {
	fmt.Printf("%+v %+v\n", *bytes.NewReader([]byte("ab")), *strings.NewReader("cd"))
	fmt.Println(strings.NewReader("x").UnreadRune())
	fmt.Printf("%#v %q\n", *bytes.NewBuffer([]byte{1}), bytes.NewBufferString("text"))
	for _, x := range []int64{0, 1, -1, math.MaxInt64, math.MinInt64} {
		n := big.NewInt(x)
		fmt.Println(n, n.Sign(), n.Bits() == nil, cap(n.Bits()), n.Lsh(n, 70))
	}
	fmt.Println(rand.New(rand.NewPCG(1, 2)).Uint64())

	var last error
	for range 2 {
		err := errors.New("same")
		fmt.Printf("%T %v %t %t\n", err, err, err == last, reflect.TypeOf(err) == reflect.TypeOf(io.EOF))
		last = err
	}

	for _, x := range []any{nil, 1, map[string]int{"k": 2}} {
		v := reflect.ValueOf(x)
		fmt.Println(v.Kind(), v.IsValid())
		try(func() {
			for it := v.MapRange(); it.Next(); {
				fmt.Println(it.Key(), it.Value())
			}
		})
	}
}

func builders() {
	var b strings.Builder
	for i := range 12 {
		n, err := b.WriteString("abcde"[:i%6])
		m, _ := b.Write([]byte("12")[:i%3])
		fmt.Println(n, m, err, b.Len(), b.Cap(), b.String())
	}
	b.Grow(9)
	copied := b
	try(func() { copied.WriteString("x") })
	try(func() { (*strings.Builder)(nil).Len() })
	try(func() { (*strings.Builder)(nil).WriteString("") })
}

func buffers() {
	var b bytes.Buffer
	for i := range 70 {
		b.WriteByte(byte('0' + i))
	}
	b.ReadByte()
	b.WriteByte('!')
	fmt.Println(b.UnreadByte(), b.Len(), cap(b.Bytes()), b.String())
	b.Next(b.Len())
	fmt.Printf("%q %q\n", b.Bytes(), b.String())
	b.Reset()
	fmt.Println(b.UnreadByte(), b.Len(), b.Cap(), (*bytes.Buffer)(nil).String())
	try(func() { (*bytes.Buffer)(nil).WriteByte(0) })

	r := bufio.NewReaderSize(strings.NewReader(strings.Repeat("é\xff", 7)), 16)
	r.ReadRune()
	w := bufio.NewWriterSize(&b, 4)
	for {
		c, err := r.ReadByte()
		if err != nil {
			break
		}
		fmt.Print(c, r.UnreadRune() != nil, r.UnreadByte(), w.WriteByte(c), w.Buffered(), " ")
		r.ReadByte()
	}
	fmt.Println(b.Bytes())

	_, closed := io.Pipe()
	closed.Close()
	w = bufio.NewWriterSize(closed, 2)
	for range 4 {
		fmt.Println(w.WriteByte(1), w.Buffered())
	}
}

func text() {
	for _, s := range []string{"", "ab", "abc", "cab", "abab"} {
		for _, affix := range []string{"", "ab"} {
			after, hasPrefix := strings.CutPrefix(s, affix)
			before, hasSuffix := strings.CutSuffix(s, affix)
			fmt.Printf("%q %t %q %t %q %q\n", after, hasPrefix, before, hasSuffix, strings.TrimPrefix(s, "ab"), strings.TrimSuffix(s, affix))
		}
	}
	for _, r := range []rune{-1, '@', 'A', 'Z', '[', '`', 'a', 'z', '{', 0x7f, 0x80, 'É', 0xd800, '世'} {
		var buf [4]byte
		n := utf8.EncodeRune(buf[:], r)
		fmt.Println(unicode.ToLower(r), unicode.ToUpper(r), utf8.RuneLen(r), n, buf, utf8.RuneStart(buf[n-1]))
		fmt.Println(utf8.AppendRune(buf[:1], r), utf8.AppendRune(buf[:], r))
	}
	try(func() { utf8.EncodeRune(nil, 'a') })

	buf := make([]byte, 0, 15)
	for range 2 {
		buf = binary.BigEndian.AppendUint16(binary.LittleEndian.AppendUint32(buf, 0x01020304), 0xf506)
		buf = binary.BigEndian.AppendUint64(buf, 0x0708)
		fmt.Println(buf, cap(buf))
	}
}

// hashes uses each both in line and through its interface.
func hashes() {
	a, b, c, d := fnv.New32(), fnv.New32a(), fnv.New64(), fnv.New64a()
	for _, s := range []string{"", "key", "\xff\x80"} {
		fmt.Println(a.Write([]byte(s)))
		b.Write([]byte(s))
		c.Write([]byte(s))
		d.Write([]byte(s))
		fmt.Fprint(io.MultiWriter(a, b, c, d), len(s))
		fmt.Println(a.Sum32(), b.Sum32(), c.Sum64(), d.Sum64(), a.Sum(nil), d.Sum(nil))
	}
	fmt.Printf("%T %T %T %T\n", a, b, c, d)

	changed := fnv.New32a()
	func() { changed = fnv.New32() }()
	changed.Write([]byte("key"))
	var late hash.Hash32
	try(func() { late.Sum32() })
	late = fnv.New32a()
	fmt.Println(changed.Sum32(), late.Sum32())
}

func searches() {
	for _, n := range []int{-1, 0, 1, 9, math.MaxInt} {
		tries := 0
		fmt.Println(sort.Search(n, func(i int) bool { tries++; return i >= n/3*2 }), tries)
	}
	try(func() { sort.Search(1, nil) })
}

func conversions() {
	s := strings.Repeat("lent ", 9)
	change := func() []byte { s = "changed"; return []byte(s) }
	fmt.Println(sha256.Sum256([]byte(s))[0], hex.EncodeToString([]byte(s[:0])), bytes.Contains([]byte(s), change()))

	type octets []byte
	empty := s[:0]
	joined := octets(s + empty + "!")
	joined[0] = 'C'
	fmt.Println(string(joined), s, []byte(empty+empty) == nil, len([]byte(s+strings.Repeat(s, 9))))
}

func main() {
	constructors()
	builders()
	buffers()
	text()
	hashes()
	searches()
	conversions()
}
