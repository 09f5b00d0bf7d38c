package goabi

import (
	"io"
	"reflect"
	"testing"
	"unsafe"
)

func TestHelpersAreLinked(t *testing.T) {
	if err := Check(); err != nil {
		t.Fatal(err)
	}
}

func TestPCTablesRoundTrip(t *testing.T) {
	info := FuncInfo{Size: 400}
	info.Tables[PCLine] = []PCValue{{8, 5}, {12, 6}, {12, 5}, {200, -1}, {300, 1 << 20}, {400, 7}}
	tables := info.Encode()
	for pc, want := range map[int32]int32{0: -1, 4: -1, 8: 5, 12: 5, 196: 5, 200: -1, 300: 1 << 20, 396: 1 << 20} {
		if got := tables.Value(PCLine, pc); got != want {
			t.Errorf("at %d got %d, want %d", pc, got, want)
		}
	}
}

func TestFasterHashIsTheRuntimes(t *testing.T) {
	type key struct {
		a    int32
		_    int8
		s    string
		pair [2]float64
		e    any
		b    [3]byte
		p    *int
		none [0]string
		c    [2]complex64
		z    complex128
		f    float32
		err  error
	}
	k, typ := key{a: 1, s: "s", pair: [2]float64{1, 2}, e: "e", b: [3]byte{3}, p: new(int), z: 1i, f: 2, err: io.EOF}, TypeOf(reflect.TypeFor[key]())
	if got, want := hasherFor(typ).fn(unsafe.Pointer(&k), 7), typehash(typ, unsafe.Pointer(&k), 7); got != want {
		t.Errorf("got %#x, want %#x", got, want)
	}
}

//go:linkname typehash runtime.typehash
func typehash(t *Type, p unsafe.Pointer, seed uintptr) uintptr
