package compile

import (
	"reflect"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/link"
)

// An Image is a program in memory. Its methods must not be called concurrently
// with Release. Until then its variables stay alive, even if the Image does not.
type Image struct {
	inits    []func()
	exports  map[string]reflect.Value
	text     [][2]uintptr
	cleanups []func()

	*anchors
}

// anchors holds what code refers to, by addresses that the collector cannot see.
type anchors struct {
	objects []unsafe.Pointer
	words   []*atomic.Uintptr // that Release clears; see lower.Root
}

// live has the anchors of all images that have not been released.
var live sync.Map // of *anchors

type export struct {
	sym *ir.Symbol
	typ *concrete.Type
}

// Init runs the program's initialisers.
func (img *Image) Init() {
	for _, init := range img.inits {
		init()
	}
}

// Inits returns the functions that Init calls, in order.
func (img *Image) Inits() []func() { return img.inits }

// Lookup returns an exported function of the root package, or main, or a pointer
// to an exported variable.
func (img *Image) Lookup(name string) (reflect.Value, bool) {
	v, ok := img.exports[name]
	return v, ok
}

// OnRelease arranges for Release to call fn.
func (img *Image) OnRelease(fn func()) { img.cleanups = append(img.cleanups, fn) }

// Contains reports whether pc is in the image's code.
func (img *Image) Contains(pc uintptr) bool {
	for _, span := range img.text {
		if span[0] <= pc && pc < span[1] {
			return true
		}
	}
	return false
}

// Release makes guarded code panic with rt.ErrClosed from now on, and lets go of
// its variables. Code without guards cannot be stopped, so it keeps them.
func (img *Image) Release() {
	if img.anchors == nil || len(img.words) == 0 {
		return
	}
	for _, word := range img.words {
		word.Store(0)
	}
	for _, fn := range img.cleanups {
		fn()
	}
	live.Delete(img.anchors)
	img.anchors, img.exports, img.cleanups = new(anchors), nil, nil
}

func (c *compiler) link(funcs []*link.Func, inits []*ir.Symbol, exports map[string]export) error {
	out, img := c.lowered.TakeOutput(), c.image
	funcs = append(funcs, out.Assembly...)
	var variables []*ir.Symbol
	for _, d := range out.Heap {
		if c.isStatic(d) {
			variables = append(variables, d.Sym)
		}
	}
	heap := make(map[*ir.Symbol]unsafe.Pointer, len(out.Heap))
	err := link.Link(&c.isa.Arch, &link.Unit{Funcs: funcs, Data: out.Data, Variables: variables, Resolve: func() {
		for fn := range c.broken {
			if fn.Addr == 0 {
				fn.Addr = reflect.ValueOf(notCompiled).Pointer()
			}
		}
		made := c.lowered.Types.Resolve()
		img.OnRelease(func() { goabi.Forget(made) })
		for _, d := range out.Heap {
			if c.isStatic(d) {
				heap[d.Sym] = goabi.Pointer(d.Sym.Addr)
				continue
			}
			heap[d.Sym] = (*goabi.Type)(goabi.Pointer(d.Type.Addr)).New()
			d.Sym.Addr = uintptr(heap[d.Sym])
		}
	}})
	if err != nil {
		return err
	}
	for _, d := range out.Heap {
		fill(heap[d.Sym], d.Sym.Data)
	}
	c.anchor(out.Roots, heap)
	if c.Instance != nil {
		for _, d := range out.Heap {
			img.objects = append(img.objects, heap[d.Sym]) // like static data, whatever points to it
			c.Instance.AddVariable(heap[d.Sym], uintptr(d.Sym.Data.Layout.Size))
		}
	}

	if n := len(funcs); n > 0 {
		img.text = append(img.text, [2]uintptr{funcs[0].Sym.Addr, funcs[n-1].Sym.Addr + uintptr(len(funcs[n-1].Text))})
	}
	img.inits, img.exports = nil, make(map[string]reflect.Value, len(exports))
	for _, sym := range inits {
		img.inits = append(img.inits, goabi.MakeDirect(reflect.TypeFor[func()](), goabi.Pointer(sym.Addr)).Interface().(func()))
	}
	for name, e := range exports {
		img.exports[name] = goabi.MakeDirect(e.typ.Reflect(), goabi.Pointer(e.sym.Addr))
	}
	if c.Observer.Linked != nil {
		c.Observer.Linked(img)
	}
	return nil
}

// isStatic reports whether d goes into a data section after all. What has no size
// stays an allocation, and so lies at runtime.zerobase, as it does under gc.
func (c *compiler) isStatic(d lower.HeapData) bool {
	return d.NearCode || c.Sole && d.Sym.Data.Layout.Size > 0
}

// fill writes the initial content of an object, its pointers with barriers.
func fill(object unsafe.Pointer, d *ir.Data) {
	copy(unsafe.Slice((*byte)(object), len(d.Bytes)), d.Bytes)
	for _, r := range d.Refs {
		if word, addr := unsafe.Add(object, r.Offset), r.Sym.Addr+uintptr(r.Addend); d.Layout.IsPointer(r.Offset) {
			*(*unsafe.Pointer)(word) = goabi.Pointer(addr)
		} else {
			*(*uintptr)(word) = addr
		}
	}
	d.Bytes, d.Refs = nil, nil
}

// anchor keeps the roots alive, and opens the image for guarded code.
func (c *compiler) anchor(roots []lower.Root, heap map[*ir.Symbol]unsafe.Pointer) {
	img := c.image
	if img.anchors == nil {
		img.anchors = new(anchors)
		live.Store(img.anchors, nil)
	}
	set := func(sym *ir.Symbol, value uintptr) {
		word := (*atomic.Uintptr)(goabi.Pointer(sym.Addr))
		if word.Swap(value) == 0 {
			img.words = append(img.words, word)
		}
	}
	for _, r := range roots {
		if r.Object == nil {
			r.Object = heap[r.Target]
		}
		if img.objects = append(img.objects, r.Object); r.Slot != nil {
			set(r.Slot, r.Target.Addr)
		}
	}
	if g := c.passes.Guards; g != nil {
		set(g.Limit, uintptr(g.MaxDepth))
	}
}
