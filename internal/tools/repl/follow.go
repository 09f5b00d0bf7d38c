package repl

import (
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// Followers are the earlier bindings that a step declares again, from their
// source, because something that they use has changed. That is how a function
// comes to call the new version of another. It is also how a type gains a method:
// the runtime remembers what a descriptor lacks, so there has to be a new type,
// which all that mentions the old one follows.
//
// A variable follows only a type that has followed, and keeps its memory.
type followers struct {
	top    *scope
	step   *step
	failed map[string]bool // keys that have been tried, and do not compile

	keys     []string // in the order found
	found    map[string]bool
	types    map[types.Object]bool // the defined types among them
	required map[string]bool       // the types that the step gives methods
}

// follow finds the followers of a step, and of the names that the one before it
// has defined.
func follow(top *scope, st *step, defined []string, failed map[string]bool) *followers {
	f := &followers{
		top: top, step: st, failed: failed,
		found: make(map[string]bool), types: make(map[types.Object]bool), required: make(map[string]bool),
	}
	for _, it := range st.decls {
		if it.recv != "" && f.isEarlierType(it.recv) {
			f.required[it.recv] = true
			f.add(it.recv)
		}
	}
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(st.declared)), defined) {
		f.addUsers(key)
	}
	// What was held replaces what it was meant to, as if the step declared it.
	f.keys = slices.DeleteFunc(f.keys, func(key string) bool {
		decl := top.bindings[key].decl
		return !isHeld(key) && (f.found[heldPrefix+key] || decl != nil && decl.recv != "" && f.found[heldPrefix+decl.recv])
	})
	return f
}

// isEarlierType reports whether name is a type that the step can declare again.
func (f *followers) isEarlierType(name string) bool {
	b := f.top.bindings[name]
	return b != nil && b.decl != nil && b.decl.keyword == token.TYPE && f.step.declared[name] == nil
}

func (f *followers) addUsers(key string) {
	for _, user := range f.top.usersOf(key) {
		f.add(user)
	}
}

func (f *followers) add(key string) {
	b, name := f.top.bindings[key], strings.TrimPrefix(key, heldPrefix)
	if f.found[key] || f.failed[key] || f.step.declared[name] != nil || !f.canFollow(key, b) {
		return
	}
	f.found[key], f.keys = true, append(f.keys, key)
	if obj, ok := b.obj.(*types.TypeName); ok && !obj.IsAlias() {
		f.types[obj] = true
	}
	if b.decl != nil && f.isEarlierType(b.decl.recv) {
		f.add(b.decl.recv)
	}
	f.addUsers(name)
}

func (f *followers) canFollow(key string, b *binding) bool {
	switch {
	case b.decl == nil:
		return f.concern(b.obj.Type())
	case isHeld(key):
		return !f.failed[b.decl.recv]
	case b.decl.recv != "":
		// A type that is defined anew starts without methods.
		return f.isEarlierType(b.decl.recv) && !f.failed[b.decl.recv]
	}
	// The constants of a group can only be declared together.
	return !slices.ContainsFunc(b.decl.names, func(name string) bool {
		other := f.top.bindings[name]
		return other == nil || other.decl != b.decl || f.step.declared[name] != nil
	})
}

// concern reports whether t is written in terms of a type that follows.
func (f *followers) concern(t types.Type) bool {
	return slices.ContainsFunc(namesIn(t), func(obj *types.TypeName) bool { return f.types[obj] })
}

// distinct returns a key for each declaration or variable.
func (f *followers) distinct() []string {
	seen := make(map[*item]bool)
	return slices.DeleteFunc(slices.Clone(f.keys), func(key string) bool {
		decl := f.top.bindings[key].decl
		repeated := decl != nil && seen[decl]
		seen[decl] = true
		return repeated
	})
}
