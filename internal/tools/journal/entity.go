package journal

import (
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/graftgo/graft/internal/tools/repl"
)

// A plan is one attempt to write out a journal.
//
// The REPL has many objects for what the user thinks of as one thing, because it compiles declarations
// again. The oldest of those objects stands for them all, and is called an entity here.
type plan struct {
	*Journal
	omitted map[*entry]bool

	earlier  map[types.Object]types.Object // leads from an object towards its entity
	declarer map[types.Object]*entry       // the first entry that declares each object
	current  map[label]types.Object        // the entity that each name means at the end of the session

	needed  map[*entry]bool
	used    map[types.Object]bool // the entities that needed entries refer to, other than to declare them
	global  map[types.Object]bool // the variables that are at package level
	inPlace map[*entry]bool       // the entries that declare those as they were written, values and all
	wrapped map[int]bool          // the inputs whose statements need a function of their own

	names    map[types.Object]string // of the entities
	packages map[string]string       // the names of the imports, by path
	taken    map[string]bool         // the names at package level
	spelled  map[string]bool         // every identifier in the session

	notes []string
}

// A label is a name at the top level, or that of a method.
type label struct {
	owner types.Object // the entity that has the method; otherwise nil
	name  string
}

func newPlan(j *Journal, omitted map[*entry]bool) *plan {
	p := &plan{
		Journal:  j,
		omitted:  omitted,
		earlier:  make(map[types.Object]types.Object),
		declarer: make(map[types.Object]*entry),
		current:  make(map[label]types.Object),
		needed:   make(map[*entry]bool),
		used:     make(map[types.Object]bool),
		global:   make(map[types.Object]bool),
		inPlace:  make(map[*entry]bool),
		wrapped:  make(map[int]bool),
		names:    make(map[types.Object]string),
		packages: make(map[string]string),
		taken:    make(map[string]bool),
		spelled:  make(map[string]bool),
	}
	maps.Copy(p.earlier, j.continues)
	for _, e := range j.entries {
		for _, obj := range e.declared() {
			if p.declarer[obj] == nil {
				p.declarer[obj] = e
			}
		}
	}
	p.mergeRepeats()
	p.findNeeded()
	p.placeVariables()
	p.chooseNames()
	return p
}

// declared returns the objects that e declares, with the one that takes its value.
func (e *entry) declared() []types.Object {
	if e.Last != nil {
		return []types.Object{e.Last}
	}
	return e.Declares
}

// isInit reports whether e is an init function.
func (e *entry) isInit() bool {
	return e.Keyword == token.FUNC && e.Declares[0].Name() == "init" && receiverOf(e.Declares[0]) == nil
}

// runs reports whether e does something when its input runs.
func (e *entry) runs() bool { return e.IsStmt || e.Keyword == token.VAR || e.isInit() }

// entity returns the entity that obj belongs to, or nil if no entry declares one.
// An embedded field belongs to its type, whose name it has.
func (p *plan) entity(obj types.Object) types.Object {
	switch o := obj.(type) {
	case *types.Func:
		obj = o.Origin()
	case *types.Var:
		if o.Embedded() {
			obj = typeName(o.Origin().Type())
		}
	}
	for p.earlier[obj] != nil {
		obj = p.earlier[obj]
	}
	if p.declarer[obj] == nil {
		return nil
	}
	return obj
}

// typeName returns the name of t or of what it points to, or nil.
func typeName(t types.Type) types.Object {
	if pointer, ok := t.(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if named, ok := t.(interface{ Obj() *types.TypeName }); ok {
		return named.Obj()
	}
	return nil
}

// receiverOf returns the name of the type that obj is a method of, or nil.
func receiverOf(obj types.Object) types.Object {
	fn, ok := obj.(*types.Func)
	if !ok || fn.Signature().Recv() == nil {
		return nil
	}
	t := types.Unalias(fn.Signature().Recv().Type())
	if pointer, ok := t.(*types.Pointer); ok {
		t = types.Unalias(pointer.Elem())
	}
	return typeName(t)
}

func (p *plan) labelOf(entity types.Object) label {
	return label{owner: p.entity(receiverOf(entity)), name: entity.Name()}
}

// mergeRepeats makes one of the functions, methods or constants that have the same text, in which each
// name means the same. That may hold only by recursion, so all of them are merged at first,
// and then taken apart for as long as any two are seen to differ.
func (p *plan) mergeRepeats() {
	previous := make(map[*entry]*entry)
	latest := make(map[string]*entry)
	for _, e := range p.entries {
		if e.runs() || e.Keyword == token.TYPE {
			continue
		}
		if old := latest[e.Text]; old != nil {
			previous[e] = old
			for i, obj := range e.Declares {
				p.earlier[obj] = old.Declares[i]
			}
		}
		latest[e.Text] = e
	}

	for changed := true; changed; {
		changed = false
		for e, old := range previous {
			if slices.EqualFunc(e.Names, old.Names, p.sameMeaning) {
				continue
			}
			for _, obj := range e.Declares {
				delete(p.earlier, obj)
			}
			delete(previous, e)
			changed = true
		}
	}
}

func (p *plan) sameMeaning(x, y repl.Name) bool {
	return p.entity(x.Object) == p.entity(y.Object) && importedBy(x.Object).path == importedBy(y.Object).path
}

// findNeeded marks all that runs, the declarations that are in force at the end, and whatever those use.
func (p *plan) findNeeded() {
	for _, e := range p.entries {
		for _, obj := range e.declared() {
			entity := p.entity(obj)
			p.current[p.labelOf(entity)] = entity
		}
	}
	for _, e := range p.entries {
		if e.runs() {
			p.need(e)
		}
	}
	for label, entity := range p.current {
		if label.owner == nil {
			p.need(p.declarer[entity])
		}
	}
}

func (p *plan) need(e *entry) {
	if p.needed[e] || p.omitted[e] {
		return
	}
	p.needed[e] = true
	for _, name := range e.Names {
		entity := p.entity(name.Object)
		if entity == nil {
			continue
		}
		if !slices.Contains(e.Declares, name.Object) || p.declarer[entity] != e {
			p.used[entity] = true
		}
		p.need(p.declarer[entity])
	}

	// A type needs its methods, which may be called through an interface.
	if e.Keyword == token.TYPE && e.Declares != nil {
		for label, method := range p.current {
			if label.owner == e.Declares[0] {
				p.need(p.declarer[method])
			}
		}
	}
}
