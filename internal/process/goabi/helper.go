package goabi

import (
	"fmt"
	"runtime"
	"strings"
	"unsafe"
)

// A Helper is a function of the runtime that compiled code calls, as gc's does.
type Helper uint8

const (
	Morestack Helper = iota
	MorestackNoCtxt
	WriteBarrier2
	WriteBarrier4
	WriteBarrier6
	WriteBarrier8
	Mallocgc
	Memmove
	Memclr
	MemclrPointers
	Memequal
	TypedMemmove
	TypedSliceCopy

	Panic
	PanicBounds
	PanicDivide
	PanicShift
	PanicWrap
	PanicRangeState
	PanicDotTypeE
	PanicDotTypeI
	PanicNilDotType
	PanicMakeSliceLen
	PanicMakeSliceCap
	PanicUnsafeSliceLen
	PanicUnsafeSliceNil
	PanicUnsafeStringLen
	PanicUnsafeStringNil
	Recover
	DeferProc
	DeferProcAt
	DeferRangeFunc
	DeferReturn
	NewProc

	ConvT16
	ConvT32
	ConvT64
	ConvTString
	ConvTSlice
	EfaceEq
	IfaceEq

	ConcatString2
	ConcatString3
	ConcatStrings
	CmpString
	IntString
	BytesToString
	RunesToString
	StringToBytes
	StringToRunes
	DecodeRune
	Complex128Div

	MakeSlice
	GrowSlice

	Rand
	MakeMap
	MakeMapSmall
	MapAccess
	MapAccess32
	MapAccess64
	MapAccessStr
	MapAssign
	MapAssign32
	MapAssign64
	MapAssignPtr
	MapAssignStr
	MapDelete
	MapDelete32
	MapDelete64
	MapDeleteStr
	MapClear
	MapIterStart
	MapIterNext

	MakeChan
	ChanSend
	ChanRecv
	ChanClose
	ChanLen
	ChanCap
	SelectSend
	SelectRecv
	SelectGo
	Block

	PrintLock
	PrintUnlock
	PrintBool
	PrintInt
	PrintUint
	PrintFloat32
	PrintFloat64
	PrintComplex64
	PrintComplex128
	PrintString
	PrintPointer
	PrintSlice
	PrintEface

	NumHelpers
)

var helperNames = [NumHelpers]string{
	Morestack: "morestack", MorestackNoCtxt: "morestack_noctxt",
	WriteBarrier2: "gcWriteBarrier2", WriteBarrier4: "gcWriteBarrier4",
	WriteBarrier6: "gcWriteBarrier6", WriteBarrier8: "gcWriteBarrier8",
	Mallocgc: "mallocgc", Memmove: "memmove", Memclr: "memclrNoHeapPointers", MemclrPointers: "memclrHasPointers",
	Memequal: "memequal", TypedMemmove: "typedmemmove", TypedSliceCopy: "typedslicecopy",

	Panic: "gopanic", PanicBounds: "panicBounds", PanicDivide: "panicdivide", PanicShift: "panicshift",
	PanicWrap: "panicwrap", PanicRangeState: "panicrangestate",
	PanicDotTypeE: "panicdottypeE", PanicDotTypeI: "panicdottypeI", PanicNilDotType: "panicnildottype",
	PanicMakeSliceLen: "panicmakeslicelen", PanicMakeSliceCap: "panicmakeslicecap",
	PanicUnsafeSliceLen: "panicunsafeslicelen", PanicUnsafeSliceNil: "panicunsafeslicenilptr",
	PanicUnsafeStringLen: "panicunsafestringlen", PanicUnsafeStringNil: "panicunsafestringnilptr",
	Recover: "gorecover", DeferProc: "deferproc", DeferProcAt: "deferprocat", DeferRangeFunc: "deferrangefunc",
	DeferReturn: "deferreturn", NewProc: "newproc",

	ConvT16: "convT16", ConvT32: "convT32", ConvT64: "convT64", ConvTString: "convTstring", ConvTSlice: "convTslice",
	EfaceEq: "efaceeq", IfaceEq: "ifaceeq",

	ConcatString2: "concatstring2", ConcatString3: "concatstring3", ConcatStrings: "concatstrings",
	CmpString: "cmpstring", IntString: "intstring",
	BytesToString: "slicebytetostring", RunesToString: "slicerunetostring",
	StringToBytes: "stringtoslicebyte", StringToRunes: "stringtoslicerune",
	DecodeRune: "decoderune", Complex128Div: "complex128div",

	MakeSlice: "makeslice", GrowSlice: "growslice",

	Rand: "rand", MakeMap: "makemap", MakeMapSmall: "makemap_small",
	MapAccess: "mapaccess2", MapAccess32: "mapaccess2_fast32", MapAccess64: "mapaccess2_fast64", MapAccessStr: "mapaccess2_faststr",
	MapAssign: "mapassign", MapAssign32: "mapassign_fast32", MapAssign64: "mapassign_fast64",
	MapAssignPtr: "mapassign_fast64ptr", MapAssignStr: "mapassign_faststr",
	MapDelete: "mapdelete", MapDelete32: "mapdelete_fast32", MapDelete64: "mapdelete_fast64", MapDeleteStr: "mapdelete_faststr",
	MapClear: "mapclear", MapIterStart: "mapIterStart", MapIterNext: "mapIterNext",

	MakeChan: "makechan", ChanSend: "chansend1", ChanRecv: "chanrecv2", ChanClose: "closechan",
	ChanLen: "chanlen", ChanCap: "chancap",
	SelectSend: "selectnbsend", SelectRecv: "selectnbrecv", SelectGo: "selectgo", Block: "block",

	PrintLock: "printlock", PrintUnlock: "printunlock", PrintBool: "printbool", PrintInt: "printint", PrintUint: "printuint",
	PrintFloat32: "printfloat32", PrintFloat64: "printfloat64", PrintComplex64: "printcomplex64", PrintComplex128: "printcomplex128",
	PrintString: "printstring", PrintPointer: "printpointer", PrintSlice: "printslice", PrintEface: "printeface",
}

