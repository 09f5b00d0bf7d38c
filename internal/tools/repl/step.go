package repl

import (
	"go/token"
	"slices"
)

// A step is as much of an input as can be one package: some imports, or else
// declarations and statements in which each name means one thing throughout.
//
//	x := 1                     step 1
//	func f() int { return x }  step 2, as it must see x
//	fmt.Println(f())
//	func f() int { return 2 }  step 3, as the call must not see it
type step struct {
	decls, stmts []*item
	declared     map[string]*item // by key, from decls
	defined      map[string]bool  // by stmts
}

// cut returns the first step of s, and takes it off.
func (s *script) cut(top *scope) *step {
	st := &step{declared: make(map[string]*item), defined: make(map[string]bool)}
	for len(s.items) > 0 && st.admits(s.items[0], s.isFile, top) {
		it := s.items[0]
		if s.items = s.items[1:]; !it.inOrder {
			st.decls = append(st.decls, it)
			for _, key := range it.keys() {
				st.declared[key] = it
			}
			continue
		}
		st.stmts = append(st.stmts, it)
		for _, name := range it.names {
			st.defined[name] = true
		}
		// The functions that use a variable must follow it before they are next called.
		if slices.ContainsFunc(it.names, func(name string) bool { return top.users[name] != nil || st.mentions(name) }) {
			break
		}
	}
	st.resolveReceivers(top)
	return st
}

// admits reports whether it can be the next item of st.
func (st *step) admits(it *item, isFile bool, top *scope) bool {
	defined := func(name string) bool { return st.defined[name] }
	switch {
	case st.decls == nil && st.stmts == nil:
		return true
	case (it.keyword == token.IMPORT) != st.imports():
		return false
	case it.keyword == token.VAR && it.inOrder:
		return !slices.ContainsFunc(it.names, defined)
	case it.inOrder:
		// As in Go, := assigns to those names that its block has, if any other is new.
		return it.names == nil || slices.ContainsFunc(it.names, func(name string) bool { return !defined(name) })
	}
	for name := range it.mentions {
		if defined(name) {
			return false
		}
	}
	return !slices.ContainsFunc(it.keys(), func(key string) bool {
		return st.declared[key] != nil && !isFile || st.stmts != nil && top.bindings[key] != nil
	})
}

// imports reports whether st consists of imports.
func (st *step) imports() bool { return st.decls != nil && st.decls[0].keyword == token.IMPORT }

// mentions reports whether a declaration of st may refer to name.
func (st *step) mentions(name string) bool {
	return slices.ContainsFunc(st.decls, func(it *item) bool { return it.mentions[name] })
}

// resolveReceivers files the methods of an earlier alias under the type that it names.
func (st *step) resolveReceivers(top *scope) {
	for _, it := range st.decls {
		if it.recv != "" && st.declared[it.recv] == nil {
			delete(st.declared, it.keys()[0])
			it.recv = top.receiver(it.recv)
			st.declared[it.keys()[0]] = it
		}
	}
}
