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
//
// In this package, declarations "declare" their names and statements "define" theirs.
type step struct {
	decls    []*item          // they go at package level
	stmts    []*item          // they go in a function, in order
	declared map[string]*item // by key, from decls
	defined  map[string]bool  // the variables that stmts define
}

// nextStep takes the items of the next step off s.
func (s *script) nextStep(top *scope) *step {
	st := &step{declared: make(map[string]*item), defined: make(map[string]bool)}
	isInUse := func(name string) bool { return top.hasUsers(name) || st.mentions(name) }
	for len(s.items) > 0 && st.admits(s.items[0], s.isFile, top) {
		it := s.items[0]
		s.items = s.items[1:]
		st.add(it)
		// The functions that use a variable must be compiled for the new one before
		// they are next called. The next step does that.
		if it.isStmt && slices.ContainsFunc(it.names, isInUse) {
			break
		}
	}
	st.resolveReceivers(top)
	return st
}

func (st *step) add(it *item) {
	if it.isStmt {
		st.stmts = append(st.stmts, it)
		for _, name := range it.names {
			st.defined[name] = true
		}
		return
	}
	st.decls = append(st.decls, it)
	for _, key := range it.keys() {
		st.declared[key] = it
	}
}

// admits reports whether it can be the next item of st.
func (st *step) admits(it *item, isFile bool, top *scope) bool {
	switch {
	case st.decls == nil && st.stmts == nil:
		return true
	case (it.keyword == token.IMPORT) != st.isImports():
		return false
	case it.isStmt:
		return st.admitsStmt(it)
	}

	// A declaration cannot see the variables of the function that has the statements.
	for name := range it.mentions {
		if st.defined[name] {
			return false
		}
	}
	for _, key := range it.keys() {
		// A second declaration replaces the first, except in a file, where it is an error.
		if st.declared[key] != nil && !isFile {
			return false
		}
		// The statements so far must see the old meaning.
		if st.stmts != nil && top.bindings[key] != nil {
			return false
		}
	}
	return true
}

// admitsStmt reports whether Go allows it in one block with the statements of st.
func (st *step) admitsStmt(it *item) bool {
	if it.keyword == token.VAR {
		return !slices.ContainsFunc(it.names, func(name string) bool { return st.defined[name] })
	}
	// := assigns to the names that its block has, provided that another one is new.
	return it.names == nil || slices.ContainsFunc(it.names, func(name string) bool { return !st.defined[name] })
}

// isImports reports whether st consists of imports.
func (st *step) isImports() bool { return st.decls != nil && st.decls[0].keyword == token.IMPORT }

// mentions reports whether a declaration of st may refer to name.
func (st *step) mentions(name string) bool {
	return slices.ContainsFunc(st.decls, func(it *item) bool { return it.mentions[name] })
}

// resolveReceivers files the methods of an earlier alias under the type that it names.
func (st *step) resolveReceivers(top *scope) {
	for _, it := range st.decls {
		if it.recv != "" && st.declared[it.recv] == nil {
			delete(st.declared, it.keys()[0])
			it.recv = top.resolveAlias(it.recv)
			st.declared[it.keys()[0]] = it
		}
	}
}
