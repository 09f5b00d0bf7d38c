package repl

import (
	"go/types"
	"maps"
	"slices"
	"strings"
)

// A binding is what a key of the top-level scope stands for. It does not change.
//
// A key is a name, or "T.M" for a method. After heldPrefix, it is that of a
// declaration that does not compile yet.
type binding struct {
	obj  types.Object // nil for a method, an import or what is held
	path string       // of an imported package

	// What it takes to declare a constant, type, function or method again.
	decl    *item
	imports map[string]string // the paths of the packages that decl uses, by name

	uses  []string // the keys whose redefinition concerns it
	stale bool     // it has failed to follow, and the user has been told
}

const heldPrefix = "?"

func isHeld(key string) bool { return strings.HasPrefix(key, heldPrefix) }

// A scope is the top level of a session.
type scope struct {
	bindings map[string]*binding
	users    map[string]map[string]bool // binding.uses, the other way round
	log      []change
}

// A change gives a key a new binding, or none.
type change struct {
	key      string
	old, new *binding
}

func newScope() *scope {
	return &scope{bindings: make(map[string]*binding), users: make(map[string]map[string]bool)}
}

// object returns the constant, variable, type or function of that name, or nil.
func (s *scope) object(name string) types.Object {
	if b := s.bindings[name]; b != nil {
		return b.obj
	}
	return nil
}

// usersOf returns the keys of the bindings that use key, in a fixed order.
func (s *scope) usersOf(key string) []string { return slices.Sorted(maps.Keys(s.users[key])) }

// set binds key for the time being, until rewind.
func (s *scope) set(key string, b *binding) {
	if old := s.bindings[key]; old != b {
		s.log = append(s.log, change{key, old, b})
		s.put(key, b)
	}
}

// rewind undoes and returns what has been set.
func (s *scope) rewind() []change {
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

func (s *scope) put(key string, b *binding) {
	if old := s.bindings[key]; old != nil {
		for _, used := range old.uses {
			if delete(s.users[used], key); len(s.users[used]) == 0 {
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

// receiver returns the name of the defined type that name stands for, which
// differs if name is an alias.
func (s *scope) receiver(name string) string {
	if obj, ok := s.object(name).(*types.TypeName); ok {
		if t, ok := types.Unalias(obj.Type()).(*types.Named); ok && s.object(t.Obj().Name()) == t.Obj() {
			return t.Obj().Name()
		}
	}
	return name
}
