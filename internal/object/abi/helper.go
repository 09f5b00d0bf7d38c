package abi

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
	DeferProcStack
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
	ConcatBytes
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
	Memhash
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

// helperNames has the linker's name for each helper.
var helperNames = [NumHelpers]string{
	Morestack:       "runtime.morestack",
	MorestackNoCtxt: "runtime.morestack_noctxt",
	WriteBarrier2:   "runtime.gcWriteBarrier2",
	WriteBarrier4:   "runtime.gcWriteBarrier4",
	WriteBarrier6:   "runtime.gcWriteBarrier6",
	WriteBarrier8:   "runtime.gcWriteBarrier8",
	Mallocgc:        "runtime.mallocgc",
	Memmove:         "runtime.memmove",
	Memclr:          "runtime.memclrNoHeapPointers",
	MemclrPointers:  "runtime.memclrHasPointers",
	Memequal:        "runtime.memequal",
	TypedMemmove:    "runtime.typedmemmove",
	TypedSliceCopy:  "runtime.typedslicecopy",

	Panic:                "runtime.gopanic",
	PanicBounds:          "runtime.panicBounds",
	PanicDivide:          "runtime.panicdivide",
	PanicShift:           "runtime.panicshift",
	PanicWrap:            "runtime.panicwrap",
	PanicRangeState:      "runtime.panicrangestate",
	PanicDotTypeE:        "runtime.panicdottypeE",
	PanicDotTypeI:        "runtime.panicdottypeI",
	PanicNilDotType:      "runtime.panicnildottype",
	PanicMakeSliceLen:    "runtime.panicmakeslicelen",
	PanicMakeSliceCap:    "runtime.panicmakeslicecap",
	PanicUnsafeSliceLen:  "runtime.panicunsafeslicelen",
	PanicUnsafeSliceNil:  "runtime.panicunsafeslicenilptr",
	PanicUnsafeStringLen: "runtime.panicunsafestringlen",
	PanicUnsafeStringNil: "runtime.panicunsafestringnilptr",
	Recover:              "runtime.gorecover",
	DeferProc:            "runtime.deferproc",
	DeferProcAt:          "runtime.deferprocat",
	DeferProcStack:       "runtime.deferprocStack",
	DeferRangeFunc:       "runtime.deferrangefunc",
	DeferReturn:          "runtime.deferreturn",
	NewProc:              "runtime.newproc",

	ConvT16:     "runtime.convT16",
	ConvT32:     "runtime.convT32",
	ConvT64:     "runtime.convT64",
	ConvTString: "runtime.convTstring",
	ConvTSlice:  "runtime.convTslice",
	EfaceEq:     "runtime.efaceeq",
	IfaceEq:     "runtime.ifaceeq",

	ConcatString2: "runtime.concatstring2",
	ConcatString3: "runtime.concatstring3",
	ConcatStrings: "runtime.concatstrings",
	ConcatBytes:   "runtime.concatbytes",
	CmpString:     "runtime.cmpstring",
	IntString:     "runtime.intstring",
	BytesToString: "runtime.slicebytetostring",
	RunesToString: "runtime.slicerunetostring",
	StringToBytes: "runtime.stringtoslicebyte",
	StringToRunes: "runtime.stringtoslicerune",
	DecodeRune:    "runtime.decoderune",
	Complex128Div: "runtime.complex128div",

	MakeSlice: "runtime.makeslice",
	GrowSlice: "runtime.growslice",

	Rand:         "runtime.rand",
	Memhash:      "runtime.memhash",
	MakeMap:      "runtime.makemap",
	MakeMapSmall: "runtime.makemap_small",
	MapAccess:    "runtime.mapaccess2",
	MapAccess32:  "runtime.mapaccess2_fast32",
	MapAccess64:  "runtime.mapaccess2_fast64",
	MapAccessStr: "runtime.mapaccess2_faststr",
	MapAssign:    "runtime.mapassign",
	MapAssign32:  "runtime.mapassign_fast32",
	MapAssign64:  "runtime.mapassign_fast64",
	MapAssignPtr: "runtime.mapassign_fast64ptr",
	MapAssignStr: "runtime.mapassign_faststr",
	MapDelete:    "runtime.mapdelete",
	MapDelete32:  "runtime.mapdelete_fast32",
	MapDelete64:  "runtime.mapdelete_fast64",
	MapDeleteStr: "runtime.mapdelete_faststr",
	MapClear:     "runtime.mapclear",
	MapIterStart: "runtime.mapIterStart",
	MapIterNext:  "runtime.mapIterNext",

	MakeChan:   "runtime.makechan",
	ChanSend:   "runtime.chansend1",
	ChanRecv:   "runtime.chanrecv2",
	ChanClose:  "runtime.closechan",
	ChanLen:    "runtime.chanlen",
	ChanCap:    "runtime.chancap",
	SelectSend: "runtime.selectnbsend",
	SelectRecv: "runtime.selectnbrecv",
	SelectGo:   "runtime.selectgo",
	Block:      "runtime.block",

	PrintLock:       "runtime.printlock",
	PrintUnlock:     "runtime.printunlock",
	PrintBool:       "runtime.printbool",
	PrintInt:        "runtime.printint",
	PrintUint:       "runtime.printuint",
	PrintFloat32:    "runtime.printfloat32",
	PrintFloat64:    "runtime.printfloat64",
	PrintComplex64:  "runtime.printcomplex64",
	PrintComplex128: "runtime.printcomplex128",
	PrintString:     "runtime.printstring",
	PrintPointer:    "runtime.printpointer",
	PrintSlice:      "runtime.printslice",
	PrintEface:      "runtime.printeface",
}

func (h Helper) String() string { return helperNames[h] }
