package repl

import (
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// The dependents of a step are the earlier bindings that it declares again, from their
// source, because something that they use has changed. That is how a function comes
// to call the new version of another:
//
//	func f() int { return 1 }
//	func g() int { return f() }
//	func f() int { return 2 }    g is a dependent, so g() is now 2
//
// It is also how a type gains a method. The runtime remembers which methods a
// descriptor lacks, so there has to be a new type, and all that mentions the old
// one is a dependent in turn.
//
// A variable is a dependent only if its type mentions a type that is one. It keeps
// its memory; see retype.go.
type dependents struct {
	top    *scope
	step   *step
	failed map[string]bool // keys that have been tried, and do not compile

	keys     []string              // in the order found
	found    map[string]bool       // keys, as a set
	types    map[types.Object]bool // the defined types among them
	required map[string]bool       // the types that the step gives methods; they cannot be left out
}

// findDependents finds the dependents of a step, and of the names that the step before
// it has defined.
func findDependents(top *scope, st *step, defined []string, failed map[string]bool) *dependents {
	deps := &dependents{
		top:      top,
		step:     st,
		failed:   failed,
		found:    make(map[string]bool),
		types:    make(map[types.Object]bool),
		required: make(map[string]bool),
	}
	for _, it := range st.decls {
		if it.recv != "" && deps.isEarlierType(it.recv) {
			deps.required[it.recv] = true
			deps.add(it.recv)
		}
	}
	declared := slices.Sorted(maps.Keys(st.declared))
	for _, key := range slices.Concat(declared, defined) {
		deps.addUsers(key)
	}
	deps.keys = slices.DeleteFunc(deps.keys, deps.isReplacedByHeld)
	return deps
}

// isReplacedByHeld reports whether a held declaration of key, or of the type that key
// is a method of, is being tried again. That one replaces the old declaration, just as
// if the step had it.
func (deps *dependents) isReplacedByHeld(key string) bool {
	if isHeld(key) {
		return false
	}
	if deps.found[heldPrefix+key] {
		return true
	}
	decl := deps.top.bindings[key].decl
	return decl != nil && decl.recv != "" && deps.found[heldPrefix+decl.recv]
}

// isEarlierType reports whether name is a type that the step can declare again.
func (deps *dependents) isEarlierType(name string) bool {
	b := deps.top.bindings[name]
	return b != nil && b.decl != nil && b.decl.keyword == token.TYPE && deps.step.declared[name] == nil
}

func (deps *dependents) addUsers(key string) {
	for _, user := range deps.top.usersOf(key) {
		deps.add(user)
	}
}

// add makes key a dependent, if it can be one, and then all that depends on key.
func (deps *dependents) add(key string) {
	b := deps.top.bindings[key]
	name := strings.TrimPrefix(key, heldPrefix)
	if deps.found[key] || deps.failed[key] || deps.step.declared[name] != nil || !deps.canRedeclare(key, b) {
		return
	}
	deps.found[key] = true
	deps.keys = append(deps.keys, key)
	if obj, ok := b.obj.(*types.TypeName); ok && !obj.IsAlias() {
		deps.types[obj] = true
	}
	// A method must be in the same package as its type.
	if b.decl != nil && deps.isEarlierType(b.decl.recv) {
		deps.add(b.decl.recv)
	}
	deps.addUsers(name)
}

// canRedeclare reports whether it makes sense to declare key again. Its binding is b.
func (deps *dependents) canRedeclare(key string, b *binding) bool {
	switch {
	case b.decl == nil: // a variable
		return deps.affect(b.obj.Type())
	case isHeld(key):
		return !deps.failed[b.decl.recv]
	case b.decl.recv != "":
		// A type that the step itself defines anew starts without methods.
		return deps.isEarlierType(b.decl.recv) && !deps.failed[b.decl.recv]
	}
	// The constants of a group can only be declared together, so none of them may
	// have been given another meaning.
	isReplaced := func(name string) bool {
		current := deps.top.bindings[name]
		return current == nil || current.decl != b.decl || deps.step.declared[name] != nil
	}
	return !slices.ContainsFunc(b.decl.names, isReplaced)
}

// affect reports whether t is written in terms of a type that is declared again.
func (deps *dependents) affect(t types.Type) bool {
	return slices.ContainsFunc(definedTypesIn(t), func(obj *types.TypeName) bool { return deps.types[obj] })
}

// distinctKeys returns one key for each declaration or variable. A group of constants
// is one declaration with several keys.
func (deps *dependents) distinctKeys() []string {
	var keys []string
	seen := make(map[*item]bool)
	for _, key := range deps.keys {
		decl := deps.top.bindings[key].decl
		if decl == nil || !seen[decl] {
			keys = append(keys, key)
		}
		seen[decl] = true
	}
	return keys
}
