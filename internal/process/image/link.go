package image

import (
	"errors"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/descriptor"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/link"
)

// tables has the address of each symbol of an image's objects, and the descriptor of each type.
type tables struct {
	symbols link.Symbols
	types   descriptor.Table
}

// A linking is the state of one Link.
type linking struct {
	*Image
	*tables
	obj   *object.Object
	first object.SymbolID // the number of obj's first symbol

	scanned []variable // the data that the collector scans
}

// A variable is a datum that the collector scans, with its memory.
type variable struct {
	*object.Datum
	memory unsafe.Pointer
}

// Link adds obj to the image, and runs none of its code. HostTypes may have the
// types of the host that obj mentions, which are otherwise looked up by name.
// After an error the image takes no more objects.
func (img *Image) Link(obj *object.Object, hostTypes map[object.TypeID]reflect.Type) error {
	if img.err != nil {
		return img.err
	}
	l := &linking{Image: img, tables: img.tables, obj: obj}
	img.err = l.link(hostTypes)
	if !img.cfg.Session {
		img.tables = nil
	}
	return img.err
}

func (l *linking) link(hostTypes map[object.TypeID]reflect.Type) error {
	if l.obj.Guarded != (l.cfg.Instance != nil) {
		return errors.New("code with guards needs an instance, and code without them cannot use one")
	}
	l.first = l.symbols.Add(l.obj.Symbols)
	if err := l.types.Add(l.obj, hostTypes); err != nil {
		return err
	}
	if err := l.bindExisting(); err != nil {
		return err
	}
	unit := l.unit()
	if err := link.Link(l.cfg.Arch, unit); err != nil {
		return err
	}
	l.initialiseVariables()
	l.publish()
	return nil
}

// unit returns what package link is to place, and lists in l.scanned the data that the
// collector scans. What is in no list of the unit is allocated on the heap, by resolve.
func (l *linking) unit() *link.Unit {
	u := &link.Unit{Symbols: &l.symbols, Funcs: l.obj.Funcs, Resolve: l.resolve, Descriptor: l.types.Descriptor}
	for i := range l.obj.Data {
		d := link.Datum{Datum: &l.obj.Data[i]}
		d.Layout = l.types.Layout(d.Datum.Layout)
		switch {
		case d.Storage == object.Static || d.Storage == object.Revocable:
			u.Static = append(u.Static, d)
			continue
		case d.Storage == object.Section:
			u.Section = append(u.Section, d)
		case l.cfg.Sole && d.Layout.Size > 0:
			// What has no size stays an allocation, and so lies at runtime.zerobase, as under gc.
			u.Section = append(u.Section, d)
		}
		l.scanned = append(l.scanned, variable{Datum: d.Datum})
	}
	return u
}

// resolve gives addresses to all that has none once the code has been placed.
func (l *linking) resolve() {
	types := &l.types
	made := types.Resolve(l.wantedTypes(), l.symbols.Addr)
	l.loadedTypes = append(l.loadedTypes, made...)
	for i, s := range l.obj.Symbols {
		id := l.first + object.SymbolID(i)
		switch s.Kind {
		case object.Descriptor:
			l.symbols.Set(id, types.Descriptor(s.Type).Addr())
		case object.Itab:
			l.symbols.Set(id, uintptr(unsafe.Pointer(types.Itab(s.Interface, s.Type))))
		case object.LayoutDescriptor:
			l.symbols.Set(id, types.LayoutDescriptor(s.Layout).Addr())
		case object.EqualFuncval:
			l.symbols.Set(id, uintptr(types.EqualFuncval(s.Comparison)))
		}
	}
	l.allocateVariables()
}

// allocateVariables finds the memory of the scanned data: in the data section if package
// link has placed it there, and otherwise on the heap.
func (l *linking) allocateVariables() {
	for i := range l.scanned {
		v := &l.scanned[i]
		if inSection := l.symbols.Addr(v.Symbol); inSection != 0 {
			v.memory = goabi.Pointer(inSection)
			continue
		}
		v.memory = l.types.LayoutDescriptor(v.Layout).New()
		l.symbols.Set(v.Symbol, uintptr(v.memory))
		l.anchors.objects = append(l.anchors.objects, v.memory)
	}
}

// wantedTypes returns the types whose descriptors the object uses directly.
func (l *linking) wantedTypes() (wanted []object.TypeID) {
	for _, s := range l.obj.Symbols {
		switch s.Kind {
		case object.Descriptor:
			wanted = append(wanted, s.Type)
		case object.Itab:
			wanted = append(wanted, s.Type, s.Interface)
		}
	}
	for _, e := range l.obj.Exports {
		wanted = append(wanted, e.ValueType)
	}
	for i := range l.obj.Funcs {
		for _, c := range l.obj.Funcs[i].Captures {
			wanted = append(wanted, c.Type)
		}
	}
	return wanted
}

// initialiseVariables writes the content of the scanned data. A collection may be
// under way, so the pointers are stored as pointers, with barriers.
func (l *linking) initialiseVariables() {
	for _, v := range l.scanned {
		layout := l.types.Layout(v.Layout)
		copy(unsafe.Slice((*byte)(v.memory), len(v.Bytes)), v.Bytes)
		for _, r := range v.Refs {
			word := unsafe.Add(v.memory, r.Offset)
			addr := l.symbols.Addr(r.Symbol) + uintptr(r.Addend)
			if layout.IsPointer(r.Offset) {
				*(*unsafe.Pointer)(word) = goabi.Pointer(addr)
			} else {
				*(*uintptr)(word) = addr
			}
		}
		switch {
		case l.cfg.Instance != nil:
			l.cfg.Instance.AddVariable(v.memory, uintptr(layout.Size))
		case l.hasUnguardedHeapVariables():
			guard.AddUnguardedVariable(v.memory, uintptr(layout.Size))
		}
	}
}

// publish records in the image what its users need of the object.
func (l *linking) publish() {
	pointer := func(id object.SymbolID) unsafe.Pointer { return goabi.Pointer(l.symbols.Addr(id)) }

	live.Store(l.anchors, nil)
	for _, d := range l.obj.Data {
		if d.Storage == object.Revocable {
			l.anchors.revocable = append(l.anchors.revocable, (*atomic.Uintptr)(pointer(d.Symbol)))
		}
	}
	if funcs := l.obj.Funcs; len(funcs) > 0 {
		// The functions lie together, in the object's order.
		first, last := &funcs[0], &funcs[len(funcs)-1]
		l.text = append(l.text, textRange{
			start: l.symbols.Addr(first.Symbol),
			end:   l.symbols.Addr(last.Symbol) + uintptr(len(last.Text)),
		})
	}

	l.inits = make([]func(), len(l.obj.Inits))
	for i, funcval := range l.obj.Inits {
		l.inits[i] = goabi.MakeDirect(reflect.TypeFor[func()](), pointer(funcval)).Interface().(func())
	}
	l.exports = make(map[string]reflect.Value, len(l.obj.Exports))
	for _, e := range l.obj.Exports {
		l.exports[e.Name.Name] = goabi.MakeDirect(l.types.Descriptor(e.ValueType).Reflect(), pointer(e.Value))
	}
}
