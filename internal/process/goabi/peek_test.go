package goabi

import (
	"io"
	"reflect"
	"runtime"
	"testing"
	"unsafe"
)

var onHeap unsafe.Pointer

func TestHeapRoom(t *testing.T) {
	for size, block := range map[int]uintptr{24: 24, 33: 48, 1000: 1024, 1 << 20: 1 << 20} {
		onHeap = unsafe.Pointer(&make([]byte, size)[0])
		if start, inside := HeapRoom(onHeap), HeapRoom(unsafe.Add(onHeap, 5)); start != block || inside != block-5 {
			t.Errorf("%d bytes: room for %d, and %d from inside; want a block of %d", size, start, inside, block)
		}
	}
	if room := HeapRoom(unsafe.Pointer(&onHeap)); room != 0 {
		t.Errorf("a package-level variable has room for %d", room)
	}
}

func TestEachItabIsWhereProbingEnds(t *testing.T) {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("the layouts are checked only on the processors that Graft targets")
	}
	want := GetItab(TypeOf(reflect.TypeFor[io.Writer]()), TypeOf(reflect.TypeOf(io.Discard)), false)
	table, found := Itabs(), false
	for _, tab := range table {
		if tab == nil {
			continue
		}
		slots := table.Probe(tab.Interface(), tab.Type())
		if at := table[slots[len(slots)-1]]; at == nil {
			t.Errorf("probing misses %v, %v", tab.Interface().Reflect(), tab.Type().Reflect())
		}
		found = found || tab == want
	}
	if !found {
		t.Errorf("a table of %d slots lacks an itab of the runtime's", len(table))
	}
}

func TestItabTableIsFoundAfterItHasGrown(t *testing.T) {
	mustCheck(t)
	size := len(Itabs())
	for range size {
		named, _ := makeNamed("T", 0)
		GetItab(TypeOf(reflect.TypeFor[io.Writer]()), named, true) // The table records failures too.
	}
	if len(Itabs()) <= size || searchItabTable() != findItabTable() {
		t.Errorf("a new search misses the table, which has gone from %d slots to %d", size, len(Itabs()))
	}
}
