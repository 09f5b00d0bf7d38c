package main

import (
	"os/exec"
	"strings"
	"testing"
)

const linknames = `
-- go.mod --
module example.com/m
go 1.26
-- lib.v2/lib.go --
package lib
import ("fmt"; _ "unsafe")

type T struct{ N int }
type Outer struct{ T }
func (t T) value(k int) int { return t.N + k }
func (t *T) pointer(k int) int { t.N += k; return t.N }
func hidden() string { return "hidden" }

var counter = 40
var Early = filled
var filled int
var kept uintptr
func keep(p uintptr) { kept = p }
func Kept() uintptr { return kept }

//go:linkname pushed
func pushed() string

//go:linkname twice anywhere.twice
func twice(n int) int { return 2 * n }

//go:linkname shared nowhere.shared
var shared [2]int

func Report() { fmt.Println(pushed(), counter, Early, shared) }
-- empty/empty.go --
package empty
func Pushed() string
func Never()
-- empty/empty.s --
-- pusher/pusher.go --
package pusher
import ("runtime"; _ "unsafe")

//go:linkname one example.com/m/lib%2ev2.pushed
func one() string {
	pc, _, _, _ := runtime.Caller(0)
	return runtime.FuncForPC(pc).Name()
}

//go:linkname two example.com/m/empty.Pushed
func two() string { return "two" }

//go:linkname three example.com/m/lib%2ev2.filled
var three = 3

//go:linkname ofMain main.private
func ofMain() string
func CallMain() string { return ofMain() }
-- loaded/main.go --
package main
import (
	"fmt"
	_ "unsafe"
	"example.com/m/empty"
	lib "example.com/m/lib.v2"
	"example.com/m/pusher"
)

//go:linkname hidden example.com/m/lib%2ev2.hidden
func hidden() string
//go:linkname value example.com/m/lib%2ev2.T.value
func value(lib.T, int) int
//go:linkname pointer example.com/m/lib%2ev2.(*T).pointer
func pointer(*lib.T, int) int
//go:linkname valueByPointer example.com/m/lib%2ev2.(*T).value
func valueByPointer(*lib.T, int) int
//go:linkname promoted example.com/m/lib%2ev2.(*Outer).pointer
func promoted(*lib.Outer, int) int
//go:linkname twice anywhere.twice
func twice(int) int
//go:linkname keep example.com/m/lib%2ev2.keep
func keep(*int)
//go:linkname counter example.com/m/lib%2ev2.counter
var counter int
//go:linkname shared nowhere.shared
var shared = 7

func private() string { return "private" }

func deep(n int) int {
	var pad [100]int
	if n == 0 {
		return 0
	}
	return pad[n%100] + deep(n-1)
}

func main() {
	t := &lib.T{N: 1}
	fmt.Println(hidden(), value(*t, 1), pointer(t, 2), valueByPointer(t, 3), promoted(new(lib.Outer), 4), twice(5))
	fmt.Println(empty.Pushed(), pusher.CallMain())
	counter += 2
	lib.Report()

	// It must be on the heap, where a growing stack does not move it.
	n := new(int)
	keep(n)
	before := lib.Kept()
	deep(1000)
	keep(n)
	fmt.Println(before == lib.Kept())
}
-- host/main.go --
package main
import ("fmt"; "math/big"; "net/http"; "reflect"; "testing"; "unsafe")

//go:linkname zeroVal runtime.zeroVal
var zeroVal [1024]byte
//go:linkname overflowError runtime.overflowError
var overflowError error
//go:linkname cheaprand runtime.cheaprand
func cheaprand() uint32
//go:linkname assign32ptr runtime.mapassign_fast32ptr
func assign32ptr(t, m, key unsafe.Pointer) unsafe.Pointer
//go:linkname mapaccess2 runtime.mapaccess2
func mapaccess2(t, m, key unsafe.Pointer) (unsafe.Pointer, bool)
//go:linkname memmove runtime.memmove
func memmove(to, from unsafe.Pointer, n uintptr)
//go:linkname memhash runtime.memhash
//go:noescape
func memhash(p unsafe.Pointer, seed, n uintptr) uintptr
//go:linkname align reflect.(*rtype).Align
func align(unsafe.Pointer) int
//go:linkname addVV math/big.addVV
func addVV(z, x, y []big.Word) big.Word
//go:linkname parseBasicAuth net/http.parseBasicAuth
func parseBasicAuth(string) (string, string, bool)

func descriptor(x any) unsafe.Pointer { return reflect.ValueOf(reflect.TypeOf(x)).UnsafePointer() }

func main() {
	m, key := map[[3]int]int{{}: 1}, [3]int{1}
	missing, _ := mapaccess2(descriptor(m), reflect.ValueOf(m).UnsafePointer(), unsafe.Pointer(&key))
	fmt.Println(missing == unsafe.Pointer(&zeroVal), overflowError)
	fmt.Println(cheaprand()|cheaprand()|cheaprand() != 0, reflect.ValueOf(assign32ptr).Pointer() != 0, align(descriptor(int16(0))))
	from, to, sum := 5, 0, make([]big.Word, 1)
	memmove(unsafe.Pointer(&to), unsafe.Pointer(&from), 8)
	fmt.Println(to, addVV(sum, []big.Word{1}, []big.Word{2}), sum, http.MethodGet)
	fmt.Println(parseBasicAuth("Basic YTpi"))
	fmt.Println(testing.AllocsPerRun(10, func() { n := 1; memhash(unsafe.Pointer(&n), 0, 8) }))
}
-- imported/main.go --
package main
import ("bufio"; "fmt"; "strings"; _ "unsafe")

//go:linkname fill bufio.(*Reader).fill
func fill(*bufio.Reader)

func main() {
	r := bufio.NewReader(strings.NewReader("abc"))
	fill(r)
	fmt.Println(r.Buffered())
}
-- unreached/main.go --
package main
import ("fmt"; _ "unsafe"; _ "example.com/m/empty")

//go:linkname gone runtime.noSuchFunction
func gone()
//go:linkname closed runtime.gcStart
func closed()

type T struct{}
func (T) unused() { gone() }
func Unused() { gone() }
const never = false

func main() {
	if never {
		gone()
	}
	fmt.Println(T{})
}
-- missing/main.go --
package main
import _ "unsafe"
//go:linkname gone runtime.noSuchFunction
func gone()
var table = []func(){gone}
func main() { print("ran"); table[0]() }
-- closedfunc/main.go --
package main
import _ "unsafe"
//go:linkname f runtime.gcStart
func f()
func main() { print("ran"); f() }
-- blocked/main.go --
package main
import _ "unsafe"
//go:linkname f runtime.mapaccess1_fast64
func f()
var m = map[int]int{}
func main() { print("ran", m[0]); f() }
-- closedvar/main.go --
package main
import _ "unsafe"
//go:linkname v runtime.allglen
var v uintptr
func main() { print("ran", v) }
-- twobodies/main.go --
package main
import (_ "unsafe"; _ "example.com/m/lib.v2")
//go:linkname f example.com/m/lib%2ev2.hidden
func f() string { return "" }
func main() { print("ran") }
-- hostbody/main.go --
package main
import _ "unsafe"
//go:linkname f runtime.cheaprand
func f() uint32 { return 0 }
func main() { print("ran") }
-- instance/main.go --
package main
import _ "unsafe"
//go:linkname f slices.Sort[int]
func f()
func main() { print("ran") }
`

