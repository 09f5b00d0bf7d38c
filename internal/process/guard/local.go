package guard

import (
	"cmp"
	"slices"
	"sync"

	"github.com/graftgo/graft/internal/process/goabi/goroutine"
)

// A Local is what a package of the standard library keeps once for the process, and
// its stand-ins keep once for each instance: an environment, a registry, a default.
type Local[T any] struct {
	make func(*Instance) *T
}

// NewLocal returns a Local whose value for an instance is made when it is first needed.
func NewLocal[T any](make func(*Instance) *T) *Local[T] { return &Local[T]{make} }

// Of returns the instance's value.
func (l *Local[T]) Of(in *Instance) *T { return memoize(in, l, l.make) }

// Bind returns a stand-in that pick takes from an instance's value, usually as a method value.
func (l *Local[T]) Bind(pick func(*T) any) StandIn {
	return Bound(func(in *Instance) any { return pick(l.Of(in)) })
}

// memoize calls make once for each instance and key. It holds no lock that another key
// needs, so one value may be made from others.
func memoize[V any](in *Instance, key any, make func(*Instance) V) V {
	once, ok := in.locals.Load(key)
	if !ok {
		once, _ = in.locals.LoadOrStore(key, sync.OnceValue(func() V { return make(in) }))
	}
	return once.(func() V)()
}

// Environ returns the environment that the instance was given, or nil for the process's.
func (in *Instance) Environ() []string { return in.env.environ }

// loadedCode says where the code of each open instance lies.
var loadedCode struct {
	sync.RWMutex
	ranges []codeRange // in order of address
}

type codeRange struct {
	span
	instance *Instance
}

func compareStart(r codeRange, pc uintptr) int { return cmp.Compare(r.start, pc) }

// AddCode records that the instance has code from start to end, until it is released.
func (in *Instance) AddCode(start, end uintptr) {
	loadedCode.Lock()
	defer loadedCode.Unlock()
	i, _ := slices.BinarySearchFunc(loadedCode.ranges, start, compareStart)
	loadedCode.ranges = slices.Insert(loadedCode.ranges, i, codeRange{span{start, end}, in})
}

func (in *Instance) forgetCode() {
	loadedCode.Lock()
	defer loadedCode.Unlock()
	loadedCode.ranges = slices.DeleteFunc(loadedCode.ranges, func(r codeRange) bool { return r.instance == in })
}

// Caller returns the open instance that has the innermost frame on the calling goroutine's
// stack, or else [Shared]. It serves a stand-in that cannot be a closure.
func Caller() *Instance {
	loadedCode.RLock()
	defer loadedCode.RUnlock()
	for pc := range goroutine.Current().Returns(0) {
		if in := instanceBefore(pc); in != nil {
			return in
		}
	}
	return Shared
}

// instanceBefore returns the open instance that has the byte of code before pc, or nil. The caller has locked loadedCode.
func instanceBefore(pc uintptr) *Instance {
	i, _ := slices.BinarySearchFunc(loadedCode.ranges, pc, compareStart)
	if i > 0 && pc <= loadedCode.ranges[i-1].end {
		return loadedCode.ranges[i-1].instance
	}
	return nil
}
