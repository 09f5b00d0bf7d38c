// Package descriptor turns the type recipes of an object into the runtime's
// descriptors, and makes the itabs and equality functions that go with them.
//
// A type's identity is the address of its descriptor, so a type that exists must
// be found, not made. Where to look depends on who declares it:
//
//	the host             in the host's binary
//	loaded code          nowhere: each instance has its own
//	nobody (a literal)   in package reflect, if all its parts exist; reflect finds the host's
//	the rest             among what Graft has made before, and then among the host's types
//
// What is left is made all at once, since types refer to each other in cycles. The
// command's own program has most of its descriptors written in advance; see [Plan].
package descriptor

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/goabi"
)

// A Table has the types of one instance, by their numbers in its objects. The zero
// Table is empty. It is not safe for concurrent use, but tables are independent.
type Table struct {
	types       []*entry
	layouts     []layout
	comparisons []comparison
	lendsCode   bool
}

// An entry is a type's recipe, which is how an object describes it, and its descriptor once that is known.
type entry struct {
	*object.Type // nil if a Plan has made it needless
	id           object.TypeID
	desc         *goabi.Type
	missing      bool // the process had none, so it is made
}

// A layout is a size and a pointer mask, and its descriptor once that has been needed.
type layout struct {
	*object.Layout
	desc *goabi.Type
}

func (tab *Table) entry(id object.TypeID) *entry { return tab.types[id-1] }

// Add appends the tables of obj, and finds the host's types among them. Known has
// those that the caller has at hand, and any others are looked up by name. After
// an error the table is of no more use.
func (tab *Table) Add(obj *object.Object, plan *Plan, known map[object.TypeID]reflect.Type) error {
	tab.layouts = slices.Grow(tab.layouts, len(obj.Layouts))
	tab.comparisons = slices.Grow(tab.comparisons, len(obj.Comparisons))
	for i := range obj.Layouts {
		tab.layouts = append(tab.layouts, layout{Layout: &obj.Layouts[i]})
	}
	for i := range obj.Comparisons {
		tab.comparisons = append(tab.comparisons, comparison{Comparison: &obj.Comparisons[i]})
	}
	entries := plan.entries(obj.Types)
	tab.types = slices.Grow(tab.types, len(entries))
	for i := range entries {
		t := &entries[i]
		tab.types = append(tab.types, t)
		t.id = object.TypeID(len(tab.types))
		if t.Type == nil || t.Origin != object.Host {
			continue
		}
		if host := known[t.id]; host != nil {
			t.desc = goabi.TypeOf(host)
			continue
		}
		t.desc = findDeclared(t.Type)
		if t.desc == nil {
			return fmt.Errorf("the host has no type %s, or not the one that the code was compiled for", t.Text)
		}
	}
	return tab.checkHashes(entries)
}

// checkHashes checks what type switches assume about pointers to the host's types.
// Their hashes depend on whether the host's binary has them.
func (tab *Table) checkHashes(entries []entry) error {
	for _, t := range entries {
		isHostPointer := t.Type != nil && t.Kind == reflect.Pointer && t.Origin == object.Literal && !t.Loaded
		if !isHostPointer || t.Hash == 0 {
			continue
		}
		pointer := reflect.PointerTo(tab.entry(t.Elem).desc.Reflect())
		if goabi.TypeOf(pointer).Hash() != t.Hash {
			return fmt.Errorf("the host's type %s is not the one that the code was compiled for", t.Text)
		}
	}
	return nil
}

// Receiver returns a type that the host declares, or a pointer to one.
func (tab *Table) Receiver(id object.TypeID) reflect.Type {
	t := tab.entry(id)
	if t.Origin == object.Host {
		return t.desc.Reflect()
	}
	return reflect.PointerTo(tab.entry(t.Elem).desc.Reflect())
}

// Resolve gives descriptors to the types that a plan wants, and to all that those mention.
// Addrs must have the address of every method, by symbol. It returns the
// descriptors that it has made for loaded types, other than those of a draft.
func (tab *Table) Resolve(plan *Plan, addrs func(object.SymbolID) uintptr) (loaded []*goabi.Type) {
	shared.Lock()
	defer shared.Unlock()
	b := builder{Table: tab, addr: addrs, shapes: make(map[reflect.Type]reflect.Type)}
	for _, id := range plan.wanted {
		b.lookup(tab.entry(id))
	}
	loaded = b.makeMissing()
	b.placeDraft(plan)
	return loaded
}

// LendsCode reports whether the instance has the code of methods that serve the whole process. The
// first program to use a type such as atomic.Pointer[int] makes the descriptor that all others share.
func (tab *Table) LendsCode() bool { return tab.lendsCode }

// Descriptor returns the descriptor of a type that has been resolved.
func (tab *Table) Descriptor(id object.TypeID) *goabi.Type { return tab.entry(id).desc }

// Itab returns the itab for a type in an interface that it implements. Both have been resolved.
func (tab *Table) Itab(iface, typ object.TypeID) *goabi.Itab {
	return goabi.StaticItab(tab.Descriptor(iface), tab.Descriptor(typ))
}

// Layout returns a layout of the instance.
func (tab *Table) Layout(id object.LayoutID) *object.Layout { return tab.layouts[id-1].Layout }

// LayoutDescriptor returns a descriptor that has only a size and pointers.
func (tab *Table) LayoutDescriptor(id object.LayoutID) *goabi.Type {
	shared.Lock()
	defer shared.Unlock()
	return tab.layoutDescriptor(id)
}

// ForLayout is LayoutDescriptor for a layout that is in no table.
func ForLayout(l *object.Layout) *goabi.Type {
	one := Table{layouts: []layout{{Layout: l}}}
	return one.LayoutDescriptor(1)
}

// EqualFuncval returns the funcval of a goabi.EqualFunc, which is never freed.
func (tab *Table) EqualFuncval(id object.ComparisonID) unsafe.Pointer {
	shared.Lock()
	defer shared.Unlock()
	return goabi.Funcval(reflect.ValueOf(tab.equality(id).fn))
}
