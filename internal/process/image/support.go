package image

import (
	"errors"
	"hash/fnv"
	"maps"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"unicode/utf8"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/descriptor"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
	"github.com/graftgo/graft/internal/process/goabi/heap"
	"github.com/graftgo/graft/internal/process/guard"
)

// runtimeSymbols has the addresses of the symbols of kind Runtime.
var runtimeSymbols = sync.OnceValue(func() map[string]uintptr {
	addrs := make(map[string]uintptr, abi.NumHelpers+3)
	addrs[object.WriteBarrierFlag] = goabi.WriteBarrierFlag()
	addrs[object.ZeroBase] = goabi.ZeroBase()
	addrs[object.ThreadLocal] = goroutine.ThreadLocalOffset()
	for h := range abi.NumHelpers {
		addrs[h.String()] = goabi.HelperAddr(h)
	}
	for h, shortcut := range heap.Shortcuts(goabi.HelperAddr) {
		addrs[h.String()] = shortcut
	}
	if abi.Race {
		maps.Copy(addrs, goabi.RaceFuncs())
	}
	return addrs
})

func runtimeSymbol(key string) (uintptr, error) {
	addr, ok := runtimeSymbols()[key]
	if !ok {
		return 0, lacks(key)
	}
	return addr, nil
}

// supportSymbols has the symbols of kind Support: functions that are no closures, and two tables.
var supportSymbols = map[object.SupportKey]any{
	object.ByteTable: &byteTable,
	object.CallEqual: descriptor.CallEqual,
	object.FindItab:  descriptor.FindItab,
	object.GetItab:   goabi.GetItab,
	object.DerefNil:  derefNil,
	object.Stress:    stress,
	object.Detach:    goabi.Detach,

	object.OwnHasher: descriptor.OwnHasher,
	object.ZeroElem:  &zeroElem,

	object.TextErrorItab: goabi.ItabOf(errors.New("")),
	object.FNV32Itab:     goabi.ItabOf(fnv.New32()),
	object.FNV32aItab:    goabi.ItabOf(fnv.New32a()),
	object.FNV64Itab:     goabi.ItabOf(fnv.New64()),
	object.FNV64aItab:    goabi.ItabOf(fnv.New64a()),

	object.CountRunes:   utf8.RuneCountInString,
	object.CutLine:      cutLine,
	object.CutField:     cutField,
	object.CutBefore:    cutBefore,
	object.CutAfter:     cutAfter,
	object.CutFieldFunc: cutFieldFunc,
	object.CopyHash:     copyHash,

	object.Interrupted:        guard.Interrupted,
	object.InterruptedAtEntry: guard.InterruptedAtEntry,
	object.InterruptedAtDefer: guard.InterruptedAtDefer,
	object.Overflow:           guard.Overflow,
	object.Closed:             guard.Closed,
	object.Unrecoverable:      guard.Unrecoverable,
	object.Divert:             guard.Divert,
	object.BeginWait:          guard.BeginWait,
	object.BeginSelect:        guard.BeginSelect,
	object.EndWait:            guard.EndWait,
	object.Send:               guard.Send,
	object.Recv:               guard.Recv,
	object.Select:             guard.Select,
	object.Block:              guard.Block,
	object.FormatSlice:        guard.FormatSlice,
	object.FormatInterface:    guard.FormatInterface,

	object.Reserve:         guard.Reserve,
	object.Allocated:       guard.Allocated,
	object.MapBytes:        guard.MapBytes,
	object.ChanBytes:       guard.ChanBytes,
	object.BuilderGrows:    guard.BuilderGrows,
	object.BufferGrows:     guard.BufferGrows,
	object.GotText:         guard.GotText,
	object.HashKey:         guard.HashKey,
	object.CommitMap:       guard.CommitMap,
	object.PanicNilMap:     guard.PanicNilMap,
	object.PanicMapRead:    guard.PanicMapRead,
	object.PanicMapIterate: guard.PanicMapIterate,
	object.PanicMapWrite:   guard.PanicMapWrite,
	object.EmptyMap:        &guard.EmptyMap,
}

func supportSymbol(key object.SupportKey) (uintptr, error) {
	value, ok := supportSymbols[key]
	if !ok {
		return 0, lacks(string(key))
	}
	return reflect.ValueOf(value).Pointer(), nil
}

// byteTable has each byte at its own index, so that a value of one byte needs no allocation.
var byteTable = func() (all [256]byte) {
	for i := range all {
		all[i] = byte(i)
	}
	return all
}()

var zeroElem [abi.MapMaxInline / abi.PtrSize]uint64

var nowhere *byte

// derefNil faults in the host's code, where every runtime expects it. It does so by a call,
// which gives it a frame. Without one, the frame pointers would skip the loaded function.
func derefNil() { storeNowhere() }

//go:noinline
func storeNowhere() { *nowhere = 0 }

var stressCalls, nextStress atomic.Int64

// stress is what code calls on each entry and iteration under GRAFTDEBUG=stress. It
// moves the stack and collects: at first every time, and then with a spacing that
// grows with the count, so that a long loop still ends.
func stress() {
	const (
		always   = 256 // this many calls all have an effect
		thinning = 64  // then the spacing grows by one for this many calls
		maxTries = 64
	)
	n := stressCalls.Add(1)
	due := nextStress.Load()
	if n < due {
		return
	}
	skipped := max(n-always, 0) / thinning
	claimed := nextStress.CompareAndSwap(due, n+1+skipped)
	if !claimed {
		return // Another goroutine has taken this turn.
	}
	var here byte
	moveStack(&here, uintptr(unsafe.Pointer(&here)), maxTries)
	runtime.GC() // This also shrinks the stack again.
}

// moveStack uses more stack until p, which points into it, is no longer at old.
func moveStack(p *byte, old uintptr, tries int) {
	var room [2048]byte
	if uintptr(unsafe.Pointer(p)) == old && tries > 0 {
		moveStack(p, old, tries-1)
	}
	runtime.KeepAlive(&room)
}
