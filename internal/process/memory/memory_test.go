package memory

import (
	"runtime"
	"testing"
	"unsafe"
)

var kept []byte

func TestReadingFollowsTheHeap(t *testing.T) {
	if unsafe.Sizeof(uintptr(0)) != 8 {
		t.Skip("Graft compiles for no platform with pointers of this size")
	}
	const size = 64 << 20
	var gauge Gauge
	kept = make([]byte, size)
	runtime.GC()
	if r := gauge.Read(); r.Plain < size || r.Live < r.Plain || r.Used < r.Live || r.Capacity < r.Used {
		t.Errorf("with %d bytes kept, the reading is %+v", size, r)
	}

	kept = nil
	runtime.GC()
	r := gauge.Read()
	if r.Live > size/2 {
		t.Errorf("with nothing kept, the reading is %+v", r)
	}
	// Without new addresses, an object must fit in the gap that is left.
	r.unmapped, r.Capacity = 0, size
	if !r.Fits(size/2) || r.Fits(4*size) {
		t.Errorf("half of the gap fits: %v; four times the gap fits: %v", r.Fits(size/2), r.Fits(4*size))
	}
}
