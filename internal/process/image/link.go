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
	flat *Flat
	obj  *object.Object // of flat
	part *Part

	scanned []variable // the data that the collector scans
}

// A variable is a datum that the collector scans, with its memory.
type variable struct {
	*object.Datum
	memory unsafe.Pointer
}

// Link adds an object to the image, and runs none of its code. HostTypes may have the
// types of the host that it mentions, which are otherwise looked up by name.
// After an error the image takes no more objects.
func (img *Image) Link(flat *Flat, hostTypes map[object.TypeID]reflect.Type) error {
	if img.err != nil {
		return img.err
	}
	l := &linking{Image: img, tables: img.tables, flat: flat, obj: &flat.Object, part: new(Part)}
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
	l.symbols.Add(&l.flat.Unit)
	if err := l.types.Add(l.obj, &l.flat.types, hostTypes); err != nil {
		return err
	}
	if err := l.bindExisting(); err != nil {
		return err
	}
	binding := link.Binding{
		Symbols:    &l.symbols,
		Resolve:    l.resolve,
		Descriptor: l.types.Descriptor,
		Transient:  l.cfg.Instance != nil || l.cfg.Session,
	}
	if l.cfg.Instance != nil {
		binding.Tombstone = reflect.ValueOf(guard.Closed).Pointer()
	}
	placed, err := link.Link(l.cfg.Arch, &l.flat.Unit, binding)
	if err != nil {
		return err
	}
	l.initialiseConstants()
	l.initialiseVariables()
	l.publish(placed)
	return nil
}

// resolve gives addresses to all that has none once the code has been placed.
func (l *linking) resolve() {
	types := &l.types
	made := types.Resolve(&l.flat.types, l.symbols.Addr)
	l.loadedTypes = append(l.loadedTypes, made...)
	for _, s := range l.flat.externals {
		switch s.Kind {
		case object.Descriptor:
			l.symbols.Set(s.id, types.Descriptor(s.Type).Addr())
		case object.Itab:
			l.symbols.Set(s.id, uintptr(unsafe.Pointer(types.Itab(s.Interface, s.Type))))
		case object.LayoutDescriptor:
			l.symbols.Set(s.id, types.LayoutDescriptor(s.Layout).Addr())
		case object.EqualFuncval:
			l.symbols.Set(s.id, uintptr(types.EqualFuncval(s.Comparison)))
		}
	}
	l.allocateConstants()
	l.allocateVariables()
}

// allocateVariables finds the memory of the scanned data: in the data section if package
// link has placed it there, and otherwise on the heap.
func (l *linking) allocateVariables() {
	l.scanned = make([]variable, len(l.flat.variables))
	for i := range l.scanned {
		v := &l.scanned[i]
		v.Datum = &l.flat.variables[i]
		if inSection := l.symbols.Addr(v.Symbol); inSection != 0 {
			v.memory = goabi.Pointer(inSection)
			continue
		}
		v.memory = l.types.LayoutDescriptor(v.Layout).New()
		l.symbols.Set(v.Symbol, uintptr(v.memory))
		l.anchors.objects = append(l.anchors.objects, v.memory)
	}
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
func (l *linking) publish(placed link.Placement) {
	pointer := func(id object.SymbolID) unsafe.Pointer { return goabi.Pointer(l.symbols.Addr(id)) }

	live.Store(l.anchors, nil)
	l.anchors.parts[l.part] = struct{}{}
	l.latest = l.part
	l.keepAll = l.types.LendsCode()
	l.keepStatic = l.keepStatic || l.flat.hasStaticVariables
	l.part.placed = placed
	for _, word := range l.flat.revocable {
		l.part.revocable = append(l.part.revocable, (*atomic.Uintptr)(pointer(word)))
	}
	if placed.TextStart < placed.TextEnd {
		l.text = append(l.text, textRange{start: placed.TextStart, end: placed.TextEnd})
		if in := l.cfg.Instance; in != nil {
			in.AddCode(placed.TextStart, placed.TextEnd)
		}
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
