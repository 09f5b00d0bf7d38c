package goabi

import (
	"go/constant"
	"go/importer"
	"go/token"
	"go/types"
	"os/exec"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
)

// source has the runtime's declarations, checked from the source in $GOROOT.
type source struct {
	*testing.T
	importer types.Importer
}

func readSource(t *testing.T) source {
	if _, err := exec.LookPath("go"); err != nil || testing.Short() {
		t.Skip("reading the runtime's source takes a toolchain and some seconds")
	}
	return source{t, importer.ForCompiler(token.NewFileSet(), "source", nil)}
}

var sizes = types.SizesFor("gc", runtime.GOARCH)

func (s source) lookup(name string) types.Object {
	s.Helper()
	dot := strings.LastIndexByte(name, '.')
	pkg, err := s.importer.Import(name[:dot])
	if err != nil {
		s.Fatal(err)
	}
	obj := pkg.Scope().Lookup(name[dot+1:])
	if obj == nil {
		s.Fatalf("there is no %s", name)
	}
	return obj
}

// typeOf returns the type of a declaration or, after a colon, of one of its fields.
func (s source) typeOf(name string) types.Type {
	name, field, isField := strings.Cut(name, ":")
	obj := s.lookup(name)
	if isField {
		obj, _, _ = types.LookupFieldOrMethod(obj.Type(), true, obj.Pkg(), field)
	}
	return obj.Type()
}

// offsets returns the offset of each field of a struct, by its name in lower case without a final underscore.
func (s source) offsets(name string) map[string]int64 {
	st := s.typeOf(name).Underlying().(*types.Struct)
	fields, offsets := slices.Collect(st.Fields()), make(map[string]int64)
	for i, off := range sizes.Offsetsof(fields) {
		offsets[strings.ToLower(strings.TrimSuffix(fields[i].Name(), "_"))] = off
	}
	return offsets
}

func (s source) checkFields(name string, mirror reflect.Type, base uintptr) {
	offsets := s.offsets(name)
	for f := range mirror.Fields() {
		want, known := offsets[strings.ToLower(f.Name)]
		if f.Anonymous && !known {
			s.checkFields(name, f.Type, base+f.Offset)
		} else if got := int64(base + f.Offset); known && got != want {
			s.Errorf("%s.%s is at %d, not %d", name, f.Name, want, got)
		} else if !known && !slices.Contains([]string{"_", "pcdata", "funcdata"}, f.Name) {
			s.Errorf("%s has no %s", name, f.Name)
		}
	}
}

