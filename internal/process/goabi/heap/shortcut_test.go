//go:build linux && amd64 && goexperiment.greenteagc && !(race || msan || asan || valgrind || goexperiment.runtimefreegc || goexperiment.runtimesecret)

package heap

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
)

var entries = sync.OnceValue(func() map[abi.Helper]uintptr {
	if err := goabi.Check(); err != nil {
		panic(err)
	}
	return Shortcuts(goabi.HelperAddr)
})

// both returns the shortcut for h and the runtime's own function, as values of their type F.
func both[F any](t testing.TB, h abi.Helper) (ours, theirs F) {
	if entries()[h] == 0 {
		t.Fatalf("there is no shortcut for %v", h)
	}
	asFunc := func(entry uintptr) F {
		funcval := &entry
		return *(*F)(unsafe.Pointer(&funcval))
	}
	return asFunc(entries()[h]), asFunc(goabi.HelperAddr(h))
}

type (
	mallocgc  = func(size uintptr, t *Type, zero bool) unsafe.Pointer
	makeslice = func(elem *Type, length, capacity int) unsafe.Pointer
	growslice = func(old unsafe.Pointer, length, oldCap, added int, elem *Type) (unsafe.Pointer, int, int)
)

// elems has types of many sizes and patterns of pointers.
var elems = []any{
	byte(0), int16(0), [3]byte{}, int32(0), 0, [3]int32{}, [5]int{}, [60]int{},
	new(int), "", []int{}, probe{}, [1]any{}, [7]string{}, [21][]int{}, [64]*int{}, [65]*int{},
	struct {
		_ [40]int
		_ *int
	}{},
}

func bytesAt(p unsafe.Pointer, n uintptr) []byte { return unsafe.Slice((*byte)(p), n) }

// pointerMask returns what the collector knows about the words of the object at p.
func pointerMask(p unsafe.Pointer, size uintptr) (mask uint64) {
	offset := uintptr(p) % PageSize
	bits := bytesAt(unsafe.Add(p, pointerBits-offset), PageSize/64)
	for i := range uintptr(slotSizes[(size-1)/8]) / 8 {
		word := offset/8 + i
		mask |= uint64(bits[word/8]>>(word%8)&1) << i
	}
	return mask
}

// Slots are reused for other types here, so stale bytes and stale bits would show.
func TestArraysAreAsTheRuntimeMakesThem(t *testing.T) {
	ours, theirs := both[makeslice](t, abi.MakeSlice)
	random := rand.New(rand.NewPCG(1, 2))
	type array struct {
		p    unsafe.Pointer
		size uintptr
		mask uint64
	}
	recent := make([]array, 256)
	for i := range 100_000 {
		elem := typeOf(elems[random.IntN(len(elems))])
		n := 1 + random.IntN(1+MaxSize/int(elem.size))
		size := uintptr(n) * elem.size
		p := ours(elem, 0, n)
		if bytes.Count(bytesAt(p, size), []byte{0}) != int(size) || uintptr(p)%min(size&-size, 8) != 0 {
			t.Fatalf("%d bytes at %p are not clear, or not aligned", size, p)
		}
		if elem.ptrBytes == 0 {
			copy(bytesAt(p, size), strings.Repeat("\xff", int(size)))
		} else if 8 < size && size <= MaxSize { // a slot of one word needs no mask
			// The mask is checked later, once the neighbours have written theirs.
			old := recent[i%len(recent)]
			if old.p != nil && pointerMask(old.p, old.size) != old.mask {
				t.Fatalf("%d bytes have the mask %b, not %b", old.size, pointerMask(old.p, old.size), old.mask)
			}
			recent[i%len(recent)] = array{p, size, pointerMask(theirs(elem, 0, n), size)}
		}
	}
}

func TestGrowthIsAsTheRuntimes(t *testing.T) {
	ours, theirs := both[growslice](t, abi.GrowSlice)
	for _, x := range elems {
		elem := typeOf(x)
		for oldCap := range min(600/int(elem.size), 300) + 1 {
			old := reflect.MakeSlice(reflect.SliceOf(reflect.TypeOf(x)), oldCap, oldCap).UnsafePointer()
			oldBytes := bytesAt(old, uintptr(oldCap)*elem.size)
			for i := range oldBytes {
				if elem.ptrBytes == 0 {
					oldBytes[i] = byte(i + 1)
				}
			}
			for _, added := range []int{1, 2, 9, 70} {
				p, length, capacity := ours(old, oldCap+added, oldCap, added, elem)
				_, wantLength, wantCapacity := theirs(old, oldCap+added, oldCap, added, elem)
				if length != wantLength || capacity != wantCapacity || !bytes.Equal(bytesAt(p, uintptr(len(oldBytes))), oldBytes) {
					t.Fatalf("%d of %T and %d more: len %d, cap %d; want %d, %d", oldCap, x, added, length, capacity, wantLength, wantCapacity)
				}
			}
		}
	}
}

