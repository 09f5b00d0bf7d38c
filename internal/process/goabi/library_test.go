package goabi

import (
	"bytes"
	"embed"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
)

// checkField checks the offset and the kind of a field of a struct, and returns its type.
func checkField(t *testing.T, owner reflect.Type, name string, offset uintptr, kind reflect.Kind) reflect.Type {
	t.Helper()
	field, ok := owner.FieldByName(name)
	if !ok {
		t.Fatalf("%v has no field %s", owner, name)
	}
	if field.Offset != offset || field.Type.Kind() != kind {
		t.Fatalf("%v.%s is a %v at %d, not a %v at %d", owner, name, field.Type.Kind(), field.Offset, kind, offset)
	}
	return field.Type
}

func TestLibraryLayouts(t *testing.T) {
	if unsafe.Sizeof(uintptr(0)) != abi.PtrSize {
		t.Skip("Graft compiles for no platform with pointers of this size")
	}

	t.Run("strings.Builder", func(t *testing.T) {
		builder := reflect.TypeFor[strings.Builder]()
		self := checkField(t, builder, "addr", abi.BuilderAddr, reflect.Pointer)
		buf := checkField(t, builder, "buf", abi.BuilderBuf, reflect.Slice)
		if self.Elem() != builder || buf != reflect.TypeFor[[]byte]() || builder.NumField() != 2 {
			t.Errorf("it has %d fields, among them a %v and a %v", builder.NumField(), self, buf)
		}
	})

	t.Run("bytes.Buffer", func(t *testing.T) {
		checkField(t, reflect.TypeFor[bytes.Buffer](), "buf", abi.BufferBuf, reflect.Slice)
	})

	t.Run("embed.FS", func(t *testing.T) {
		fs := reflect.TypeFor[embed.FS]()
		files := checkField(t, fs, "files", abi.EmbedFiles, reflect.Pointer).Elem()
		if fs.NumField() != 1 || files.Kind() != reflect.Slice {
			t.Fatalf("it has %d fields, and points to a %v", fs.NumField(), files)
		}
		checkField(t, files.Elem(), "name", abi.EmbedFileName, reflect.String)
		checkField(t, files.Elem(), "data", abi.EmbedFileData, reflect.String)
	})

	t.Run("sync.Mutex", func(t *testing.T) {
		var mu sync.Mutex
		state := (*int32)(unsafe.Add(unsafe.Pointer(&mu), abi.MutexState))
		mu.Lock()
		held := *state
		mu.Unlock()
		if held != abi.MutexLocked || *state != 0 {
			t.Errorf("its state is %d when it is held and %d when it is free", held, *state)
		}
	})

	t.Run("sync/atomic", func(t *testing.T) {
		words := map[string]struct {
			typ  reflect.Type
			kind reflect.Kind
		}{
			"Bool":    {reflect.TypeFor[atomic.Bool](), reflect.Uint32},
			"Int32":   {reflect.TypeFor[atomic.Int32](), reflect.Int32},
			"Uint32":  {reflect.TypeFor[atomic.Uint32](), reflect.Uint32},
			"Int64":   {reflect.TypeFor[atomic.Int64](), reflect.Int64},
			"Uint64":  {reflect.TypeFor[atomic.Uint64](), reflect.Uint64},
			"Uintptr": {reflect.TypeFor[atomic.Uintptr](), reflect.Uintptr},
		}
		for _, described := range abi.AtomicWords {
			actual, ok := words[described.Name]
			if !ok {
				t.Fatalf("this test does not know atomic.%s", described.Name)
			}
			word := checkField(t, actual.typ, "v", 0, actual.kind)
			if int64(word.Size()) != described.Size || actual.typ.Size() != word.Size() {
				t.Errorf("%v has %d bytes and its word %d, not %d", actual.typ, actual.typ.Size(), word.Size(), described.Size)
			}
		}
	})

	t.Run("reflect's headers", func(t *testing.T) {
		//lint:ignore SA1019 Programs still use them.
		headers := []reflect.Type{reflect.TypeFor[reflect.SliceHeader](), reflect.TypeFor[reflect.StringHeader]()}
		for _, header := range headers {
			data := header.Field(abi.HeaderDataField)
			if !abi.IsHeader(header.PkgPath(), header.Name()) || data.Name != "Data" || data.Type.Kind() != reflect.Uintptr {
				t.Errorf("%v is not taken for a header, or has %s %v in place of Data", header, data.Name, data.Type)
			}
		}
	})
}