var helperAddrs [NumHelpers]uintptr

func (h Helper) String() string { return "runtime." + helperNames[h] }

// Addr returns the helper's entry. Check must have succeeded.
func (h Helper) Addr() uintptr { return helperAddrs[h] }

//go:linkname writeBarrier runtime.writeBarrier
var writeBarrier struct{ enabled bool }

// WriteBarrierFlag returns the address of the 32-bit word that is nonzero while
// stores of pointers need a barrier.
func WriteBarrierFlag() uintptr { return uintptr(unsafe.Pointer(&writeBarrier)) }

// findHelpers looks the helpers up in the host's function table, as the linker
// would not let us name most of them. The runtime comes first in that table, so
// the search ends early.
func findHelpers() error {
	missing := make(map[string]Helper, NumHelpers)
	for h, name := range helperNames {
		missing[name] = Helper(h)
	}
	for name, f := range hostFuncs {
		name, ok := strings.CutPrefix(name, "runtime.")
		h, wanted := missing[name]
		if !ok || !wanted || isABIWrapper(f) {
			continue
		}
		helperAddrs[h] = (*runtime.Func)(unsafe.Pointer(f)).Entry()
		if delete(missing, name); len(missing) == 0 {
			return nil
		}
	}
	var names []string
	for h := range NumHelpers {
		if h.Addr() == 0 {
			names = append(names, h.String())
		}
	}
	return fmt.Errorf("this program, built with %s, lacks %s", runtime.Version(), strings.Join(names, ", "))
}

func hostFuncs(yield func(string, *_func) bool) {
	for _, e := range host.ftab[:len(host.ftab)-1] {
		f := (*_func)(unsafe.Pointer(&host.pclntable[e.funcoff]))
		if !yield(cString(host.funcnametab[f.nameOff:]), f) {
			return
		}
	}
}

func cString(b []byte) string {
	s := unsafe.String(&b[0], len(b))
	return s[:strings.IndexByte(s, 0)]
}

// isABIWrapper reports whether f only adapts the function of the same name to
// another calling convention. Its funcID alone does not tell, as the real
// deferreturn is marked as a wrapper too.
func isABIWrapper(f *_func) bool {
	if f.funcID != funcIDWrapper {
		return false
	}
	fn := (*runtime.Func)(unsafe.Pointer(f))
	file, _ := fn.FileLine(fn.Entry())
	return file == "<autogenerated>"
}
