package inspect

import (
	"fmt"
	"reflect"
	"runtime"
	"strconv"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/tools/diagram"
)

// A TableView shows the runtime's hash table of itabs. Assertions and reflection
// look there for a pair of an interface and a type, and add it if it is absent.
// The table doubles when it is three quarters full, and never loses an entry.
type TableView struct {
	Size, Count int
	Failures    int     // how many entries record that a type does not implement an interface
	Search      *Search `json:",omitempty"`
}

// A Search is the way that the runtime takes through the table for one pair.
type Search struct {
	Interface, Type         string
	InterfaceHash, TypeHash uint32
	Probes                  []Probe
	Slot                    int // of the pair, or -1 if it is absent
}

// A Probe is a slot that a search looks at.
type Probe struct {
	Slot int
	Itab *Itab // nil if the slot is free
}

// Itabs shows the size of the table and how full it is. It works on amd64 and
// arm64, and may panic elsewhere.
func Itabs() *TableView {
	v, _ := readTable()
	return v
}

// Slot is like [Itabs], and also searches for the itab of t for iface, without
// making one. It panics if t is nil or iface is not an interface type.
func Slot(t, iface reflect.Type) *TableView {
	requirePair("Slot", t, iface)
	v, table := readTable()
	inter, typ := goabi.TypeOf(iface), goabi.TypeOf(t)
	s := &Search{
		Interface:     iface.String(),
		Type:          t.String(),
		InterfaceHash: inter.Hash(),
		TypeHash:      typ.Hash(),
	}
	for _, slot := range table.Probe(inter, typ) {
		p := Probe{Slot: slot}
		// The last probe decides: it has the pair's itab, or is free.
		s.Slot = -1
		if table[slot] != nil {
			s.Slot = slot
			p.Itab = readItab(table[slot])
		}
		s.Probes = append(s.Probes, p)
	}
	v.Search = s
	return v
}

// readTable returns a copy of the runtime's table, and a view with its counts.
func readTable() (*TableView, goabi.ItabTable) {
	requireRuntime()
	table := goabi.Itabs()
	if table == nil {
		panic("inspect: cannot read the itab table on " + runtime.GOARCH)
	}
	v := &TableView{Size: len(table)}
	for _, tab := range table {
		if tab == nil {
			continue
		}
		v.Count++
		if tab.Entries() == nil {
			v.Failures++
		}
	}
	return v, table
}

func (v *TableView) String() string { return v.draw().String() }

func (v *TableView) draw() *diagram.Diagram {
	d := new(diagram.Diagram)
	table := d.Box("the runtime's itab table", diagram.Anywhere)
	table.Row("size", strconv.Itoa(v.Size))
	table.Row("count", fmt.Sprintf("%d, with %s", v.Count, count(v.Failures, "failed pair")))
	s := v.Search
	if s == nil {
		return d
	}
	d.Notef("The search starts at (%s xor %s) mod %d, from the hashes of the interface and the type.", hash(s.InterfaceHash), hash(s.TypeHash), v.Size)
	for _, p := range s.Probes {
		slot := fmt.Sprintf("[%d]", p.Slot)
		switch {
		case p.Itab == nil:
			table.Row(slot, "free")
			d.Notef("There is no itab for %s and %s.", s.Interface, s.Type)
		case p.Slot != s.Slot:
			table.Row(slot, "taken by "+p.Itab.Interface+", "+p.Itab.Type)
		default:
			tab := d.Box("itab", diagram.Anywhere)
			table.Arrow(tab, slot, p.Itab.Addr.String())
			p.Itab.fill(tab, nil)
			if len(p.Itab.Methods) == 0 {
				d.Notef("This itab records a failure: %s does not implement %s.", s.Type, s.Interface)
			}
		}
	}
	return d
}
