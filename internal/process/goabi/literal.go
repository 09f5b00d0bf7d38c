package goabi

import (
	"encoding/binary"
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A type's identity is its descriptor's address, so reflect.SliceOf(T) must return
// the descriptor that Graft made for []T, and likewise for each kind of literal.
// Package reflect looks in its caches first, so an entry there would do. But such
// entries can never be removed, and every collection would have to mark those of
// every load so far.
//
// So an entry is only offered, in memory that the collector ignores, and is stored
// when reflect first looks for it. A lookup in a sync.Map begins by hashing the key,
// and that is where it can be seen:
//
//	reflect.SliceOf(T)
//		lookupCache.Load(key)
//			keyHash(key)     ours: stores the offers that have this hash
//			search the trie  finds one

// A typeCache is one of reflect's three caches of type literals.
type typeCache struct {
	cache  *sync.Map
	direct atomic.Pointer[sync.Map] // has the same trie, and the original hash function
	entry  func(*Type) (key, value any)
	offers []atomic.Pointer[offer] // chains, by hash

	// The caches of functions and of structs map a hash to a list, which is extended under this lock.
	lists *sync.Mutex
}

type offer struct {
	next *offer
	hash uintptr
	typ  atomic.Pointer[Type] // nil once it is stored
}

// cacheKey is the key of reflect.lookupCache.
type cacheKey struct {
	kind   reflect.Kind
	t1, t2 *Type
	extra  uintptr
}

// listCache is reflect.funcLookupCache and reflect.structLookupCache.
type listCache struct {
	sync.Mutex
	m sync.Map
}

// publish makes reflect return t, a type literal. The caller has locked stores.
func publish(t *Type) {
	if kind := reflect.Kind(t.kind); kind != reflect.Pointer && kind != reflect.Interface {
		typeCaches()[kind].offer(t)
	}
}

func (c *typeCache) offer(t *Type) {
	key, value := c.entry(t)
	if c.lists != nil {
		c.lists.Lock()
		defer c.lists.Unlock()
		if list, taken := c.cache.Load(key); taken {
			c.cache.Store(key, reflect.AppendSlice(reflect.ValueOf(list), reflect.ValueOf(value)).Interface())
			return
		}
	}
	o := (*offer)(storeWith(unsafe.Sizeof(offer{})).take(unsafe.Sizeof(offer{})))
	trie := trieOf(c.direct.Load())
	o.hash = trie.keyHash(unsafe.Pointer(&key), trie.seed)
	o.typ.Store(t)
	chain := c.chain(o.hash)
	o.next = chain.Load()
	chain.Store(o)
}

// has reports whether reflect has an entry under the key of t.
func (c *typeCache) has(t *Type) bool {
	key, _ := c.entry(t)
	_, ok := c.cache.Load(key)
	return ok
}

func (c *typeCache) chain(hash uintptr) *atomic.Pointer[offer] {
	return &c.offers[hash%uintptr(len(c.offers))]
}

// hashAndStore replaces the cache's hash function. The trie also calls that with a
// node locked, but only for a key that it has, and finding one takes no lock.
func (c *typeCache) hashAndStore(key unsafe.Pointer, seed uintptr) uintptr {
	direct := c.direct.Load()
	hash := trieOf(direct).keyHash(key, seed)
	for o := c.chain(hash).Load(); o != nil; o = o.next {
		if t := o.typ.Load(); o.hash == hash && t != nil {
			direct.LoadOrStore(c.entry(t))
			o.typ.Store(nil)
		}
	}
	return hash
}

// watch starts to serve offers. Lookups in flight may use either hash function, as the results are the same.
func watch(cache *sync.Map, lists *sync.Mutex, entry func(*Type) (key, value any)) *typeCache {
	c := &typeCache{cache: cache, entry: entry, offers: takeSlice[atomic.Pointer[offer]](&stores.far, 1<<12), lists: lists}
	direct := new(sync.Map)
	*trieOf(direct) = *trieOf(cache)
	c.direct.Store(direct)
	hash := c.hashAndStore
	atomic.StorePointer((*unsafe.Pointer)(unsafe.Pointer(&trieOf(cache).keyHash)), Funcval(reflect.ValueOf(hash)))
	return c
}

// typeCaches returns the cache for each kind. It has reflect put a type into each,
// which tells them from other maps and shows the private types of their entries.
var typeCaches = sync.OnceValue(func() (caches [reflect.Struct + 1]*typeCache) {
	type probe struct{}
	reflect.ArrayOf(1, reflect.TypeFor[probe]())
	fn := TypeOf(reflect.FuncOf([]reflect.Type{reflect.TypeFor[probe]()}, nil, false))
	st := TypeOf(reflect.StructOf([]reflect.StructField{{Name: "P", Type: reflect.TypeFor[probe]()}}))
	for _, m := range hostSyncMaps() {
		lists := (*sync.Mutex)(unsafe.Add(unsafe.Pointer(m), -int(unsafe.Offsetof(listCache{}.m))))
		if key, _ := anyEntry(m); typeName(key) == "reflect.cacheKey" {
			c := watch(m, nil, func(t *Type) (any, any) { return retype(lookupKey(t), key), t.Reflect() })
			caches[reflect.Array], caches[reflect.Chan], caches[reflect.Map], caches[reflect.Slice] = c, c, c, c
		} else if list, _ := m.Load(funcKey(fn)); typeName(list) == "[]*abi.Type" {
			caches[reflect.Func] = watch(m, lists, func(t *Type) (any, any) { return funcKey(t), retype([]*Type{t}, list) })
		} else if list, _ := m.Load(structKey(st)); typeName(list) == "[]reflect.Type" {
			caches[reflect.Struct] = watch(m, lists, func(t *Type) (any, any) { return structKey(t), []reflect.Type{t.Reflect()} })
		}
	}
	if caches[reflect.Slice] == nil || caches[reflect.Func] == nil || caches[reflect.Struct] == nil {
		panic("goabi: the caches of package reflect are not the ones that Graft knows")
	}
	return caches
})

// retype returns x as a value of the type of like, which has the same layout.
func retype(x, like any) any {
	(*eface)(unsafe.Pointer(&x)).typ = (*eface)(unsafe.Pointer(&like)).typ
	return x
}

// lookupKey returns the key under which ArrayOf, ChanOf, MapOf or SliceOf looks for t.
func lookupKey(t *Type) cacheKey {
	key := cacheKey{kind: reflect.Kind(t.kind), t1: as[elemType](t).elem}
	switch key.kind {
	case reflect.Array:
		key.extra = as[arrayType](t).len
	case reflect.Chan:
		key.extra = uintptr(as[chanType](t).dir)
	case reflect.Map:
		key.t1, key.t2 = as[mapType](t).key, as[mapType](t).elem
	}
	return key
}

// funcKey returns the hash under which FuncOf looks for t.
func funcKey(t *Type) uint32 {
	var text []byte
	f := as[funcType](t)
	in, out := f.params()
	for _, p := range in {
		text = binary.BigEndian.AppendUint32(text, p.hash)
	}
	if f.outCount&funcVariadic != 0 {
		text = append(text, 'v')
	}
	text = append(text, '.')
	for _, p := range out {
		text = binary.BigEndian.AppendUint32(text, p.hash)
	}
	return fnv1(text)
}

// structKey returns the hash under which StructOf looks for t.
func structKey(t *Type) uint32 {
	text := []byte("struct {")
	for _, f := range as[structType](t).fields {
		text = binary.BigEndian.AppendUint32(append(text, f.name.text()...), f.typ.hash)
		text = append(text, f.name.tag()...)
	}
	return fnv1(append(text, '}'))
}

// fnv1 is the FNV-1 hash as reflect has it, which starts from zero.
func fnv1(text []byte) (hash uint32) {
	for _, b := range text {
		hash = hash*16777619 ^ uint32(b)
	}
	return hash
}
