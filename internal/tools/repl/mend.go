package repl

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/load"
)

// itemsIn returns the items in a file whose imports are not settled.
func (d *draft) itemsIn(file int) []*item {
	if key := d.files[file]; key == "" {
		return slices.Concat(d.decls, d.stmts)
	} else if isHeld(key) {
		return []*item{d.top.bindings[key].decl}
	}
	return nil
}

// guessImports looks for packages with the names that are undefined, and reports
// whether it found any. Only the checker can tell those names from local ones.
//
// The likeliest package is tried first. A search means walking the module and
// importing whole packages, so that waits until the guess has lacked a member.
func (d *draft) guessImports() (found bool) {
	for _, m := range d.Mistakes {
		undefined, ok := strings.CutPrefix(m.Msg, "undefined: ")
		name, _, isMember := strings.Cut(undefined, ".")
		old := d.guessed[name]
		if !ok || d.searched[name] || isMember != (old != "") {
			continue
		}
		var selected []string
		for _, it := range d.itemsIn(m.File) {
			selected = append(selected, it.selects[name]...)
		}
		switch paths := d.catalog.host[name]; {
		case selected == nil:
		case paths != nil && !isMember:
			d.guessed[name] = paths[0]
		default:
			d.guessed[name], d.searched[name] = d.catalog.find(d.ctx, name, selected), true
		}
		found = found || d.guessed[name] != old
	}
	return found
}

// dropFollowers gives up on the followers that do not compile any more, and reports
// whether there were any. While the step has mistakes of its own, those may be the
// cause, but then the input fails and nothing is lost.
func (d *draft) dropFollowers() (dropped bool) {
	for _, m := range d.Mistakes {
		key := d.files[m.File]
		if key == "" || d.failed[key] || d.followers.required[key] {
			continue
		}
		switch b := d.top.bindings[key]; {
		case b.decl == nil || isHeld(key):
			d.giveUp(d.keysIn(m.File)...)
		case d.followers.required[b.decl.recv]:
			// The type cannot stay as it was, so it loses the method for now.
			d.giveUp(key, heldPrefix+key)
			d.top.set(heldPrefix+key, &binding{decl: b.decl, uses: b.uses})
			d.top.set(key, nil)
			d.notef("%s is set aside until it compiles again: %s", key, tidy(m.Error))
		case b.decl.recv != "":
			d.giveUp(b.decl.recv)
			d.noteStale(b.decl.recv, m)
		default:
			d.giveUp(d.keysIn(m.File)...)
			d.noteStale(key, m)
		}
		dropped = true
	}
	return dropped || d.Mistakes == nil && d.dropVariables()
}

func (d *draft) giveUp(keys ...string) {
	for _, key := range keys {
		d.failed[key] = true
	}
}

// noteStale says, the first time only, why a binding has not followed.
func (d *draft) noteStale(key string, why load.Mistake) {
	if b := *d.top.bindings[key]; !b.stale {
		b.stale = true
		d.top.set(key, &b)
		d.notef("%s stays as it was: %s", key, tidy(why.Error))
	}
}

// keysIn returns the keys of the follower in a file: several for a group of constants.
func (d *draft) keysIn(file int) []string {
	key := d.files[file]
	decl := d.top.bindings[key].decl
	if decl == nil {
		return []string{key}
	}
	keys := slices.Clone(decl.keys())
	for i := range keys {
		if isHeld(key) {
			keys[i] = heldPrefix + keys[i]
		}
	}
	return keys
}

// dropVariables leaves their old types to the variables that would not fit the new.
func (d *draft) dropVariables() (dropped bool) {
	for _, key := range d.files[1:] {
		if b := d.top.bindings[key]; b.decl == nil {
			c := comparison{d.followers.types, make(map[[2]*types.Named]bool)}
			if !c.sameShape(b.obj.Type(), d.Types.Scope().Lookup(key).Type()) {
				d.failed[key], dropped = true, true
			}
		}
	}
	return dropped
}

// explain returns the error for the mistakes of d. If they are all names that a
// later input could declare, and the session is patient, it holds the declarations.
func (d *draft) explain() error {
	var errs load.ErrorList
	var awaited []string
	for _, m := range d.Mistakes {
		errs = append(errs, tidy(m.Error))
		awaited = append(awaited, missingKey(errs[len(errs)-1].Msg))
	}
	errs = errs.Sorted()
	slices.Sort(awaited)
	awaited = slices.Compact(awaited)
	cannotWait := func(it *item) bool { return it.keyword == token.VAR || it.names == nil }
	if !d.patient || d.checkOnly || d.fragments != nil || d.stmts != nil || len(d.script.items) > 0 ||
		awaited[0] == "" || slices.ContainsFunc(d.decls, cannotWait) {
		return errs
	}
	held := &HeldError{Errors: errs, Awaited: awaited}
	d.top.rewind()
	for _, it := range d.decls {
		for _, key := range it.keys() {
			held.Names = append(held.Names, key)
			d.top.put(heldPrefix+key, &binding{decl: it, uses: awaited})
		}
	}
	return held
}

// missingKey returns the key whose absence a message of the checker is about, or "".
func missingKey(msg string) string {
	if name, ok := strings.CutPrefix(msg, "undefined: "); ok && token.IsIdentifier(name) {
		return name
	}
	_, msg, _ = strings.Cut(msg, " undefined (type ")
	recv, method, _ := strings.Cut(strings.TrimSuffix(msg, ")"), " has no field or method ")
	method, _, _ = strings.Cut(method, ",") // a hint may follow
	recv, _, _ = strings.Cut(strings.TrimPrefix(recv, "*"), "[")
	if token.IsIdentifier(recv) && token.IsIdentifier(method) {
		return recv + "." + method
	}
	return ""
}
