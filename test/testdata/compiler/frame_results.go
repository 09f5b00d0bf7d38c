// Results of the standard library that stay in the caller's frame must be all that they
// are on the heap: distinct, of the same capacity, and aliases only where they were before.
package main

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/csv"
	"fmt"
	"go/ast"
	"go/types"
	"hash/maphash"
	"math"
	"math/big"
	"net"
	"net/url"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

// churn moves the stack, collects, and overwrites the frames that have returned.
func churn(depth int) int {
	var pad [128]int
	for i := range pad {
		pad[i] = -depth
	}
	if depth == 0 {
		runtime.GC()
		return 0
	}
	return churn(depth-1) + pad[depth%len(pad)]
}

// show prints text without letting it escape.
func show(what, text string) { fmt.Println(what, strings.Clone(text)) }

func aliases() {
	long := [16]byte{15: 1}
	same := net.IP(long[:]).To16()
	short := [4]byte{10, 0, 0, 1}
	fresh := net.IP(short[:]).To16()
	churn(100)
	long[0], short[0] = 7, 7
	fmt.Println(same[0], &same[0] == &long[0], fresh[12], len(fresh), cap(fresh), net.IP(nil).To16() == nil)

	ratio := big.NewRat(1, 3)
	ratio.Denom().SetInt64(5)
	one := new(big.Rat).Denom()
	churn(200)
	show("ratio", ratio.String()+" "+one.String())

	buffered := bufio.NewReader(strings.NewReader("x"))
	fmt.Println(bufio.NewReaderSize(buffered, 16) == buffered)
}

func pointers() {
	records := csv.NewReader(strings.NewReader("a;b\nc;d\n"))
	records.Comma = ';'
	first, _ := records.Read()
	churn(300)
	second, _ := records.Read()
	fmt.Println(first, second)

	// The receiver is passed in memory, and the result is the address of a copy of it.
	strict := base64.StdEncoding.Strict()
	bare := base64.StdEncoding.WithPadding(base64.NoPadding)
	churn(10)
	_, err := strict.DecodeString("YR==")
	fmt.Println(err, bare.EncodeToString([]byte("a")), base64.StdEncoding.EncodeToString([]byte("a")))

	var last *url.Userinfo
	for i := range 3 {
		user := url.User(strconv.Itoa(i + 100))
		if last != nil {
			show("users", last.Username()+user.Username())
		}
		last = user
	}
}

func texts() {
	for _, n := range []int{0, 20, 70, 71, 500} {
		text := strings.Repeat("x", n)
		quoted, joined := strconv.Quote(text), net.JoinHostPort(text, "80")
		churn(n)
		fmt.Println(quoted == `"`+text+`"`, joined == text+":80")
	}
	least, most := strconv.FormatInt(math.MinInt64, 2), strconv.FormatUint(math.MaxUint64, 2)
	month := time.Month(14).String()
	churn(400)
	show("numbers", least+" "+most+" "+month)
}

func slices() {
	stamp, err := time.Unix(1e9, 0).UTC().MarshalText()
	_, tooLate := time.Unix(1e12, 0).UTC().MarshalText()
	runes := utf16.Decode([]uint16{'a', 'b'})
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	signature := ed25519.Sign(key, stamp)
	churn(500)
	show("stamp", string(stamp))
	fmt.Println(err, tooLate != nil, len(runes), runes[:3][2], cap(signature))
	fmt.Println(ed25519.Verify(key.Public().(ed25519.PublicKey), stamp, signature), bytes.Clone([]byte{}) != nil)
}

type embedder struct{ *types.Tuple }

func iterators() (names string) {
	param := func(name string) *types.Var { return types.NewParam(0, nil, name, types.Typ[types.Int]) }
	tuple := types.NewTuple(param("a"), param("b"), param("c"))
	for v := range (embedder{tuple}).Variables() {
		defer func() { names += v.Name() }()
	}
	for v := range embedder.Variables(embedder{tuple}) {
		if v.Name() == "b" {
			break
		}
		names += v.Name()
	}
	for range (*types.Tuple)(nil).Variables() {
		names += "none"
	}
	for field, value := range reflect.ValueOf(struct{ X, Y int }{1, 2}).Fields() {
		churn(600 * int(value.Int()))
		names += field.Name
	}
	for node := range ast.Preorder(&ast.StarExpr{X: ast.NewIdent("z")}) {
		if id, ok := node.(*ast.Ident); ok {
			return names + id.Name
		}
	}
	return "no name"
}

// hashes checks that a pointer is hashed alike after the stack has moved.
func hashes() {
	seed := maphash.MakeSeed()
	var a, b, c int
	type holder struct {
		n int
		p *int
	}
	sums := func() [3]uint64 {
		return [3]uint64{maphash.Comparable(seed, &a), maphash.Comparable(seed, holder{1, &b}), maphash.Comparable[any](seed, &c)}
	}
	before := sums()
	churn(3000)
	fmt.Println(before == sums())
}

func main() {
	aliases()
	pointers()
	texts()
	slices()
	fmt.Println(iterators())
	hashes()
}
