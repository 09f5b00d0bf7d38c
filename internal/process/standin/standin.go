// Package standin keeps an instance's use of the standard library away from the host. It
// replaces the functions that would change the process, write to a registry, or open
// something that outlives the instance.
//
// The file library.txt lists every such function and variable, and says what becomes of it.
// A test derives the same list from the source in $GOROOT.
//
// This package has the stand-ins for what every host links, such as package os. Each of
// the others has those for one group of std, which imports it for its effect. So a host
// that does not grant net/http does not link it.
//
// A registry follows one rule. The instance's own entry comes first, then the host's, and
// the host sees only its own:
//
//	host:      sql.Register("pg", a)
//	instance:  sql.Register("pg", b)     no duplicate; its sql.Open("pg", ...) uses b
//	another:   sql.Open("pg", ...)       uses a
package standin

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"reflect"
	"sync"

	"github.com/graftgo/graft/internal/process/guard"
)

// Observer returns the stand-in that calls fn, and shows each of its results of type T to observe.
func Observer[T any](fn any, observe func(*guard.Instance, T)) guard.StandIn {
	return guard.Bound(func(in *guard.Instance) any {
		original := reflect.ValueOf(fn)
		return reflect.MakeFunc(original.Type(), func(args []reflect.Value) []reflect.Value {
			results := original.Call(args)
			for _, result := range results {
				if value, ok := result.Interface().(T); ok {
					observe(in, value)
				}
			}
			return results
		}).Interface()
	})
}

// Opener returns the stand-in that calls open, and makes what that returns a resource of the instance.
func Opener[T any](r *guard.Resource[T], open any) guard.StandIn { return Observer(open, r.Own) }

// Closers are resources whose Close may wait for a lock or a peer.
var Closers = &guard.Resource[io.Closer]{Shutdown: func(c io.Closer) { c.Close() }}

// Inert returns the stand-in for the granted function with the given key that does nothing.
// If the function returns an error, that is err. Its other results are zero.
func Inert(key string, err error) guard.StandIn {
	return replacing(key, func(typ reflect.Type) (results []reflect.Value) {
		for out := range typ.Outs() {
			if out == reflect.TypeFor[error]() {
				results = append(results, reflect.ValueOf(&err).Elem())
			} else {
				results = append(results, reflect.Zero(out))
			}
		}
		return results
	})
}

// Panicking returns the stand-in for the granted function with the given key that panics with err.
func Panicking(key string, err error) guard.StandIn {
	return replacing(key, func(reflect.Type) []reflect.Value { panic(fmt.Errorf("%s: %w", key, err)) })
}

// replacing returns a stand-in that ignores its arguments. It takes its type from the granted
// function, so that one row serves all platforms, and links nothing.
func replacing(key string, body func(typ reflect.Type) []reflect.Value) guard.StandIn {
	return guard.Bound(func(in *guard.Instance) any {
		original, ok := in.Granted(key)
		if !ok {
			return nil
		}
		typ := original.Type()
		return reflect.MakeFunc(typ, func([]reflect.Value) []reflect.Value { return body(typ) }).Interface()
	})
}

// Refusal returns the error for a use of something that belongs to the host's process.
func Refusal(what string) error {
	return fmt.Errorf("%w: %s belongs to the host", fs.ErrPermission, what)
}

// A Registry is an instance's own entries in some registry of the library. The zero value is empty.
type Registry[K comparable, V any] struct {
	mu      sync.RWMutex
	entries map[K]V
}

// NewRegistry returns a Local that starts as an empty registry.
func NewRegistry[K comparable, V any]() *guard.Local[Registry[K, V]] {
	return guard.NewLocal(func(*guard.Instance) *Registry[K, V] { return new(Registry[K, V]) })
}

// Get returns the entry for key, if there is one.
func (r *Registry[K, V]) Get(key K) (V, bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	v, ok := r.entries[key]
	return v, ok
}

// Set makes value the entry for key.
func (r *Registry[K, V]) Set(key K, value V) { r.store(key, value, true) }

// Add is Set unless key has an entry. It reports whether it had none.
func (r *Registry[K, V]) Add(key K, value V) bool { return r.store(key, value, false) }

func (r *Registry[K, V]) store(key K, value V, replace bool) (isNew bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries == nil {
		r.entries = make(map[K]V)
	}
	_, exists := r.entries[key]
	if replace || !exists {
		r.entries[key] = value
	}
	return !exists
}

// Entries returns a copy of all the entries, which is not nil.
func (r *Registry[K, V]) Entries() map[K]V {
	r.mu.RLock()
	defer r.mu.RUnlock()
	all := make(map[K]V, len(r.entries))
	maps.Copy(all, r.entries)
	return all
}
