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

// typeCaches has the cache for each kind of literal, once Check has succeeded.
var typeCaches [reflect.Struct + 1]*typeCache

// A typeCache is one of reflect's three caches of type literals.
type typeCache struct {
	cache  *sync.Map
	direct atomic.Pointer[sync.Map] // has the same trie, and the original hash function
	entry  entryFunc
	offers []atomic.Pointer[offer] // a hash table of linked lists

	// The caches of functions and of structs map a hash to a list of types, which is
	// extended under this lock. It is nil for the third cache.
	listLock *sync.Mutex
}

// An entryFunc returns the entry that reflect would put in a cache for t.
type entryFunc func(t *Type) (key, value any)

// An offer is a type that a cache is to have as soon as anyone looks for it.
type offer struct {
	next *offer
	hash uintptr              // of its key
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
	// Reflect finds a pointer type through its element's ptrToThis, and makes no interfaces.
	if t.reflectKind() != reflect.Pointer && t.reflectKind() != reflect.Interface {
		typeCaches[t.kind].offer(t)
	}
}

func (c *typeCache) offer(t *Type) {
	key, value := c.entry(t)
	if c.listLock != nil {
		c.listLock.Lock()
		defer c.listLock.Unlock()
		// An offer cannot add to a list that exists, so then t is stored at once.
		if list, taken := c.cache.Load(key); taken {
			longer := reflect.AppendSlice(reflect.ValueOf(list), reflect.ValueOf(value))
			c.cache.Store(key, longer.Interface())
			return
		}
	}
	const size = unsafe.Sizeof(offer{})
	o := (*offer)(storeWith(size).take(size))
	trie := trieOf(c.direct.Load())
	o.hash = trie.keyHash(unsafe.Pointer(&key), trie.seed)
	o.typ.Store(t)

	bucket := c.bucket(o.hash)
	o.next = bucket.Load()
	bucket.Store(o)
}

// has reports whether reflect has an entry under the key of t.
func (c *typeCache) has(t *Type) bool {
	key, _ := c.entry(t)
	_, ok := c.cache.Load(key)
	return ok
}

func (c *typeCache) bucket(hash uintptr) *atomic.Pointer[offer] {
	return &c.offers[hash%uintptr(len(c.offers))]
}

// hashAndStore replaces the cache's hash function. The trie also calls that with a
// node locked, but only for a key that it has, and finding one takes no lock.
func (c *typeCache) hashAndStore(key unsafe.Pointer, seed uintptr) uintptr {
	direct := c.direct.Load()
	hash := trieOf(direct).keyHash(key, seed)
	for o := c.bucket(hash).Load(); o != nil; o = o.next {
		t := o.typ.Load()
		if o.hash == hash && t != nil {
			direct.LoadOrStore(c.entry(t))
			o.typ.Store(nil)
		}
	}
	return hash
}

// lookupKey returns the key under which ArrayOf, ChanOf, MapOf or SliceOf looks for t.
func lookupKey(t *Type) cacheKey {
	key := cacheKey{kind: t.reflectKind(), t1: as[elemType](t).elem}
	switch key.kind {
	case reflect.Array:
		key.extra = as[arrayType](t).len
	case reflect.Chan:
		key.extra = uintptr(as[chanType](t).dir)
	case reflect.Map:
		key.t1 = as[mapType](t).key
		key.t2 = as[mapType](t).elem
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
		text = append(text, f.name.text()...)
		text = binary.BigEndian.AppendUint32(text, f.typ.hash)
		text = append(text, f.name.tag()...)
	}
	return fnv1(append(text, '}'))
}

// fnv1 is the FNV-1 hash as reflect has it, which starts from zero.
func fnv1(text []byte) (hash uint32) {
	const prime = 16777619
	for _, b := range text {
		hash = hash*prime ^ uint32(b)
	}
	return hash
}