func TestMirrorsAgreeWithTheSource(t *testing.T) {
	s := readSource(t)
	for name, mirror := range map[string]any{
		"runtime.moduledata": moduledata{}, "runtime.bitvector": bitvector{}, "runtime.functab": functab{}, "runtime.slice": slice{}, "runtime.findfuncbucket": findfuncbucket{},
		"runtime.inlinedCall": inlinedCall{}, "runtime.stackObjectRecord": stackObjectRecord{},
		"internal/abi.Type": Type{}, "internal/abi.PtrType": elemType{}, "internal/abi.SliceType": elemType{},
		"internal/abi.ArrayType": arrayType{}, "internal/abi.ChanType": chanType{}, "internal/abi.FuncType": funcType{},
		"internal/abi.InterfaceType": interfaceType{}, "internal/abi.MapType": mapType{}, "internal/abi.StructType": structType{},
		"internal/abi.StructField": structField{}, "internal/abi.Imethod": imethod{}, "internal/abi.Method": method{},
		"internal/abi.UncommonType": uncommonType{}, "sync.Map:m": hashTrieMap{}, "reflect.cacheKey": cacheKey{}, "reflect.layoutKey": layoutKey{},
		"reflect.funcLookupCache": listCache{}, "reflect.structLookupCache": listCache{},
	} {
		s.checkFields(name, reflect.TypeOf(mirror), 0)
		if got, want := int64(reflect.TypeOf(mirror).Size()), sizes.Sizeof(s.typeOf(name)); got != want {
			t.Errorf("%s has %d bytes, not %d", name, want, got)
		}
	}
	s.checkFields("runtime._func", reflect.TypeFor[_func](), 0)
	s.checkFields("internal/runtime/maps.table", reflect.TypeFor[mapTable](), 0)
	s.checkFields("runtime.pcHeader", reflect.TypeFor[pcHeader](), 0)
	s.checkFields("runtime.mspan", reflect.TypeFor[mspan](), 0)
	s.checkFields("runtime.itabTableType", reflect.TypeFor[itabTableType](), 0)
	s.checkFields("reflect.layoutType", reflect.TypeFor[layoutType](), 0)
	s.checkFields("log.Logger", reflect.TypeFor[logger](), 0)
	s.checkFields("reflect.Value", reflect.TypeFor[value](), 0)

	g, itab, m, iter := s.offsets("runtime.g"), s.offsets("internal/abi.ITab"), s.offsets("internal/runtime/maps.Map"), s.offsets("internal/runtime/maps.Iter")
	for what, pair := range map[string][2]int64{
		"the end of _func": {int64(unsafe.Offsetof(_func{}.pcdata)), sizes.Sizeof(s.lookup("runtime._func").Type())},
		"GStackHi":         {abi.GStackHi, g["stack"] + s.offsets("runtime.stack")["hi"]},
		"GStackGuard0":     {abi.GStackGuard0, g["stackguard0"]}, "GGoAhead": {abi.GGoAhead, g["writebuf"] + s.offsets("runtime.slice")["cap"]},
		"GLockedM": {abi.GLockedM, g["lockedm"]},
		"TypeHash": {abi.TypeHash, s.offsets("internal/abi.Type")["hash"]},
		"ItabType": {abi.ItabType, itab["type"]}, "ItabFun": {abi.ItabFun, itab["fun"]}, "Itab.hash": {int64(unsafe.Offsetof(Itab{}.hash)), itab["hash"]},
		"MapLen": {abi.MapLen, m["used"]}, "MapSeed": {abi.MapSeed, m["seed"]}, "MapDirPtr": {abi.MapDirPtr, m["dirptr"]},
		"MapIterKey": {abi.MapIterKey, iter["key"]}, "MapIterElem": {abi.MapIterElem, iter["elem"]}, "MapIterMap": {abi.MapIterMap, iter["m"]},
		"MapDirLen": {abi.MapDirLen, m["dirlen"]}, "MapClearSeq": {abi.MapClearSeq, m["clearseq"]}, "MapState": {abi.MapState, m["globaldepth"]},
		"MapWriting": {abi.MapWriting, 0xff << (8 * (m["writing"] - abi.MapState))},
		"the end of the runtime's half of MapState":                  {abi.MapState + 4, m["tombstonepossible"] + 1},
		"the fields of a map, which leave the rest of MapState free": {9, int64(len(m))},
		"MapSize":         {abi.MapSize, sizes.Sizeof(s.typeOf("internal/runtime/maps.Map"))},
		"MapHeader.state": {int64(unsafe.Offsetof(MapHeader{}.state)), abi.MapState},
		"GCredit":         {abi.GCredit, g["valgrindstackid"]}, "GDepthMark": {abi.GDepthMark, g["valgrindstackid"] + 4},
		"DeferSize":      {abi.DeferSize, sizes.Sizeof(s.lookup("runtime._defer").Type())},
		"DeferFn":        {abi.DeferFn, s.offsets("runtime._defer")["fn"]},
		"SelectCaseSize": {abi.SelectCaseSize, sizes.Sizeof(s.lookup("runtime.scase").Type())},
		"scase.elem":     {abi.PtrSize, s.offsets("runtime.scase")["elem"]},
		"Mutex.state":    {0, s.offsets("sync.Mutex")["mu"] + s.offsets("internal/sync.Mutex")["state"]},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s is %d, not %d", what, pair[1], pair[0])
		}
	}

	for name, words := range map[string][]bool{"Map": abi.MapWords, "Iter": abi.MapIterWords} {
		typ := s.lookup("internal/runtime/maps." + name).Type()
		want := make([]bool, sizes.Sizeof(typ)/abi.PtrSize)
		if markPointers(typ, 0, want); !slices.Equal(words, want) {
			t.Errorf("the pointers of maps.%s are %v, not %v", name, want, words)
		}
	}
	s.checkConstants()

	if got := s.typeOf("go/types.Checker:checkFiles").String(); got != "func(files []*go/ast.File)" {
		t.Errorf("checkFiles is a %s", got)
	}
}

func markPointers(t types.Type, off int64, words []bool) {
	switch t := t.Underlying().(type) {
	case *types.Struct:
		for i, fieldOff := range sizes.Offsetsof(slices.Collect(t.Fields())) {
			markPointers(t.Field(i).Type(), off+fieldOff, words)
		}
	case *types.Pointer:
		words[off/abi.PtrSize] = true
	case *types.Basic:
		words[off/abi.PtrSize] = t.Kind() == types.UnsafePointer
	}
}

