package repl

import (
	"go/types"
	"maps"
	"slices"
	"strings"
)

// A binding is what a key of the top-level scope stands for. It never changes, so
// that the scope can go back to it.
//
// A key is a name, or "T.M" for a method. With heldPrefix before it, it is the key of a
// held declaration: one that does not compile yet. See [HeldError].
type binding struct {
	obj  types.Object // nil for a method, an import or a held declaration
	path string       // of an imported package

	// What it takes to declare a constant, type, function or method again.
	// A variable has neither, as its initialiser must not run twice.
	decl    *item
	imports map[string]string // the paths of the packages that decl uses, by name

	uses   []string // the keys that it depends on
	stale  bool     // it could not be declared again, and the user has been told
	isLast bool     // it is the latest value, and the user has not declared it; see last.go
}

const heldPrefix = "?"

func isHeld(key string) bool { return strings.HasPrefix(key, heldPrefix) }

// A scope is the top level of a session.
//
// It changes by transactions. While an input is checked, set logs each change, and
// rollback then undoes them all. Once the input has run, commit makes them again.
type scope struct {
	bindings map[string]*binding
	users    map[string]map[string]bool // binding.uses, the other way round; no set is empty
	log      []change
}

// A change gives a key a new binding, or none.
type change struct {
	key      string
	old, new *binding
}

func newScope() *scope {
	return &scope{
		bindings: make(map[string]*binding),
		users:    make(map[string]map[string]bool),
	}
}

// object returns the constant, variable, type or function of that name, or nil.
func (s *scope) object(name string) types.Object {
	if b := s.bindings[name]; b != nil {
		return b.obj
	}
	return nil
}

// hasUsers reports whether any binding uses key.
func (s *scope) hasUsers(key string) bool { return s.users[key] != nil }

// usersOf returns the keys of the bindings that use key, in a fixed order.
func (s *scope) usersOf(key string) []string { return slices.Sorted(maps.Keys(s.users[key])) }

// set binds key, or unbinds it if b is nil, until the next rollback.
func (s *scope) set(key string, b *binding) {
	old := s.bindings[key]
	if old == b {
		return
	}
	s.log = append(s.log, change{key: key, old: old, new: b})
	s.put(key, b)
}

// rollback undoes and returns what has been set.
func (s *scope) rollback() []change {
	log := s.log
	for _, c := range slices.Backward(log) {
		s.put(c.key, c.old)
	}
	s.log = nil
	return log
}

// commit makes changes for good.
func (s *scope) commit(changes []change) {
	for _, c := range changes {
		s.put(c.key, c.new)
	}
}

// put binds or unbinds key without logging it, and keeps s.users up to date.
func (s *scope) put(key string, b *binding) {
	if old := s.bindings[key]; old != nil {
		for _, used := range old.uses {
			delete(s.users[used], key)
			if len(s.users[used]) == 0 {
				delete(s.users, used)
			}
		}
	}
	if b == nil {
		delete(s.bindings, key)
		return
	}
	s.bindings[key] = b
	for _, used := range b.uses {
		if s.users[used] == nil {
			s.users[used] = make(map[string]bool)
		}
		s.users[used][key] = true
	}
}

// resolveAlias returns the name of the defined type that name is an alias of, provided
// that the type still goes by it in this scope. Otherwise it returns name.
func (s *scope) resolveAlias(name string) string {
	obj, ok := s.object(name).(*types.TypeName)
	if !ok {
		return name
	}
	named, ok := types.Unalias(obj.Type()).(*types.Named)
	if !ok || s.object(named.Obj().Name()) != named.Obj() {
		return name
	}
	return named.Obj().Name()
}
