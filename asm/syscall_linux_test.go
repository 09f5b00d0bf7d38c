//go:build !race

package asm_test

import (
	"testing"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/std"
)

const systemCalls = `
import (
	"syscall"
	"unsafe"
)

// wrapped is as in golang.org/x/sys/unix, and checked has a stack check too.
func wrapped(trap, a1, a2, a3 uintptr) (r1, r2 uintptr, err syscall.Errno)
func checked(trap, a1, a2, a3 uintptr) (r1, r2 uintptr, err syscall.Errno)

//go:noinline
func grow(depth int) byte {
	var pad [256]byte
	if depth > 0 {
		pad[depth%256] = grow(depth - 1)
	}
	return pad[0]
}

// Each of these passes a byte through a pipe, and makes the stack move in between.

func Direct(r, w uintptr, depth int) byte {
	buf := [1]byte{7}
	syscall.Syscall(syscall.SYS_WRITE, w, uintptr(unsafe.Pointer(&buf)), 1)
	buf[0] = 0
	syscall.Syscall(syscall.SYS_READ, r, uintptr(unsafe.Pointer(&buf)), 1+uintptr(grow(depth)))
	return buf[0]
}

func Wrapped(r, w uintptr, depth int) byte {
	buf := [1]byte{7}
	address := uintptr(unsafe.Pointer(&buf))
	wrapped(syscall.SYS_WRITE, w, address, 1)
	buf[0] = grow(depth)
	wrapped(syscall.SYS_READ, r, address, 1)
	return buf[0]
}

func Checked(r, w uintptr, depth int) byte {
	buf := [1]byte{7}
	checked(syscall.SYS_WRITE, w, uintptr(unsafe.Pointer(&buf)), 1)
	buf[0] = grow(depth)
	checked(syscall.SYS_READ, r, uintptr(unsafe.Pointer(&buf)), 1)
	return buf[0]
}

func Deferred(r, w uintptr, depth int) byte {
	buf := [1]byte{7}
	syscall.Syscall(syscall.SYS_WRITE, w, uintptr(unsafe.Pointer(&buf)), 1)
	func() {
		defer syscall.Syscall(syscall.SYS_READ, r, uintptr(unsafe.Pointer(&buf)), 1)
		buf[0] = grow(depth)
	}()
	return buf[0]
}

func Pipe() (r, w uintptr) {
	var ends [2]int
	syscall.Pipe(ends[:])
	return uintptr(ends[0]), uintptr(ends[1])
}
`

const systemCallWrappers = `
TEXT ·wrapped(SB), NOSPLIT, $0-56
	JMP syscall·Syscall(SB)

TEXT ·checked(SB), 0, $0-56
	JMP syscall·Syscall(SB)
`

func TestSystemCallsUseTheFrame(t *testing.T) {
	_, pkg, err := load(t, graft.Config{Unsafe: true, Imports: std.All()}, systemCalls, systemCallWrappers)
	if err != nil {
		t.Fatal(err)
	}
	pipe, _ := graft.Lookup[func() (r, w uintptr)](pkg, "Pipe")
	r, w := pipe()
	for name, allocations := range map[string]float64{"Direct": 0, "Wrapped": 0, "Checked": 1, "Deferred": 1} {
		pass, _ := graft.Lookup[func(r, w uintptr, depth int) byte](pkg, name)
		got := make(chan byte)
		go func() { got <- pass(r, w, 1000) }() // A new goroutine has a small stack.
		if b := <-got; b != 7 {
			t.Errorf("%s read %d, want 7", name, b)
		}
		if n := testing.AllocsPerRun(5, func() { pass(r, w, 0) }); n != allocations {
			t.Errorf("%s makes %v allocations, want %v", name, n, allocations)
		}
	}
}
