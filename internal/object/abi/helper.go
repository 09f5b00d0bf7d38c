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

// helperNames has the runtime's name for each helper.
var helperNames = [NumHelpers]string{
	Morestack:       "morestack",
	MorestackNoCtxt: "morestack_noctxt",
	WriteBarrier2:   "gcWriteBarrier2",
	WriteBarrier4:   "gcWriteBarrier4",
	WriteBarrier6:   "gcWriteBarrier6",
	WriteBarrier8:   "gcWriteBarrier8",
	Mallocgc:        "mallocgc",
	Memmove:         "memmove",
	Memclr:          "memclrNoHeapPointers",
	MemclrPointers:  "memclrHasPointers",
	Memequal:        "memequal",
	TypedMemmove:    "typedmemmove",
	TypedSliceCopy:  "typedslicecopy",

	Panic:                "gopanic",
	PanicBounds:          "panicBounds",
	PanicDivide:          "panicdivide",
	PanicShift:           "panicshift",
	PanicWrap:            "panicwrap",
	PanicRangeState:      "panicrangestate",
	PanicDotTypeE:        "panicdottypeE",
	PanicDotTypeI:        "panicdottypeI",
	PanicNilDotType:      "panicnildottype",
	PanicMakeSliceLen:    "panicmakeslicelen",
	PanicMakeSliceCap:    "panicmakeslicecap",
	PanicUnsafeSliceLen:  "panicunsafeslicelen",
	PanicUnsafeSliceNil:  "panicunsafeslicenilptr",
	PanicUnsafeStringLen: "panicunsafestringlen",
	PanicUnsafeStringNil: "panicunsafestringnilptr",
	Recover:              "gorecover",
	DeferProc:            "deferproc",
	DeferProcAt:          "deferprocat",
	DeferRangeFunc:       "deferrangefunc",
	DeferReturn:          "deferreturn",
	NewProc:              "newproc",

	ConvT16:     "convT16",
	ConvT32:     "convT32",
	ConvT64:     "convT64",
	ConvTString: "convTstring",
	ConvTSlice:  "convTslice",
	EfaceEq:     "efaceeq",
	IfaceEq:     "ifaceeq",

	ConcatString2: "concatstring2",
	ConcatString3: "concatstring3",
	ConcatStrings: "concatstrings",
	ConcatBytes:   "concatbytes",
	CmpString:     "cmpstring",
	IntString:     "intstring",
	BytesToString: "slicebytetostring",
	RunesToString: "slicerunetostring",
	StringToBytes: "stringtoslicebyte",
	StringToRunes: "stringtoslicerune",
	DecodeRune:    "decoderune",
	Complex128Div: "complex128div",

	MakeSlice: "makeslice",
	GrowSlice: "growslice",

	Rand:         "rand",
	Memhash:      "memhash",
	MakeMap:      "makemap",
	MakeMapSmall: "makemap_small",
	MapAccess:    "mapaccess2",
	MapAccess32:  "mapaccess2_fast32",
	MapAccess64:  "mapaccess2_fast64",
	MapAccessStr: "mapaccess2_faststr",
	MapAssign:    "mapassign",
	MapAssign32:  "mapassign_fast32",
	MapAssign64:  "mapassign_fast64",
	MapAssignPtr: "mapassign_fast64ptr",
	MapAssignStr: "mapassign_faststr",
	MapDelete:    "mapdelete",
	MapDelete32:  "mapdelete_fast32",
	MapDelete64:  "mapdelete_fast64",
	MapDeleteStr: "mapdelete_faststr",
	MapClear:     "mapclear",
	MapIterStart: "mapIterStart",
	MapIterNext:  "mapIterNext",

	MakeChan:   "makechan",
	ChanSend:   "chansend1",
	ChanRecv:   "chanrecv2",
	ChanClose:  "closechan",
	ChanLen:    "chanlen",
	ChanCap:    "chancap",
	SelectSend: "selectnbsend",
	SelectRecv: "selectnbrecv",
	SelectGo:   "selectgo",
	Block:      "block",

	PrintLock:       "printlock",
	PrintUnlock:     "printunlock",
	PrintBool:       "printbool",
	PrintInt:        "printint",
	PrintUint:       "printuint",
	PrintFloat32:    "printfloat32",
	PrintFloat64:    "printfloat64",
	PrintComplex64:  "printcomplex64",
	PrintComplex128: "printcomplex128",
	PrintString:     "printstring",
	PrintPointer:    "printpointer",
	PrintSlice:      "printslice",
	PrintEface:      "printeface",
}

func (h Helper) String() string { return "runtime." + helperNames[h] }
