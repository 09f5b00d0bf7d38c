package image

import (
	"sync"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/object/codec"
	"github.com/graftgo/graft/internal/object/wire"
	"github.com/graftgo/graft/internal/process/descriptor"
	"github.com/graftgo/graft/internal/process/link"
)

// A Flat is an object that has been laid out for linking. Like an object, it has no
// address in it and does not change. It is what the cache keeps of a whole program.
type Flat struct {
	// Object lacks its Symbols, Funcs and Data, which the other fields stand for.
	// That of a sole program also lacks the Types that its plan has drafted.
	Object object.Object

	Unit      link.Unit
	types     descriptor.Plan
	externals []external
	// variables has the data that the collector scans, and that the image has to know one
	// by one. Those that are in the unit's section have no content here.
	variables []object.Datum
	revocable []object.SymbolID
	constants []object.Datum // the ancillary data, if that goes on the heap
	// hasStaticVariables says that the host may come to point into its static data, as to a table of assembly's.
	hasStaticVariables bool
}

// An external is a symbol that the object does not define.
type external struct {
	object.Symbol
	id object.SymbolID
}

// A Flattener lays out the objects of one instance, in their order.
type Flattener struct {
	Arch          *object.Arch
	Sole, Session bool // as in the Config of the image

	// These are of the objects so far.
	symbols int
	layouts []object.Layout
	err     error // the later objects would refer to the one that failed
}

// Flatten lays out the next object. It does not touch the process.
func (fl *Flattener) Flatten(obj *object.Object) (*Flat, error) {
	if fl.err != nil {
		return nil, fl.err
	}
	parts := &link.Parts{Symbols: obj.Symbols, First: object.SymbolID(fl.symbols + 1), Funcs: obj.Funcs}
	fl.symbols += len(obj.Symbols)
	fl.layouts = append(fl.layouts, obj.Layouts...)

	flat := &Flat{Object: *obj}
	flat.Object.Symbols, flat.Object.Funcs, flat.Object.Data = nil, nil, nil
	for i, s := range obj.Symbols {
		if s.Kind != object.Defined {
			flat.externals = append(flat.externals, external{s, parts.First + object.SymbolID(i)})
		}
	}
	for i := range obj.Data {
		fl.assign(&obj.Data[i], flat, parts)
	}

	var planning sync.WaitGroup
	if fl.Sole && !fl.Session { // A later object may need any recipe.
		planning.Go(func() { flat.types, flat.Object.Types = descriptor.NewSolePlan(wantedTypes(obj), obj.Types) })
	} else {
		flat.types = descriptor.NewPlan(wantedTypes(obj))
	}
	unit, err := link.LayOut(fl.Arch, parts)
	planning.Wait()
	if err != nil {
		fl.err = err
		return nil, err
	}
	flat.Unit = *unit
	return flat, nil
}

// wantedTypes returns the types whose descriptors an object uses directly.
func wantedTypes(obj *object.Object) (wanted []object.TypeID) {
	for _, s := range obj.Symbols {
		switch s.Kind {
		case object.Descriptor:
			wanted = append(wanted, s.Type)
		case object.Itab:
			wanted = append(wanted, s.Type, s.Interface)
		}
	}
	for _, e := range obj.Exports {
		wanted = append(wanted, e.ValueType)
	}
	for i := range obj.Funcs {
		for _, c := range obj.Funcs[i].Captures {
			wanted = append(wanted, c.Type)
		}
	}
	return wanted
}

// assign decides where a datum will lie: in a segment of the unit, or else on the heap.
func (fl *Flattener) assign(datum *object.Datum, flat *Flat, parts *link.Parts) {
	d := link.Datum{Datum: datum, Layout: &fl.layouts[datum.Layout-1]}
	if d.Storage == object.Static {
		flat.hasStaticVariables = true
	}
	switch {
	case d.Storage == object.Ancillary && flat.Object.Guarded && link.CanFree:
		flat.constants = append(flat.constants, *datum)
	case d.Storage == object.Static || d.Storage == object.Ancillary:
		parts.Static = append(parts.Static, d)
	case d.Storage == object.Revocable:
		parts.Static = append(parts.Static, d)
		flat.revocable = append(flat.revocable, d.Symbol)
	case fl.Sole && (d.Storage == object.Section || d.Layout.Size > 0 && !abi.Race):
		// What has no size stays an allocation, and so lies at runtime.zerobase, as under gc.
		// The race detector would not see a section.
		parts.Section = append(parts.Section, d)
	case d.Storage == object.Section:
		parts.Section = append(parts.Section, d)
		flat.variables = append(flat.variables, object.Datum{Symbol: d.Symbol, Layout: datum.Layout})
	default:
		flat.variables = append(flat.variables, *datum)
	}
}

// TransferFlat transfers all of a Flat but the content of its unit's chunks.
func TransferFlat(s *wire.Stream, flat *Flat) {
	link.TransferUnit(s, &flat.Unit)
	descriptor.TransferPlan(s, &flat.types)
	codec.Object(s, &flat.Object)
	wire.List(s, &flat.externals, func(s *wire.Stream, e *external) {
		codec.Symbol(s, &e.Symbol)
		wire.Number(s, &e.id)
	})
	wire.List(s, &flat.variables, codec.Datum)
	wire.Array(s, &flat.revocable)
	wire.List(s, &flat.constants, codec.Datum)
	s.Flag(&flat.hasStaticVariables)
}
