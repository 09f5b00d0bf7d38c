package explain

// This file notes where objects live: in registers, on the stack or on the heap. One
// object in the source may have several fates, since each function that inlines its
// owner gets a copy, and escape analysis decides anew for that.

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"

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

// An allocation is an Object, with what it takes to write its note.
type allocation struct {
	Object
	site   lower.Site
	buffer bool       // it is room for a small string, slice or map; a larger one goes to the heap anyway
	boxer  *ir.Symbol // the runtime's function that puts it on the heap, if it has one
	noted  bool       // some note has its fates already
}

// These are among the names that lowering gives to objects and closures.
const (
	nameVariadicSlice = "... argument"
	nameCallOperands  = "the call's operands"  // of a go or defer statement
	nameLoopBody      = "the body of the loop" // of a range over a function
)

// places lists where an object can live, from the cheapest.
var places = []diagram.Place{diagram.Registers, diagram.Stack, diagram.Heap}

// addFates records where f's objects live. An object that no value makes any
// longer has been split into registers, or was never needed.
func (e *explainer) addFates(f *ir.Func, r escape.Result) {
	makers := make(map[int][]*ir.Value) // by the index of the object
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
			obj = &allocation{
				Object: Object{Name: e.local(o.Name)},
				site:   key.Site,
				buffer: f.Objects[i].Placement == ir.Optional,
			}
			e.objects[key] = obj
			e.objectList = append(e.objectList, obj)
		}
		obj.Size = max(obj.Size, o.Type.Layout.Size)

		fate := Fate{Func: f.Sym.Name, Place: diagram.Registers}
		for _, v := range makers[i] {
			if v.Op == ir.OpBox {
				obj.boxer = v.Sym
			}
			if o.Placement != ir.InFrame {
				fate.Place = diagram.Heap
				fate.Why = e.why(f, r, v)
				break
			}
			fate.Place = diagram.Stack
		}
		obj.add(fate)
	}
}

// add records a fate. A caller that has several copies may have several; the
// object's own function, which is analysed first, has only the most costly.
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

// attachObject makes the fates of an object, if there is one, part of a note.
func (e *explainer) attachObject(n *Note, o *allocation) {
	if o == nil {
		return
	}
	o.noted = true
	n.Object = &o.Object
	n.Details = append(n.Details, e.formatSteps(o, "", o.Fates[0].Why)...)

	// Callers are mentioned only if the object fares differently there.
	for _, place := range places {
		if place == o.place() {
			continue
		}
		callers, why := e.callersWith(o, place)
		if callers == nil {
			continue
		}
		owner := e.local(o.site.In.Name)
		n.Details = append(n.Details, fmt.Sprintf("but where %s is inlined in %s, it %s", owner, joinNames(callers), placePhrase(place)))
		n.Details = append(n.Details, e.formatSteps(o, "  ", why)...)
	}
}

// callersWith returns the callers in which a copy of o has the given place, and the
// reasons in the first of them.
func (e *explainer) callersWith(o *allocation, place diagram.Place) (callers []string, why []Step) {
	for _, fate := range o.Fates[1:] {
		if fate.Place != place {
			continue
		}
		if callers == nil {
			why = fate.Why
		}
		callers = append(callers, e.local(fate.Func))
	}
	return callers, why
}

// formatSteps returns a line for each step. It names the file only if that is not o's.
func (e *explainer) formatSteps(o *allocation, indent string, steps []Step) (lines []string) {
	for _, s := range steps {
		where := fmt.Sprint("line ", s.Line)
		if s.File != e.fileOf(o.site.Pos).Name {
			where = fmt.Sprint(filepath.Base(s.File), ":", s.Line)
		}
		lines = append(lines, indent+where+": "+s.Text)
	}
	return lines
}

// noteObjects notes variables, literals and the like. What the compiler has
// generated is of interest only if it costs an allocation.
func (e *explainer) noteObjects() {
	for _, o := range e.objectList {
		if o.noted || isGenerated(o.Name) && !o.everOnHeap() {
			continue
		}
		name := describeObject(o.Name)
		kind := KindStack
		if o.place() == diagram.Heap {
			kind = KindHeap
		}
		text := fmt.Sprintf("%s (%s) %s", name, byteCount(o.Size), placePhrase(o.place()))
		if o.place() == diagram.Registers {
			text += ": it is in registers, or optimised away"
		} else if o.buffer {
			text = name + " " + placePhrase(o.place()) + e.bufferLimit(o)
		}
		n := e.note(o.site, kind, "%s", text)
		e.attachObject(n, o)
	}
}

// bufferLimit says how much the frame has room for, if that is where a buffer is.
func (e *explainer) bufferLimit(o *allocation) string {
	if o.place() != diagram.Stack {
		return ""
	}
	if x, ok := e.enclosing(o.site.Pos).Node().(ast.Expr); ok && e.isValue(x) {
		if _, isMap := e.pkg.Info.TypeOf(x).Underlying().(*types.Map); isMap {
			return fmt.Sprintf(" until it needs room for more than %d entries", abi.MapGroupSlots)
		}
	}
	return " if it fits in " + byteCount(o.Size)
}

// isGenerated reports whether an ir.Object with this name is one that the source does not show.
func isGenerated(name string) bool { return name == "" || name[0] == '#' || name == nameVariadicSlice }

// describeObject turns the name of an ir.Object into the subject of a sentence.
func describeObject(name string) string {
	switch {
	case name == "":
		return "a temporary"
	case name == nameVariadicSlice:
		return "the slice of variadic arguments"
	case name == "func literal", name == "method value":
		return "the " + name
	case name == nameCallOperands:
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
