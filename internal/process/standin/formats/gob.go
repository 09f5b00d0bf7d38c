package formats

import (
	"encoding/gob"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

// Package gob sends a value in an interface with the name of its type, and has one map from names to
// types and one back. Two instances of a plugin have different types of the same name. Yet the name
// on the wire must be the usual one, as the next instance or another program will read it.
//
// So an instance's entries go into gob's maps under keys of their own, and the lookups are redirected:
//
//	instance 1: gob.Register(User{})   types[{1, "p.User"}] = its User
//	instance 2: gob.Register(User{})   types[{2, "p.User"}] = its User
//	decoding:   types.Load("p.User")   becomes types.Load({N, "p.User"}), if N's code has called the decoder
//
// The stack tells who has called, so it does not matter how the code has reached gob.

func init() { standin.OnLoad(registerGob) }

func registerGob() {
	standin.Register(guard.Funcs{
		"encoding/gob.Register":     gobSets.Bind(func(s *gobSet) any { return s.register }),
		"encoding/gob.RegisterName": gobSets.Bind(func(s *gobSet) any { return s.registerName }),
	})
}

// A gobMap is one of gob's two maps. Its keys and values are names and reflect.Types.
type gobMap struct {
	entries *sync.Map

	mu     sync.RWMutex
	owners map[any][]*guard.Instance // for each key, the instances that have an entry, oldest first
}

// An ownKey is the key of an instance's entry.
type ownKey struct {
	instance *guard.Instance
	key      any
}

// gobMaps returns the map from names to types, and the one from types to names. They
// are private, so they are found by an entry that gob itself makes.
var gobMaps = sync.OnceValues(func() (types, names *gobMap) {
	known := reflect.TypeFor[[]complex64]()
	return redirected(known.String(), known), redirected(known, known.String())
})

// redirected returns the map of package gob that has the given entry.
func redirected(key, value any) *gobMap {
	original := goabi.FindSyncMap(key, value)
	if original == nil {
		panic("graft: cannot find the names of package gob in this program, built with " + runtime.Version())
	}
	m := &gobMap{owners: make(map[any][]*guard.Instance)}
	m.mu.Lock() // A lookup may come at once.
	defer m.mu.Unlock()
	m.entries = goabi.RedirectLoads(original, m.redirect)
	return m
}

// redirect returns the key that the code which has called gob means by key.
func (m *gobMap) redirect(key any) (any, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	owners := m.owners[key]
	if owners == nil {
		return nil, false
	}
	caller := guard.Caller()
	if _, hostHasIt := m.entries.Load(key); hostHasIt && !isCalledByLoadedCode() {
		return nil, false
	}
	if caller == guard.Shared && strings.HasPrefix(guard.EntryFunction(), "net/rpc.") {
		// That package decodes on goroutines of its own, where nothing says for whom.
		caller = owners[len(owners)-1]
	}
	return ownKey{caller, key}, slices.Contains(owners, caller)
}

// isCalledByLoadedCode reports whether only the standard library lies between gob and loaded code.
// A plugin may be further up the stack of a host that uses gob for itself.
func isCalledByLoadedCode() bool {
	inGob := false
	for pc := range goroutine.Current().Returns(0) {
		if !goabi.IsHostCode(pc) {
			return true
		}
		// An inlined function has its own name, and its entry has that of the frame.
		name := runtime.FuncForPC(runtime.FuncForPC(pc - 1).Entry()).Name()
		inGob = inGob || strings.HasPrefix(name, "encoding/gob.")
		if inGob && !goabi.IsStandardFunc(name) {
			return false
		}
	}
	return false
}

func (m *gobMap) add(in *guard.Instance, key, value any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.entries.Store(ownKey{in, key}, value)
	m.owners[key] = append(m.owners[key], in)
}

func (m *gobMap) remove(in *guard.Instance, key any) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.entries.Delete(ownKey{in, key})
	m.owners[key] = slices.DeleteFunc(m.owners[key], func(owner *guard.Instance) bool { return owner == in })
	if len(m.owners[key]) == 0 {
		delete(m.owners, key)
	}
}

// A gobSet has the names that an instance has registered.
type gobSet struct {
	instance *guard.Instance

	mu     sync.Mutex
	types  map[string]reflect.Type // as they were given
	names  map[reflect.Type]string // by the type without its pointers
	closed bool
}

var gobSets = guard.NewLocal(func(in *guard.Instance) *gobSet {
	s := &gobSet{instance: in, types: make(map[string]reflect.Type), names: make(map[reflect.Type]string)}
	gobRegistrations.Own(in, s)
	return s
})

var gobRegistrations = &guard.Resource[*gobSet]{Close: (*gobSet).close}

// register gives a type the name that gob.Register does. Only a type that is no pointer has its full path there.
func (s *gobSet) register(value any) {
	t := reflect.TypeOf(value)
	name := t.String()
	if t.Name() != "" && t.PkgPath() != "" {
		name = t.PkgPath() + "." + t.Name()
	}
	s.registerName(name, value)
}

func (s *gobSet) registerName(name string, value any) {
	if name == "" {
		gob.RegisterName(name, value) // It panics.
	}
	typ := reflect.TypeOf(value)
	base := withoutPointers(typ)

	s.mu.Lock()
	defer s.mu.Unlock()
	if old, ok := s.types[name]; ok && old != typ {
		panic(fmt.Sprintf("gob: registering duplicate types for %q: %s != %s", name, old, typ))
	}
	old, ok := s.names[base]
	if ok && old != name {
		panic(fmt.Sprintf("gob: registering duplicate names for %s: %q != %q", typ, old, name))
	}
	if ok || s.closed {
		return
	}
	s.types[name] = typ
	s.names[base] = name
	types, names := gobMaps()
	types.add(s.instance, name, typ)
	names.add(s.instance, base, name)
}

func withoutPointers(t reflect.Type) reflect.Type {
	var seen []reflect.Type
	for t.Kind() == reflect.Pointer {
		if slices.Contains(seen, t) {
			panic("gob: cannot register the recursive pointer type " + t.String())
		}
		seen = append(seen, t)
		t = t.Elem()
	}
	return t
}

func (s *gobSet) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for base, name := range s.names {
		types, names := gobMaps()
		types.remove(s.instance, name)
		names.remove(s.instance, base)
	}
}
