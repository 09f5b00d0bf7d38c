package abi

// An assertion to an interface looks in a cache before it asks the runtime. The cache has
// AssertCacheLen itabs, and then as many types that lack the methods. Both lists are
// indexed by the low bits of a type's hash.
const (
	AssertCacheLen      = 32
	AssertCacheFailures = AssertCacheLen * PtrSize // the offset of the second list
	AssertCacheSize     = 2 * AssertCacheFailures
)