func (s source) checkConstants() {
	const theirs = "internal/abi."
	for name, ours := range map[string]int64{
		theirs + "StackSmall": abi.StackSmall, theirs + "StackBig": abi.StackBig, theirs + "MINFUNC": abi.FuncAlign, theirs + "FuncTabBucketSize": TextPerBucket,
		theirs + "MapMaxKeyBytes": abi.MapMaxInline, theirs + "MapMaxElemBytes": abi.MapMaxInline, theirs + "ZeroValSize": abi.MapZeroSize,
		theirs + "MapGroupSlots": abi.MapGroupSlots, theirs + "MapCtrlEmpty": abi.MapCtrlEmpty, theirs + "FuncIDWrapper": funcIDWrapper,
		theirs + "TFlagUncommon": int64(tflagUncommon), theirs + "TFlagNamed": int64(tflagNamed),
		theirs + "TFlagRegularMemory": int64(tflagRegularMemory), theirs + "TFlagDirectIface": int64(tflagDirectIface),
		"reflect.flagStickyRO": int64(FlagStickyRO), "reflect.flagEmbedRO": int64(FlagEmbedRO), "reflect.flagIndir": int64(FlagIndir),
		"reflect.flagAddr": int64(FlagAddr), "reflect.flagMethod": int64(FlagMethod), theirs + "TFlagGCMaskOnDemand": int64(tflagGCMaskOnDemand),
		theirs + "PCDATA_UnsafePoint": int64(abi.PCUnsafe), theirs + "PCDATA_StackMapIndex": int64(abi.PCStackMap),
		theirs + "PCDATA_InlTreeIndex": int64(abi.PCInline), theirs + "PCDATA_PanicBounds": int64(abi.PCBounds),
		theirs + "FuncFlagTopFrame": int64(abi.FuncTopFrame), theirs + "FuncFlagSPWrite": int64(abi.FuncWritesSP), theirs + "FuncFlagAsm": int64(abi.FuncAssembly),
		theirs + "ArgsSizeUnknown": abi.ArgSizeUnknown, theirs + "StackNosplitBase": abi.StackNoSplit,
		theirs + "UnsafePointSafe": abi.SafePoint, theirs + "UnsafePointUnsafe": abi.UnsafePoint,
		theirs + "FUNCDATA_ArgsPointerMaps": funcdataArgs, theirs + "FUNCDATA_LocalsPointerMaps": funcdataLocals,
		theirs + "FUNCDATA_StackObjects": funcdataObjects, theirs + "FUNCDATA_InlTree": funcdataInlTree,
		theirs + "FUNCDATA_ArgInfo": funcdataArgInfo, theirs + "FUNCDATA_ArgLiveInfo": funcdataArgLiveInfo,
		theirs + "PCDATA_ArgLiveIndex": int64(abi.PCArgLive), theirs + "TraceArgsSpecial": abi.ArgOffsetLimit,
		theirs + "TraceArgsOffsetTooLarge": abi.ArgTooFar, theirs + "TraceArgsDotdotdot": abi.ArgEllipsis,
		theirs + "TraceArgsStartAgg": abi.ArgOpen, theirs + "TraceArgsEndAgg": abi.ArgClose, theirs + "TraceArgsEndSeq": abi.ArgEnd,
		theirs + "TraceArgsLimit": abi.MaxArgItems, theirs + "TraceArgsMaxDepth": abi.MaxArgDepth,
		theirs + "FUNCDATA_WrapInfo":           funcdataCaptures - 1,
		theirs + "FUNCDATA_OpenCodedDeferInfo": funcdataOpenDefers,
		theirs + "BoundsSliceAcap":             int64(abi.BoundsSliceAcap), theirs + "BoundsSlice3B": int64(abi.BoundsSlice3B),
		theirs + "BoundsConvert": int64(abi.BoundsConvert), theirs + "numBoundsCodes": int64(abi.NumBounds),
		theirs + "RF_DONE": int64(abi.RangeDone), theirs + "RF_READY": int64(abi.RangeReady), theirs + "RF_PANIC": int64(abi.RangePanic),
		theirs + "RF_EXHAUSTED": int64(abi.RangeExhausted), theirs + "RF_MISSING_PANIC": int64(abi.RangeMissingPanic),
		"runtime.maxAlloc": abi.MaxAlloc, "internal/runtime/maps.maxTableCapacity": maxTableCapacity,
		"runtime.pageSize": pageSize, "runtime.summaryLevels": summaryLevels, "runtime.summaryL0Bits": summaryL0Bits,
		"runtime.summaryLevelBits": summaryLevelBits, "runtime.logMaxPackedValue": logMaxPackedValue,
		"runtime.itabInitSize":                       itabInitSize,
		"internal/runtime/gc.MinSizeForMallocHeader": maxWithoutHeader,
		"runtime.tmpStringBufSize":                   abi.TmpStringBuf, "runtime.minLegalPointer": abi.MinFaultOffset, "internal/sync.mutexLocked": abi.MutexLocked,
	} {
		value := s.lookup(name).(*types.Const).Val()
		theirs, exact := constant.Int64Val(value)
		if !exact {
			u, _ := constant.Uint64Val(value)
			theirs = int64(u)
		}
		if ours != theirs {
			s.Errorf("%s is %d, not %d", name, theirs, ours)
		}
	}
}
