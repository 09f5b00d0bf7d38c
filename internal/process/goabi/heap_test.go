package goabi

import (
	"go/constant"
	"go/types"
	"reflect"
	"runtime"
	"testing"

	"github.com/graftgo/graft/internal/process/goabi/heap"
)

// checkConstant compares one of our constants with the library's.
func (s source) checkConstant(name string, ours int64) {
	s.Helper()
	theirs, _ := constant.Int64Val(s.lookup(name).(*types.Const).Val())
	if ours != theirs {
		s.Errorf("%s is %d, not %d", name, theirs, ours)
	}
}

func TestHeapMirrorsAgreeWithTheSource(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("this platform has no shortcuts")
	}
	s := readSource(t)
	s.checkFields("runtime.g", reflect.TypeFor[heap.G](), 0)
	s.checkFields("runtime.m", reflect.TypeFor[heap.M](), 0)
	s.checkFields("runtime.p", reflect.TypeFor[heap.P](), 0)
	s.checkFields("runtime.mcache", reflect.TypeFor[heap.Cache](), 0)
	s.checkFields("runtime.mspan", reflect.TypeFor[heap.Span](), 0)
	s.checkFields("internal/abi.Type", reflect.TypeFor[heap.Type](), 0)

	s.checkConstant("internal/runtime/gc.MinSizeForMallocHeader", heap.MaxSize)
	s.checkConstant("runtime.maxTinySize", heap.TinySize)
	s.checkConstant("runtime.tinySpanClass", heap.TinySpan)
	s.checkConstant("runtime.pageSize", heap.PageSize)
	s.checkConstant("internal/abi.TFlagGCMaskOnDemand", heap.MaskOnDemand)
	if size := sizes.Sizeof(s.typeOf("runtime.spanInlineMarkBits")); size != heap.MarksSize {
		t.Errorf("a span's marks take %d bytes, not %d", size, heap.MarksSize)
	}

	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	for class, size := range heap.SlotSizes {
		if theirs := stats.BySize[class].Size; theirs != uint32(size) {
			t.Errorf("class %d has slots of %d bytes, not %d", class, theirs, size)
		}
	}
}

func TestHeapGrowsAsHugePagesAssume(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("this platform asks for none")
	}
	s := readSource(t)
	s.checkConstant("runtime.pallocChunkBytes", heap.ChunkSize)
	s.lookup("runtime._cgo_mmap")
}