// TestLinkname also has gc run each program, unless it is short of time or of gc.
func TestLinkname(t *testing.T) {
	dir := unpack(t, linknames)
	commands := []string{self(t)}
	if gc, err := exec.LookPath("go"); err == nil && !testing.Short() {
		commands = append(commands, gc)
	}
	for _, test := range []struct{ program, output, refusal string }{
		{program: "loaded", output: "hidden 2 3 6 4 10\ntwo private\nexample.com/m/lib%2ev2.pushed 42 3 [7 0]\ntrue\n"},
		{program: "host", output: "true runtime error: integer overflow\ntrue true 2\n5 0 [3] GET\na b true\n0\n"},
		{program: "imported", output: "3\n"},
		{program: "unreached", output: "{}\n"},
		{program: "missing", refusal: "relocation target runtime.noSuchFunction not defined"},
		{program: "closedfunc", refusal: "invalid reference to runtime.gcStart"},
		{program: "blocked", refusal: "invalid reference to runtime.mapaccess1_fast64"},
		{program: "closedvar", refusal: "invalid reference to runtime.allglen"},
		{program: "twobodies", refusal: "duplicated definition of symbol example.com/m/lib%2ev2.hidden"},
		{program: "hostbody", refusal: "duplicated definition of symbol runtime.cheaprand"},
		{program: "instance", refusal: "//go:linkname reference of an instantiation is not allowed"},
	} {
		t.Run(test.program, func(t *testing.T) {
			for _, command := range commands {
				got := execute(t, dir, command, "run", "./"+test.program)
				refused := got.status == 1 && strings.Contains(got.stderr, test.refusal) && !strings.HasPrefix(got.stderr, "ran")
				if test.refusal == "" && got != (result{stdout: test.output}) || test.refusal != "" && !refused {
					t.Errorf("%s: got %+v, want %+v", command, got, test)
				}
			}
		})
	}
}
