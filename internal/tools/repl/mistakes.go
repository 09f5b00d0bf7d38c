package repl

// This file deals with the checker's mistakes that are not a missing import. A mistake
// in a dependent leaves that dependent out of the next attempt. A mistake in the step
// itself fails the input.

import (
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/load"
)

// dropDependents gives up on the dependents that do not compile any more, and reports
// whether there were any. While the step has mistakes of its own, those may be the
// cause, but then the input fails and nothing is lost.
func (d *draft) dropDependents() bool {
	if d.Mistakes == nil {
		return d.dropReshapedVariables()
	}
	dropped := false
	for _, m := range d.Mistakes {
		key := d.fileKeys[m.File]
		if key == ownFileKey || d.failed[key] || d.dependents.required[key] {
			continue
		}
		d.dropDependent(key, m)
		dropped = true
	}
	return dropped
}

// dropDependent leaves out of later attempts the dependent that has mistake m.
func (d *draft) dropDependent(key string, m load.Mistake) {
	b := d.top.bindings[key]
	switch {
	case b.decl == nil || isHeld(key):
		// A variable keeps its type, and a held declaration goes on waiting.
		d.markFailed(d.keysIn(m.File)...)
	case d.dependents.required[b.decl.recv]:
		// The step gives this method's type another method. So the type cannot stay as
		// it was, and loses the broken method for now.
		d.markFailed(key, heldPrefix+key)
		d.top.set(heldPrefix+key, &binding{decl: b.decl, uses: b.uses})
		d.top.set(key, nil)
		d.notef("%s is set aside until it compiles again: %s", key, unqualify(m.Error))
	case b.decl.recv != "":
		// The type stays as it was, with all its methods.
		d.markFailed(b.decl.recv)
		d.noteStale(b.decl.recv, m)
	default:
		d.markFailed(d.keysIn(m.File)...)
		d.noteStale(key, m)
	}
}

func (d *draft) markFailed(keys ...string) {
	for _, key := range keys {
		d.failed[key] = true
	}
}

// noteStale tells the user, the first time only, why a binding was not declared again.
func (d *draft) noteStale(key string, why load.Mistake) {
	b := *d.top.bindings[key] // a copy, as bindings do not change
	if b.stale {
		return
	}
	b.stale = true
	d.top.set(key, &b)
	d.notef("%s stays as it was: %s", key, unqualify(why.Error))
}

// keysIn returns the keys of the dependent in a file: several for a group of constants.
func (d *draft) keysIn(file int) []string {
	key := d.fileKeys[file]
	decl := d.top.bindings[key].decl
	if decl == nil {
		return []string{key}
	}
	keys := slices.Clone(decl.keys())
	if isHeld(key) {
		for i := range keys {
			keys[i] = heldPrefix + keys[i]
		}
	}
	return keys
}

// dropReshapedVariables gives up on the variables whose memory would not fit their
// new type, and reports whether there were any. They keep their old type.
func (d *draft) dropReshapedVariables() bool {
	dropped := false
	for _, key := range d.fileKeys[1:] {
		b := d.top.bindings[key]
		if b.decl != nil {
			continue
		}
		newType := d.Types.Scope().Lookup(key).Type()
		if !sameShape(b.obj.Type(), newType, d.dependents.types) {
			d.markFailed(key)
			dropped = true
		}
	}
	return dropped
}

// A HeldError reports declarations whose only fault is to use what is not declared
// yet. They are held, and tried again whenever one of those names is declared, which
// lets functions that call each other be entered one at a time.
type HeldError struct {
	Errors  load.ErrorList
	Names   []string // what the declarations would declare
	Awaited []string // what they lack
}

func (e *HeldError) Error() string {
	return e.Errors.Error() + "\n" + strings.Join(e.Names, ", ") + ": waiting for " + strings.Join(e.Awaited, ", ")
}

// fail returns the error for the mistakes of d. If they are all about names that a
// later input could declare, it may hold the declarations.
func (d *draft) fail() error {
	var errs load.ErrorList
	var awaited []string
	for _, m := range d.Mistakes {
		err := unqualify(m.Error)
		errs = append(errs, err)
		awaited = append(awaited, missingKey(err.Msg))
	}
	errs = errs.Sorted()
	if slices.Contains(awaited, "") || !d.canHold() {
		return errs
	}

	slices.Sort(awaited)
	awaited = slices.Compact(awaited)
	held := &HeldError{Errors: errs, Awaited: awaited}
	// Of all that this input has done to the scope, only the held declarations last.
	d.top.rollback()
	for _, it := range d.decls {
		for _, key := range it.keys() {
			held.Names = append(held.Names, key)
			d.top.put(heldPrefix+key, &binding{decl: it, uses: awaited})
		}
	}
	return held
}

// canHold reports whether d could be compiled later to the same effect: it is the
// whole input, and declares names without running anything.
func (d *draft) canHold() bool {
	if !d.holdUndefined || d.checkOnly {
		return false
	}
	isWholeInput := d.fragments == nil && len(d.script.items) == 0
	if !isWholeInput || d.stmts != nil {
		return false
	}
	cannotWait := func(it *item) bool { return it.keyword == token.VAR || it.names == nil }
	return !slices.ContainsFunc(d.decls, cannotWait)
}

// missingKey returns the key whose absence a message of the checker is about, or "".
//
//	undefined: f                                             "f"
//	x.M undefined (type *T[int] has no field or method M)    "T.M"
func missingKey(msg string) string {
	if name, ok := strings.CutPrefix(msg, "undefined: "); ok && token.IsIdentifier(name) {
		return name
	}
	_, reason, _ := strings.Cut(msg, " undefined (type ")
	reason = strings.TrimSuffix(reason, ")")
	recv, method, _ := strings.Cut(reason, " has no field or method ")
	method, _, _ = strings.Cut(method, ",") // a hint may follow
	recv = strings.TrimPrefix(recv, "*")
	recv, _, _ = strings.Cut(recv, "[")
	if token.IsIdentifier(recv) && token.IsIdentifier(method) {
		return recv + "." + method
	}
	return ""
}

// unqualify returns err without the "main." that the checker puts before the names
// of earlier inputs, which it takes for another package's.
func unqualify(err *load.Error) *load.Error {
	qualifier := regexp.MustCompile(`(^|[^\w"/.])main\.`)
	return &load.Error{Pos: err.Pos, Msg: qualifier.ReplaceAllString(err.Msg, "$1")}
}
