package explain

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/compiler/escape"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/tools/diagram"
)

// An objectKey identifies an object of the source in all the functions that have a copy of it.
type objectKey struct {
	lower.Site
	name string
}

type allocation struct {
	Object
	site    lower.Site
	buffer  bool       // room for a small string, slice or map; a larger one goes to the heap anyway
	boxer   *ir.Symbol // the runtime's function that puts it on the heap, if it has one
	claimed bool       // by the note of a closure or a conversion
}

// places lists where an object can live, from the cheapest.
var places = []diagram.Place{diagram.Registers, diagram.Stack, diagram.Heap}

// addFates records where f's objects live. An object that no value makes any
// longer has been split into registers, or was never needed.
func (e *explainer) addFates(f *ir.Func, r escape.Result) {
	makers := make(map[int][]*ir.Value)
	for v := range f.All {
		if v.Op.Allocates() {
			makers[int(v.Index)] = append(makers[int(v.Index)], v)
		}
	}
	for i, o := range r.Objects() {
		if e.fileOf(o.Source) == nil || o.Type.Layout.Size == 0 {
			continue
		}
		key := objectKey{lower.Site{In: o.Owner, Pos: o.Source}, o.Name}
		obj := e.objects[key]
		if obj == nil {
			obj = &allocation{Object: Object{Name: e.local(o.Name)}, site: key.Site, buffer: f.Objects[i].Placement == ir.Optional}
			e.objects[key], e.order = obj, append(e.order, obj)
		}
		obj.Size = max(obj.Size, o.Type.Layout.Size)
		fate := Fate{Func: f.Sym.Name, Place: diagram.Registers}
		for _, v := range makers[i] {
			if v.Op == ir.OpBox {
				obj.boxer = v.Sym
			}
			if fate.Place = diagram.Stack; o.Placement != ir.InFrame {
				fate.Place, fate.Why = diagram.Heap, e.why(f, r, v)
				break
			}
		}
		obj.add(fate)
	}
}

// add records a fate. A caller that has several copies may have several; the
// object's own function, which is analysed first, has only the dearest.
func (o *allocation) add(fate Fate) {
	same := func(old Fate) bool { return old.Func == fate.Func && old.Place == fate.Place }
	switch {
	case len(o.Fates) > 0 && fate.Func == o.site.In.Name:
		if slices.Index(places, fate.Place) > slices.Index(places, o.Fates[0].Place) {
			o.Fates[0] = fate
		}
	case !slices.ContainsFunc(o.Fates, same):
		o.Fates = append(o.Fates, fate)
	}
}

// place returns where the object lives in its own function. One that is nil was
// in code that cannot be reached.
func (o *allocation) place() diagram.Place {
	if o == nil {
		return diagram.Registers
	}
	return o.Fates[0].Place
}

func (o *allocation) everOnHeap() bool {
	return slices.ContainsFunc(o.Fates, func(f Fate) bool { return f.Place == diagram.Heap })
}

// verb says where something lives.
func verb(p diagram.Place) string {
	switch p {
	case diagram.Heap:
		return "goes to the heap"
	case diagram.Stack:
		return "stays on the stack"
	}
	return "needs no memory"
}

// claim makes the fates of an object, if there is one, part of a note.
func (e *explainer) claim(n *Note, o *allocation) {
	if o == nil {
		return
	}
	o.claimed, n.Object = true, &o.Object
	steps := func(indent string, why []Step) {
		for _, s := range why {
			where := fmt.Sprint("line ", s.Line)
			if s.File != e.fileOf(o.site.Pos).Name {
				where = fmt.Sprint(filepath.Base(s.File), ":", s.Line)
			}
			n.Details = append(n.Details, indent+where+": "+s.Text)
		}
	}
	steps("", o.Fates[0].Why)
	for _, place := range places {
		var callers []string
		var why []Step
		for _, fate := range slices.Backward(o.Fates[1:]) {
			if fate.Place == place && place != o.place() {
				callers, why = slices.Insert(callers, 0, e.local(fate.Func)), fate.Why
			}
		}
		if callers != nil {
			n.Details = append(n.Details, fmt.Sprintf("but where %s is inlined in %s, it %s", e.local(o.site.In.Name), list(callers), verb(place)))
			steps("  ", why)
		}
	}
}

// list joins the first few names.
func list(names []string) string {
	const most = 3
	if n := len(names); n > most+1 {
		return fmt.Sprintf("%s and %d others", strings.Join(names[:most], ", "), n-most)
	} else if n > 1 {
		return strings.Join(names[:n-1], ", ") + " and " + names[n-1]
	}
	return names[0]
}

// noteObjects notes variables, literals and the like. What the compiler has made
// up is of interest only if it costs an allocation.
func (e *explainer) noteObjects() {
	for _, o := range e.order {
		if o.claimed || isMadeUp(o.Name) && !o.everOnHeap() {
			continue
		}
		kind, name := KindStack, describe(o.Name)
		if o.place() == diagram.Heap {
			kind = KindHeap
		}
		text := fmt.Sprintf("%s (%s) %s", name, bytes(o.Size), verb(o.place()))
		if o.place() == diagram.Registers {
			text += ": it is in registers, or optimised away"
		} else if o.buffer {
			text = name + " " + verb(o.place()) + e.proviso(o)
		}
		e.claim(e.note(o.site, kind, "%s", text), o)
	}
}

// proviso says how much the frame has room for, if that is where a buffer is.
func (e *explainer) proviso(o *allocation) string {
	if o.place() != diagram.Stack {
		return ""
	}
	if x, ok := e.enclosing(o.site.Pos).Node().(ast.Expr); ok && e.isValue(x) {
		if _, isMap := e.pkg.Info.TypeOf(x).Underlying().(*types.Map); isMap {
			return fmt.Sprintf(" until it needs room for more than %d entries", abi.MapGroupSlots)
		}
	}
	return " if it fits in " + bytes(o.Size)
}

// isMadeUp reports whether an ir.Object with this name is one that the source does not show.
func isMadeUp(name string) bool { return name == "" || name[0] == '#' || name == "... argument" }

// describe turns the name of an ir.Object into the subject of a sentence.
func describe(name string) string {
	switch {
	case name == "":
		return "a temporary"
	case name == "... argument":
		return "the slice of variadic arguments"
	case name == "func literal", name == "method value":
		return "the " + name
	case name == "the call's operands":
		return "the record of the call"
	case name[0] == '#':
		return "the loop's hidden " + name[1:] + " variable"
	}
	return name
}

// variable returns the object of the variable declared at pos, as seen from a
// function that may be a closure within its owner.
func (e *explainer) variable(from *ir.Symbol, pos token.Pos, name string) *allocation {
	for from != nil {
		if o := e.objects[objectKey{lower.Site{In: from, Pos: pos}, name}]; o != nil {
			return o
		}
		from = e.parents[from]
	}
	return nil
}
