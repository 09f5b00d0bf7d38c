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
		obj, _, _ = types.LookupFieldOrMethod(obj.Type(), false, obj.Pkg(), field)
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
		"runtime.moduledata": moduledata{}, "runtime.functab": functab{}, "runtime.slice": slice{}, "runtime.findfuncbucket": findfuncbucket{},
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
	s.checkFields("runtime.pcHeader", reflect.TypeFor[pcHeader](), 0)
	s.checkFields("runtime.mspan", reflect.TypeFor[mspan](), 0)
	s.checkFields("runtime.itabTableType", reflect.TypeFor[itabTableType](), 0)
	s.checkFields("reflect.layoutType", reflect.TypeFor[layoutType](), 0)
	s.checkFields("reflect.Value", reflect.TypeFor[value](), 0)

	g, itab, m, iter := s.offsets("runtime.g"), s.offsets("internal/abi.ITab"), s.offsets("internal/runtime/maps.Map"), s.offsets("internal/runtime/maps.Iter")
	for what, pair := range map[string][2]int64{
		"the end of _func": {int64(unsafe.Offsetof(_func{}.pcdata)), sizes.Sizeof(s.lookup("runtime._func").Type())},
		"GStackHi":         {GStackHi, g["stack"] + s.offsets("runtime.stack")["hi"]},
		"GStackGuard0":     {GStackGuard0, g["stackguard0"]}, "GStackGuard1": {GStackGuard1, g["stackguard1"]},
		"GLockedM": {GLockedM, g["lockedm"]},
		"TypeHash": {TypeHash, s.offsets("internal/abi.Type")["hash"]},
		"ItabType": {ItabType, itab["type"]}, "ItabFun": {ItabFun, itab["fun"]}, "Itab.hash": {int64(unsafe.Offsetof(Itab{}.hash)), itab["hash"]},
		"MapLen": {MapLen, m["used"]}, "MapSeed": {MapSeed, m["seed"]}, "MapDirPtr": {MapDirPtr, m["dirptr"]},
		"MapIterKey": {MapIterKey, iter["key"]}, "MapIterElem": {MapIterElem, iter["elem"]}, "MapIterMap": {MapIterMap, iter["m"]},
		"SelectCaseSize": {SelectCaseSize, sizes.Sizeof(s.lookup("runtime.scase").Type())},
		"scase.elem":     {PtrSize, s.offsets("runtime.scase")["elem"]},
		"Mutex.state":    {0, s.offsets("sync.Mutex")["mu"] + s.offsets("internal/sync.Mutex")["state"]},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s is %d, not %d", what, pair[1], pair[0])
		}
	}

	for name, words := range map[string][]bool{"Map": MapWords, "Iter": MapIterWords} {
		typ := s.lookup("internal/runtime/maps." + name).Type()
		want := make([]bool, sizes.Sizeof(typ)/PtrSize)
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
		words[off/PtrSize] = true
	case *types.Basic:
		words[off/PtrSize] = t.Kind() == types.UnsafePointer
	}
}

func (s source) checkConstants() {
	const abi = "internal/abi."
	for name, ours := range map[string]int64{
		abi + "StackSmall": StackSmall, abi + "StackBig": StackBig, abi + "MINFUNC": FuncAlign, abi + "FuncTabBucketSize": bucketSize,
		abi + "MapMaxKeyBytes": MapMaxInline, abi + "MapMaxElemBytes": MapMaxInline, abi + "ZeroValSize": MapZeroSize,
		abi + "MapGroupSlots": MapGroupSlots, abi + "MapCtrlEmpty": MapCtrlEmpty, abi + "FuncIDWrapper": funcIDWrapper,
		abi + "TFlagUncommon": int64(tflagUncommon), abi + "TFlagNamed": int64(tflagNamed),
		abi + "TFlagRegularMemory": int64(tflagRegularMemory), abi + "TFlagDirectIface": int64(tflagDirectIface),
		"reflect.flagStickyRO": int64(FlagStickyRO), "reflect.flagEmbedRO": int64(FlagEmbedRO), "reflect.flagIndir": int64(FlagIndir),
		"reflect.flagAddr": int64(FlagAddr), "reflect.flagMethod": int64(FlagMethod), abi + "TFlagGCMaskOnDemand": int64(tflagGCMaskOnDemand),
		abi + "PCDATA_UnsafePoint": int64(PCUnsafe), abi + "PCDATA_StackMapIndex": int64(PCStackMap),
		abi + "PCDATA_InlTreeIndex": int64(PCInline), abi + "PCDATA_PanicBounds": int64(PCBounds),
		abi + "FuncFlagTopFrame": int64(FuncTopFrame), abi + "FuncFlagSPWrite": int64(FuncWritesSP), abi + "FuncFlagAsm": int64(FuncAssembly),
		abi + "ArgsSizeUnknown": ArgSizeUnknown, abi + "StackNosplitBase": StackNoSplit,
		abi + "UnsafePointSafe": SafePoint, abi + "UnsafePointUnsafe": UnsafePoint,
		abi + "FUNCDATA_ArgsPointerMaps": funcdataArgs, abi + "FUNCDATA_LocalsPointerMaps": funcdataLocals,
		abi + "FUNCDATA_StackObjects": funcdataObjects, abi + "FUNCDATA_InlTree": funcdataInlTree,
		abi + "FUNCDATA_OpenCodedDeferInfo": funcdataOpenDefers,
		abi + "BoundsSliceAcap":             int64(BoundsSliceAcap), abi + "BoundsSlice3B": int64(BoundsSlice3B),
		abi + "BoundsConvert": int64(BoundsConvert), abi + "numBoundsCodes": int64(numBounds),
		abi + "RF_DONE": int64(RangeDone), abi + "RF_READY": int64(RangeReady), abi + "RF_PANIC": int64(RangePanic),
		abi + "RF_EXHAUSTED": int64(RangeExhausted), abi + "RF_MISSING_PANIC": int64(RangeMissingPanic),
		"internal/runtime/gc.MinSizeForMallocHeader": maxWithoutHeader,
		"runtime.tmpStringBufSize":                   TmpStringBuf, "runtime.minLegalPointer": MinFaultOffset, "internal/sync.mutexLocked": MutexLocked,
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
