// Calls of the standard library must allocate no more than they do under gc, which inlines many
// of them. Each pattern has gc's count beside it, and the program prints those that exceed it.
//
//skip:noopt it counts on inlining
//skip:stress moving the stack allocates
//skip:collect each collection empties the pools
package main

import (
	"bufio"
	"bytes"
	"container/list"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"go/types"
	"hash/adler32"
	"hash/crc32"
	"hash/fnv"
	"hash/maphash"
	"image"
	"image/color"
	"io"
	"log"
	"log/slog"
	"maps"
	"math/big"
	"math/rand/v2"
	"net"
	"net/netip"
	"net/url"
	"path"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
	"unique"
)

var (
	text    = "alpha beta, gamma"
	raw     = []byte(text)
	number  = 123456
	numbers = []int{3, 1, 2}
	words   = []string{"b", "a"}
	index   = map[string]int{"a": 1, "b": 2}
	failure = fmt.Errorf("wrapped: %w", io.EOF)
	pattern = regexp.MustCompile("b.t")
	moment  = time.Unix(1e9, 0).UTC()
	large   = big.NewInt(1 << 40)
	total   = new(big.Int).Lsh(large, 200)
	seed    = maphash.MakeSeed()
	pool    = sync.Pool{New: func() any { return new(int) }}
	table   sync.Map
	flags   flag.FlagSet
	out     = bufio.NewWriter(io.Discard)
	handle  = unique.Make(pair{number, text})
	signer  = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	tuple   = types.NewTuple(types.NewParam(0, nil, "x", types.Typ[types.Int]))
	buffer  = make([]byte, 0, 256)
	picture = &image.RGBA{Pix: []byte{1, 2, 3, 4}, Stride: 4, Rect: image.Rect(0, 0, 1, 1)}

	n      int
	ok     bool
	s      string
	kept   *int
	cloned []int
)

type pair struct {
	A int
	B string
}

type key struct{}

type trail struct {
	depth int
	path  string
}

// gc inlines this, though it makes more code than Graft inlines for speed alone.
func (t *trail) child(name string) *trail {
	next := *t
	next.path = t.path + "." + quoted(name)
	return &next
}

func quoted(name string) string {
	if strings.ContainsAny(name, ".[]") {
		return fmt.Sprintf("'%s'", name)
	}
	return name
}

func readSome(r io.Reader, b []byte) int {
	count, _ := r.Read(b)
	return count
}

