package goabi

import (
	"fmt"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// This file finds reflect's caches at start-up, and replaces their hash functions as
// literal.go describes.

// hookTypeCaches fills in typeCaches, and checks that offers to them work.
func hookTypeCaches() error {
	if !findTypeCaches() {
		return fmt.Errorf("cannot find the caches of package reflect in this program, built with %s", runtime.Version())
	}
	type probe struct{}
	return checkOffers(reflect.TypeFor[probe]())
}

// findTypeCaches hooks the three caches, and reports whether it has found them all.
func findTypeCaches() bool {
	// Have reflect put a type into each cache. That tells them from other maps, and
	// gives a value of each private type that their entries need.
	type marker struct{}
	elem := reflect.TypeFor[marker]()
	reflect.ArrayOf(1, elem)
	markedFunc := funcKey(TypeOf(reflect.FuncOf([]reflect.Type{elem}, nil, false)))
	markedStruct := structKey(TypeOf(reflect.StructOf([]reflect.StructField{{Name: "M", Type: elem}})))

	stores.Lock()
	defer stores.Unlock()
	for m := range hostSyncMaps {
		key, _ := anyEntry(m)
		funcs, _ := m.Load(markedFunc)
		structs, _ := m.Load(markedStruct)
		switch {
		case hasType(key, "reflect.cacheKey"):
			c := hook(m, nil, func(t *Type) (any, any) { return retype(lookupKey(t), key), t.Reflect() })
			for _, kind := range []reflect.Kind{reflect.Array, reflect.Chan, reflect.Map, reflect.Slice} {
				typeCaches[kind] = c
			}
		case hasType(funcs, "[]*abi.Type"):
			entry := func(t *Type) (any, any) { return funcKey(t), retype([]*Type{t}, funcs) }
			typeCaches[reflect.Func] = hook(m, lockBefore(m), entry)
		case hasType(structs, "[]reflect.Type"):
			entry := func(t *Type) (any, any) { return structKey(t), []reflect.Type{t.Reflect()} }
			typeCaches[reflect.Struct] = hook(m, lockBefore(m), entry)
		}
		// Stopping here keeps start-up from touching the rest of the section.
		if typeCaches[reflect.Slice] != nil && typeCaches[reflect.Func] != nil && typeCaches[reflect.Struct] != nil {
			return true
		}
	}
	return false
}

// lockBefore returns the lock of the listCache whose map is m.
func lockBefore(m *sync.Map) *sync.Mutex {
	return (*sync.Mutex)(unsafe.Add(unsafe.Pointer(m), -int(unsafe.Offsetof(listCache{}.m))))
}

const buckets = 1 << 12

// The buckets of the three caches lie outside the heap. There they would be
// a fifth of what a small program keeps live, and bring each collection nearer.
var (
	bucketSpace [3*buckets + 1]uint64
	bucketStore = store{free: bucketSpace[:]}
)

// hook replaces the hash function of cache. Lookups in flight may use either
// function, as the results are the same. The caller has locked stores.
func hook(cache *sync.Map, listLock *sync.Mutex, entry entryFunc) *typeCache {
	c := &typeCache{
		cache:    cache,
		entry:    entry,
		offers:   takeSlice[atomic.Pointer[offer]](&bucketStore, buckets),
		listLock: listLock,
	}
	direct := new(sync.Map)
	*trieOf(direct) = *trieOf(cache)
	c.direct.Store(direct)

	keyHash := (*unsafe.Pointer)(unsafe.Pointer(&trieOf(cache).keyHash))
	atomic.StorePointer(keyHash, Funcval(reflect.ValueOf(c.hashAndStore)))
	return c
}

// retype returns x as a value of the type of like, which has the same layout.
func retype(x, like any) any {
	efaceOf(&x).typ = efaceOf(&like).typ
	return x
}

// checkOffers makes a literal of elem for each cache, and asks reflect for it. That fails
// if reflect has other keys, or if a sync.Map no longer calls the replaced function.
// Elem has no size, and no such literals yet.
func checkOffers(elem reflect.Type) error {
	const part object.TypeID = 1 // stands for elem
	firstWord := []byte{1}       // the mask of a value whose only pointer comes first
	sliceOf := makeType(elem, NewLayout(3*abi.PtrSize, abi.PtrSize, abi.PtrSize, firstWord), NewHash(),
		object.Type{Kind: reflect.Slice, Text: "[]" + elem.String(), Elem: part})
	funcOf := makeType(elem, NewLayout(abi.PtrSize, abi.PtrSize, abi.PtrSize, firstWord), NewHash(),
		object.Type{Kind: reflect.Func, Text: "func(" + elem.String() + ")", Params: []object.TypeID{part}})
	structOf := makeType(elem, NewLayout(0, 1, 0, nil), NewHash(),
		object.Type{Kind: reflect.Struct, Text: "struct { P " + elem.String() + " }", Fields: []object.Field{{Name: "P", Type: part}}})
	if TypeOf(reflect.SliceOf(elem)) != sliceOf ||
		TypeOf(reflect.FuncOf([]reflect.Type{elem}, nil, false)) != funcOf ||
		TypeOf(reflect.StructOf([]reflect.StructField{{Name: "P", Type: elem}})) != structOf {
		return fmt.Errorf("package reflect of %s does not find the types that Graft makes", runtime.Version())
	}
	return nil
}

// makeType makes one descriptor, whose recipe mentions no type other than part.
func makeType(part reflect.Type, layout *Type, hash uint32, recipe object.Type) (t *Type) {
	WriteTypes([]TypeSpec{{Type: &recipe, Result: &t}}, Parts{Type: func(object.TypeID) *Type { return TypeOf(part) }})
	t.Complete(layout, hash, nil)
	t.Publish()
	return t
}