func TestStrings(t *testing.T) {
	type buffer = *[abi.TmpStringBuf]byte
	concat2, _ := both[func(buffer, string, string) string](t, abi.ConcatString2)
	concat3, _ := both[func(buffer, string, string, string) string](t, abi.ConcatString3)
	concat, _ := both[func(buffer, []string) string](t, abi.ConcatStrings)
	convert, _ := both[func(buffer, *byte, int) string](t, abi.BytesToString)

	text := fmt.Sprint(rand.New(rand.NewPCG(3, 4)).Perm(300))
	for n := range 600 {
		for _, buf := range []buffer{nil, new([abi.TmpStringBuf]byte)} {
			want := text[:n]
			a, b, c := want[:n/3], want[n/3:n-n/7], want[n-n/7:]
			check := func(got string) {
				if got != want {
					t.Fatalf("got %q, want %q", got, want)
				}
			}
			check(concat2(buf, a, want[len(a):]))
			check(concat3(buf, a, b, c))
			check(concat(buf, []string{a, "", b, c}))
			check(convert(buf, unsafe.StringData(text), n))
		}
	}
}

// What only the shortcuts have allocated must survive collections, on all Ps at once.
func TestBoxesSurviveCollections(t *testing.T) {
	type node struct {
		number *uint64
		next   *node
		text   *string
		slice  *[]byte
	}
	allocate, _ := both[mallocgc](t, abi.Mallocgc)
	boxNumber, _ := both[func(uint64) *uint64](t, abi.ConvT64)
	boxString, _ := both[func(string) *string](t, abi.ConvTString)
	boxSlice, _ := both[func([]byte) *[]byte](t, abi.ConvTSlice)

	defer debug.SetGCPercent(debug.SetGCPercent(10))
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			const count = 30_000
			var list *node
			for i := range uint64(count) {
				n := (*node)(allocate(unsafe.Sizeof(node{}), typeOf(node{}), true))
				*n = node{boxNumber(i), list, boxString(fmt.Sprint(i)), boxSlice(fmt.Append(nil, i))}
				list = n
			}
			runtime.GC()
			for i := uint64(count - 1); list != nil; i-- {
				if want := fmt.Sprint(i); *list.number != i || *list.text != want || string(*list.slice) != want {
					t.Errorf("node %d has %d, %q and %q", i, *list.number, *list.text, *list.slice)
					return
				}
				list = list.next
			}
		})
	}
	wg.Wait()
}

func TestAllocationsAreCountedAndProfiled(t *testing.T) {
	allocate, _ := both[mallocgc](t, abi.Mallocgc)
	three := func() {
		allocate(3, nil, true)
		allocate(100, nil, true)
		allocate(unsafe.Sizeof(probe{}), typeOf(probe{}), true)
	}
	if got := testing.AllocsPerRun(1000, three); got != 3 {
		t.Errorf("three allocations count as %v", got)
	}

	const size, count = 416, 100
	defer func(rate int) { runtime.MemProfileRate = rate }(runtime.MemProfileRate)
	runtime.MemProfileRate = 1
	for range count {
		allocate(size, nil, true)
	}
	runtime.GC()
	runtime.GC()
	records := make([]runtime.MemProfileRecord, 10_000)
	n, _ := runtime.MemProfile(records, true)
	for _, r := range records[:n] {
		if r.AllocObjects >= count && r.AllocBytes == r.AllocObjects*size {
			return
		}
	}
	t.Error("the heap profile lacks some of the objects")
}

func BenchmarkAllocate(b *testing.B) {
	ours, theirs := both[mallocgc](b, abi.Mallocgc)
	for name, allocate := range map[string]mallocgc{"shortcut": ours, "runtime": theirs} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				allocate(unsafe.Sizeof(probe{}), typeOf(probe{}), true)
			}
		})
	}
}