var patterns = []struct {
	name string
	gc   int
	run  func()
}{
	{"bytes.NewReader", 0, func() { c, _ := bytes.NewReader(raw).ReadByte(); n = int(c) }},
	{"bytes.Reader.Read", 0, func() { var b [4]byte; n, _ = bytes.NewReader(raw).Read(b[:]) }},
	{"strings.NewReader", 0, func() { r, _, _ := strings.NewReader(text).ReadRune(); n = int(r) }},
	{"a constructor", 1, func() { s = (&trail{}).child(text).path }},
	{"append, then stored", 1, func() {
		var list []int
		for i := range 4 {
			list = append(list, i)
		}
		cloned = list
	}},
	{"io.Reader", 0, func() { var r io.Reader = strings.NewReader(text); var b [4]byte; n, _ = r.Read(b[:]) }},
	{"io.Reader, inlined", 0, func() { var b [4]byte; n = readSome(strings.NewReader(text), b[:]) }},
	{"io.Writer", 1, func() { var b bytes.Buffer; var w io.Writer = &b; w.Write([]byte{1}); n = b.Len() }},
	{"binary.ByteOrder", 0, func() { var o binary.ByteOrder = binary.BigEndian; var b [8]byte; o.PutUint64(b[:], 5); n = int(b[7]) }},
	{"sort.Interface", 0, func() { var x sort.Interface = sort.IntSlice{3, 1, n}; x.Swap(0, 1); n = x.Len() }},
	{"color.Color", 0, func() { var c color.Color = color.Gray16{uint16(number)}; r, _, _, _ := c.RGBA(); n = int(r) }},
	{"image.RGBA.At", 0, func() { r, _, _, _ := picture.At(0, 0).RGBA(); n = int(r) }},
	{"bytes.NewBuffer", 0, func() { n = len(bytes.NewBuffer(raw).Next(3)) }},
	{"bytes.NewBuffer, array", 0, func() { var a [32]byte; b := bytes.NewBuffer(a[:0]); b.WriteString(text); n = b.Len() }},
	{"bytes.NewBufferString", 0, func() { n = bytes.NewBufferString(text).Len() }},
	{"bytes.Buffer", 1, func() { var b bytes.Buffer; b.WriteString(text); b.WriteByte('x'); n = b.Len() }},
	{"bytes.Buffer.WriteRune", 1, func() { var b bytes.Buffer; b.WriteRune('é'); n = len(b.Bytes()) }},
	{"bytes.Buffer.String", 1, func() { var b bytes.Buffer; b.Write(raw); ok = b.String() == text }},
	{"strings.Builder", 1, func() { var b strings.Builder; b.Grow(40); b.WriteString(text); b.WriteRune('é'); s = b.String() }},
	{"strings.Builder.Write", 1, func() { var b strings.Builder; a := [3]byte{1}; b.Write(a[:]); n = b.Len() }},
	{"errors.New", 0, func() { ok = errors.New(text) != nil }},
	{"errors.New, Error", 0, func() { n = len(errors.New(text).Error()) }},
	{"errors.Is", 0, func() { ok = errors.Is(failure, io.EOF) }},
	{"errors.As", 1, func() { var e *strconv.NumError; ok = errors.As(failure, &e) }},
	{"errors.AsType", 0, func() { _, ok = errors.AsType[*strconv.NumError](failure) }},
	{"fmt.Errorf", 0, func() { ok = fmt.Errorf("plain") != nil }},
	{"fmt.Sprintf", 3, func() { s = fmt.Sprintf("%d %s", number, text) }},
	{"fmt.Fprintf", 0, func() { fmt.Fprintf(out, "%d", 7) }},
	{"fmt.Print", 0, func() { fmt.Print("") }},
	{"log.Printf", 0, func() { log.Printf("%d", 7) }},
	{"fmt.Appendf", 0, func() { var a [32]byte; n = len(fmt.Appendf(a[:0], "%d", 7)) }},
	{"strconv.Itoa", 1, func() { s = strconv.Itoa(number) }},
	{"strconv.AppendInt", 0, func() { var a [24]byte; n = len(strconv.AppendInt(a[:0], int64(number), 10)) }},
	{"strconv.AppendFloat", 0, func() { var a [32]byte; n = len(strconv.AppendFloat(a[:0], 1.5, 'g', -1, 64)) }},
	{"strconv.AppendQuote", 0, func() { var a [64]byte; n = len(strconv.AppendQuote(a[:0], text)) }},
	{"strconv.AppendBool", 0, func() { var a [8]byte; n = len(strconv.AppendBool(a[:0], ok)) }},
	{"strconv.Atoi", 0, func() { n, _ = strconv.Atoi(string([]byte{'4', byte('0' + len(text)%10)})) }},
	{"strconv.ParseFloat", 0, func() { f, _ := strconv.ParseFloat(string([]byte{'4', byte('0' + len(text)%10)}), 64); n = int(f) }},
	{"utf8.EncodeRune", 0, func() { var a [4]byte; n = utf8.EncodeRune(a[:], 'é') }},
	{"utf8.AppendRune", 0, func() { var a [8]byte; n = len(utf8.AppendRune(a[:0], 'é')) }},
	{"utf8.Valid", 0, func() { ok = utf8.Valid([]byte(text)) }},
	{"utf8.RuneCount", 0, func() { n = utf8.RuneCount([]byte(text)) }},
	{"utf16.Decode", 0, func() { n = len(utf16.Decode([]uint16{'a', 'b'})) }},
	{"utf16.AppendRune", 0, func() { var a [4]uint16; n = len(utf16.AppendRune(a[:0], 'é')) }},
	{"unicode.In", 0, func() { ok = unicode.In('é', unicode.Latin, unicode.Greek) }},
	{"big.NewInt", 0, func() { n = large.Cmp(big.NewInt(int64(number))) }},
	{"big.NewInt, Add", 0, func() { total.Add(total, big.NewInt(1)) }},
	{"big.Int", 1, func() { var x big.Int; n = x.SetInt64(int64(number)).Sign() }},
	{"big.Int.Mul", 1, func() { n = new(big.Int).Mul(large, large).BitLen() }},
	{"big.NewFloat", 1, func() { n = big.NewFloat(1.5).Sign() }},
	{"binary.AppendUint32", 0, func() { var a [8]byte; n = len(binary.BigEndian.AppendUint32(a[:0], 7)) }},
	{"binary.PutUvarint", 0, func() { var a [10]byte; n = binary.PutUvarint(a[:], 300) }},
	{"binary.AppendUvarint", 0, func() { var a [10]byte; n = len(binary.AppendUvarint(a[:0], 300)) }},
	{"binary.NativeEndian", 0, func() { var a [8]byte; binary.NativeEndian.PutUint64(a[:], 7); n = int(a[0]) }},
	{"hex.Encode", 0, func() { var a [64]byte; n = hex.Encode(a[:], raw) }},
	{"hex.EncodeToString", 1, func() { s = hex.EncodeToString(raw[:8]) }},
	{"hex.DecodeString", 1, func() { b, _ := hex.DecodeString("abcd"); n = len(b) }},
	{"base64.EncodeToString", 1, func() { s = base64.StdEncoding.EncodeToString(raw) }},
	{"base64.DecodeString", 1, func() { b, _ := base64.StdEncoding.DecodeString("YWJj"); n = len(b) }},
	{"sha256.Sum256", 0, func() { n = int(sha256.Sum256([]byte(text))[0]) }},
	{"sha256.New", 0, func() { h := sha256.New(); h.Write(raw); var a [32]byte; n = len(h.Sum(a[:0])) }},
	{"sha256.New, twice", 0, func() { h := sha256.New(); h.Write(raw); h = sha256.New(); var a [32]byte; n = len(h.Sum(a[:0])) }},
	{"adler32.New", 0, func() { h := adler32.New(); h.Write(raw); n = int(h.Sum32()) }},
	{"flag.FlagSet.Visit", 0, func() { count := 0; flags.Visit(func(*flag.Flag) { count++ }); n = count }},
	{"fnv.New32a", 0, func() { h := fnv.New32a(); h.Write([]byte(text)); n = int(h.Sum32()) }},
	{"fnv.New64a", 0, func() { h := fnv.New64a(); h.Write(raw); n = int(h.Sum64()) }},
	{"fnv.New64", 0, func() { h := fnv.New64(); var a [8]byte; h.Write(a[:]); n = int(h.Sum64()) }},
	{"crc32.ChecksumIEEE", 0, func() { n = int(crc32.ChecksumIEEE(raw)) }},
	{"maphash.Hash", 0, func() { var h maphash.Hash; h.SetSeed(seed); h.WriteString(text); n = int(h.Sum64()) }},
	{"maphash.Comparable", 0, func() { n = int(maphash.Comparable(seed, pair{number, text})) }},
	{"maphash.WriteComparable", 0, func() { var h maphash.Hash; maphash.WriteComparable(&h, pair{number, text}) }},
	{"maphash of bytes", 0, func() { n = int(maphash.Comparable(seed, string(raw))) }},
	{"unique.Make", 0, func() { ok = unique.Make(pair{number, text}) == handle }},
	{"ed25519.Sign", 0, func() { n = len(ed25519.Sign(signer, raw)) }},
	{"sha3.New256", 0, func() { h := sha3.New256(); h.Write(raw); var a [32]byte; n = len(h.Sum(a[:0])) }},
	{"time.MarshalText", 0, func() { b, _ := moment.MarshalText(); n = len(b) }},
	{"net.JoinHostPort", 0, func() { n = len(net.JoinHostPort(text, "80")) }},
	{"net.IP.To16", 0, func() { n = len(net.IP(raw[:4]).To16()) }},
	{"types.Tuple.Variables", 0, func() {
		k := 0
		for range tuple.Variables() {
			k++
		}
		n = k
	}},
	{"strings.Cut", 0, func() { a, _, _ := strings.Cut(string(raw), " "); n = len(a) }},
	{"strings.Clone", 0, func() { n = len(strings.Clone(text)) }},
	{"strings.Split", 1, func() { n = len(strings.Split(text, " ")) }},
	{"strings.Join", 1, func() { s = strings.Join([]string{text, text}, ",") }},
	{"strings.IndexFunc", 0, func() { c := 'b'; n = strings.IndexFunc(text, func(r rune) bool { return r == c }) }},
	{"strings.Map", 0, func() { c := 'z'; s = strings.Map(func(r rune) rune { return min(r, c) }, text) }},
	{"strings.SplitSeq", 0, func() {
		for part := range strings.SplitSeq(text, " ") {
			n += len(part)
		}
	}},
	{"strings.FieldsFuncSeq", 0, func() {
		k := 0
		for part := range strings.FieldsFuncSeq(text, unicode.IsSpace) {
			k += len(part)
		}
		n = k
	}},
	{"strings.NewReplacer", 3, func() { s = strings.NewReplacer("z", "b").Replace(text) }},
	{"strings.EqualFold", 0, func() { ok = strings.EqualFold(string(raw), text) }},
	{"bytes.Contains", 0, func() { ok = bytes.Contains(raw, []byte("beta")) }},
	{"bytes.Clone", 1, func() { n = len(bytes.Clone(raw)) }},
	{"bytes.TrimSpace", 0, func() { n = len(bytes.TrimSpace([]byte(text))) }},
	{"bufio.NewScanner", 2, func() { sc := bufio.NewScanner(strings.NewReader(text)); ok = sc.Scan() }},
	{"bufio.NewReader", 2, func() { c, _ := bufio.NewReader(strings.NewReader(text)).ReadByte(); n = int(c) }},
	{"bufio.NewWriter", 1, func() { w := bufio.NewWriter(io.Discard); w.WriteString(text); w.Flush() }},
	{"io.LimitReader", 1, func() { n, _ = io.LimitReader(strings.NewReader(text), 2).Read(buffer[:4]) }},
	{"io.NewSectionReader", 0, func() { n = int(io.NewSectionReader(strings.NewReader(text), 1, 2).Size()) }},
	{"io.WriteString", 0, func() { n, _ = io.WriteString(out, text) }},
	{"sort.Ints", 0, func() { a := [3]int{2, number, 1}; sort.Ints(a[:]); n = a[0] }},
	{"sort.Strings", 0, func() { sort.Strings(words) }},
	{"sort.Search", 0, func() { k := 2; n = sort.Search(len(numbers), func(i int) bool { return numbers[i] >= k }) }},
	{"sort.Slice", 2, func() { a := numbers; sort.Slice(a, func(i, j int) bool { return a[i] < a[j] }) }},
	{"sort.Reverse", 2, func() { sort.Sort(sort.Reverse(sort.IntSlice(numbers))) }},
	{"slices.SortFunc", 0, func() { k := 1; slices.SortFunc(numbers, func(a, b int) int { return k * (a - b) }) }},
	{"slices.Sorted", 5, func() { n = len(slices.Sorted(maps.Keys(index))) }},
	{"slices.Insert", 0, func() { a := make([]int, 2, 8); n = len(slices.Insert(a, 1, 5)) }},
	{"slices.Clone", 1, func() { a := [3]int{number}; cloned = slices.Clone(a[:]) }},
	{"slices.Concat", 1, func() { n = len(slices.Concat(numbers, numbers)) }},
	{"maps.Clone", 2, func() { n = len(maps.Clone(index)) }},
	{"list.New", 2, func() { l := list.New(); l.PushBack(1); n = l.Len() }},
	{"sync.Once", 1, func() { var o sync.Once; k := 0; o.Do(func() { k++ }); n = k }},
	{"sync.Mutex", 1, func() { var mu sync.Mutex; mu.Lock(); mu.Unlock() }},
	{"sync.Pool", 0, func() { pool.Put(pool.Get()) }},
	{"sync.Map.Load", 0, func() { _, ok = table.Load(text) }},
	{"sync.Map.Range", 0, func() { k := 0; table.Range(func(_, _ any) bool { k++; return true }); n = k }},
	{"atomic.Int64", 0, func() { var x atomic.Int64; n = int(x.Add(1)) }},
	{"context.Value", 0, func() { ok = context.Background().Value(key{}) != nil }},
	{"context.WithCancel", 2, func() { _, cancel := context.WithCancel(context.Background()); cancel() }},
	{"time.Duration.String", 0, func() { n = len(time.Duration(number).String()) }},
	{"time.AppendFormat", 0, func() { var a [64]byte; n = len(moment.AppendFormat(a[:0], time.RFC3339)) }},
	{"time.Parse", 0, func() { t, _ := time.Parse(time.DateOnly, "2001-02-03"); n = t.Day() }},
	{"time.FixedZone", 0, func() { n = moment.In(time.FixedZone("", 3600)).Hour() }},
	{"reflect.TypeOf", 0, func() { n = int(reflect.TypeOf(pair{number, text}).Kind()) }},
	{"reflect.ValueOf", 0, func() { n = int(reflect.ValueOf(number).Int()) }},
	{"reflect.Field", 0, func() { p := pair{number, text}; n = int(reflect.ValueOf(&p).Elem().Field(0).Int()) }},
	{"reflect.Len", 0, func() { n = reflect.ValueOf(numbers).Len() }},
	{"reflect.MapRange", 0, func() {
		for it := reflect.ValueOf(index).MapRange(); it.Next(); {
			n++
		}
	}},
	{"reflect.DeepEqual", 1, func() { ok = reflect.DeepEqual(number, len(text)) }},
	{"reflect.Fields", 3, func() {
		k := 0
		for range reflect.ValueOf(pair{}).Fields() {
			k++
		}
		n = k
	}},
	{"regexp.Match", 0, func() { ok = pattern.MatchString(text) }},
	{"regexp.FindStringIndex", 1, func() { n = len(pattern.FindStringIndex(text)) }},
	{"rand.New", 1, func() { n = rand.New(rand.NewPCG(1, 2)).IntN(9) }},
	{"rand.NewPCG", 0, func() { n = int(rand.NewPCG(1, 2).Uint64()) }},
	{"rand.Shuffle", 0, func() { a := [3]int{}; rand.Shuffle(3, func(i, j int) { a[i], a[j] = a[j], a[i] }) }},
	{"netip.AsSlice", 0, func() { n = len(netip.AddrFrom4([4]byte{1}).AsSlice()) }},
	{"url.Values", 1, func() { v := url.Values{}; v.Set("a", text); n = len(v.Get("a")) }},
	{"json.NewEncoder", 0, func() { json.NewEncoder(out).Encode(&number) }},
	{"strconv.FormatFloat", 0, func() { n = len(strconv.FormatFloat(float64(number), 'f', 2, 64)) }},
	{"strconv.Quote", 0, func() { n = len(strconv.Quote(text)) }},
	{"bufio.Scanner.Text", 0, func() { sc := bufio.NewScanner(nil); n = len(sc.Text()) }},
	{"sha512.New", 1, func() { h := sha512.New(); h.Write([]byte(text)); buffer = h.Sum(nil) }},
	{"big.NewRat", 5, func() { n = big.NewRat(int64(number), 1).Sign() }},
	{"net.IPv4", 0, func() { ok = net.IPv4(127, 0, 0, byte(number)).IsLoopback() }},
	{"net.HardwareAddr", 0, func() { n = len(net.HardwareAddr(raw[:6]).String()) }},
	{"runtime.Callers", 0, func() { var pcs [1]uintptr; n = runtime.Callers(0, pcs[:]) }},
	{"slog.Debug", 0, func() { slog.Debug("text", "key", 1) }},
	{"slog.Record", 0, func() { r := slog.NewRecord(moment, 0, text, 0); r.AddAttrs(slog.Int("n", number)); n = r.NumAttrs() }},
	{"path.Join", 1, func() { s = path.Join(text, "x") }},

	{"append to nil", 0, func() {
		var a []int
		for i := range 3 {
			a = append(a, i)
		}
		n = len(a)
	}},
	{"append a string", 1, func() { n = len(append([]byte(nil), text...)) }},
	{"make and copy", 0, func() { a := make([]int, len(numbers)); copy(a, numbers); n = a[0] }},
	{"bytes of a sum", 1, func() { buffer = []byte(text + text + text) }},
	{"bytes that are only read", 1, func() { n = bytes.IndexByte([]byte(text + text + text)[1:], 'x') }},
	{"long bytes that are only read", 2, func() { long := strings.Repeat(text, 9); n = bytes.IndexByte([]byte(long), 'x') }},
	{"runes", 1, func() { n = len([]rune(text + text)) }},
	{"a map with a large hint", 3, func() { m := make(map[int]int, len(text)); m[1] = 2; n = len(m) }},
	{"a map with a constant hint", 3, func() { m := make(map[int]int, 20); m[1] = 2; n = len(m) }},
	{"a key of bytes", 0, func() { n = index[string(raw)] }},
	{"a struct key of bytes", 0, func() { n = map[pair]int{}[pair{1, string(raw)}] }},
	{"keys that outlive their map", 0, func() {
		m := map[string]*int{text: &n}
		for k, p := range m {
			s, kept = k, p
		}
	}},
	{"defer in a branch", 0, func() {
		k := 0
		if ok {
			defer func() { k++ }()
		}
		n = k
	}},
	{"many defers", 0, func() {
		k := 0
		defer func() { k++ }()
		for range 2 {
			defer func() { n++ }()
		}
	}},
	{"a defer of constants in a loop", 0, func() {
		for range 2 {
			defer strings.Repeat("a", 1)
		}
	}},
	{"a loop over a function that would defer", 0, func() {
		k := 0
		defer func() { k++ }()
		if number == 0 {
			for range slices.Values(numbers) {
				defer func() { n++ }()
			}
		}
	}},
	{"a boxed constant", 0, func() { k := 1000; fmt.Fprint(out, k) }},
	{"a boxed zero", 0, func() { fmt.Fprint(out, pair{}) }},
	{"a boxed literal", 0, func() { fmt.Fprint(out, [3]int{1, 2, 3}) }},
	{"a boxed struct of a string", 0, func() { ok = context.Background().Value(struct{ s string }{""}) != nil }},
}

// gaps has the patterns that still allocate more, and by how much.
var gaps = map[string]int{
	"io.LimitReader": 1,
}

func main() {
	log.SetOutput(out)
	if !strings.HasPrefix(runtime.Version(), "go1.26") {
		gaps["json.NewEncoder"] = 1     // its fields are others
		gaps["strconv.FormatFloat"] = 1 // gc allocates too
	}
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		gaps["net.IPv4"] = 1 // net has its escape facts on one platform
	}
	for _, p := range patterns {
		if got := int(testing.AllocsPerRun(10, p.run)); got > p.gc+gaps[p.name] {
			fmt.Printf("%s: %d allocations, not %d\n", p.name, got, p.gc)
		}
	}
	fmt.Println("done")
}
