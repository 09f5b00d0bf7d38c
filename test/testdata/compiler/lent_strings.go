// []byte(s) has the string's own bytes if they are only read, and else a copy.
//
//skip:noopt it counts on the pass
//skip:stress moving the stack allocates
package main

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"unsafe"
)

// text is too long for a buffer in the frame, and lies in memory that can be written.
var text = strings.Repeat("abcdefgh", 6)

//go:noinline
func sum(b []byte) (n int) {
	for len(b) > 0 {
		n, b = n+int(b[0]), b[1:]
	}
	return n
}

//go:noinline
func inspect(first int, b []byte, into []byte) int {
	copy(into, b[first:])
	if string(b[:2]) == "ab" && bytes.IndexByte(b, 'h') > 0 {
		return sum(b[first:])
	}
	return 0
}

//go:noinline
func isNil(b []byte) bool { return b == nil }

//go:noinline
func set(b []byte) { b[0] = '1' }

//go:noinline
func forward(b []byte) { set(b[1:]) }

//go:noinline
func tail(b []byte) []byte { return b[2:] }

//go:noinline
func setEither(first bool, a, b []byte) {
	if first {
		b = a
	}
	b[3] = '2'
}

func descend(b []byte, depth int) {
	if depth == 0 {
		b[4] = '3'
	} else {
		descend(b, depth-1)
	}
}

//go:noinline
func setLater(b []byte) { defer func() { b[5] = '4' }() }

//go:noinline
func setByAddress(b []byte) {
	*(*byte)(unsafe.Pointer(uintptr(unsafe.Pointer(&b[0])) + 6)) = '5'
}

// Each of these writes to its slice in another way.
var writers = []func(){
	func() { set([]byte(text)) },
	func() { forward([]byte(text)) },
	func() { tail([]byte(text))[0] = '0' },
	func() { setEither(true, []byte(text), nil) },
	func() { setEither(false, nil, []byte(text)) },
	func() { descend([]byte(text), 2) },
	func() { setLater([]byte(text)) },
	func() { setByAddress([]byte(text)) },
	func() { inspect(0, []byte("xy"), []byte(text)) },
	func() { clear([]byte(text)) },
	func() { _ = append([]byte(text)[:1], "yz"...) },
	func() { *(*[32]byte)([]byte(text)) = [32]byte{} },
	func() { strings.NewReader("read").Read([]byte(text)) },
}

// snapshot copies a string that will change.
func snapshot(buffer []byte) []byte {
	defer func() {}() // gc does not inline it
	return []byte(unsafe.String(&buffer[0], len(buffer)))
}

var total int

func main() {
	for i, write := range writers {
		write()
		if text != strings.Repeat("abcdefgh", 6) {
			fmt.Println("writer", i, "has changed the string")
		}
	}

	var empty string
	fmt.Println(isNil([]byte(empty)), isNil([]byte(text[:0])), sum([]byte(text)))

	buffer := []byte("before")
	copied := snapshot(buffer)
	buffer[0] = 0
	fmt.Println(sum(copied))

	// The string of one turn is made where that of the turn before was.
	var last []byte
	for i := range 3 {
		next := []byte(string(rune('a'+i)) + text[:2])
		fmt.Println(sum(last), sum(next))
		last = next
	}

	fmt.Println(testing.AllocsPerRun(10, func() { total = sum([]byte(text)) }))
	fmt.Println(testing.AllocsPerRun(10, func() { b := []byte(text); total = int(b[len(b)-1]) }))
	fmt.Println(inspect(1, []byte(text), buffer), string(buffer))
}
