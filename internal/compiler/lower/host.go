package lower

import (
	"go/types"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/goabi/goroutine"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/source/hostpkg"
)

// A hostFunc is a function or method that is compiled into the host.
type hostFunc struct {
	code      *ir.Symbol // nil if it is a closure
	funcval   *root      // nil for a method, unless that is redirected
	intrinsic intrinsic
}

type hostKey struct {
	obj    *types.Func
	recv   *concrete.Type
	shared bool
}

var sharedFuncvals sync.Map // by name

// keepForever returns a funcval for fn, a stand-in that shared code calls.
func keepForever(name string, fn reflect.Value) unsafe.Pointer {
	kept, _ := sharedFuncvals.LoadOrStore(name, goabi.Funcval(fn))
	return kept.(unsafe.Pointer)
}

func (p *Program) hostValue(name string, fn reflect.Value) *hostFunc {
	funcval := goabi.Funcval(fn)
	h := &hostFunc{funcval: p.hostRoot(name+"·f", funcval)}
	if entry, static := goabi.StaticCode(funcval); static {
		h.code = &ir.Symbol{Name: name, Addr: entry}
	}
	return h
}

// hostFunction returns a function of the host, or a method with the given
// receiver, or else what the instance has in its place. Typ includes the
// receiver. Shared code outlives the instance, so it gets what serves them all.
func (p *Program) hostFunction(obj *types.Func, recv, typ *concrete.Type, shared bool) *hostFunc {
	shared = shared && recv != nil && p.guards != nil // only wrappers of methods go into descriptors
	key := hostKey{obj, recv, shared}
	if h := p.hosted[key]; h != nil {
		return h
	}
	name := obj.FullName()
	if shared {
		if fn, ok := guard.Shared.Func(name); ok {
			p.hosted[key] = &hostFunc{funcval: &root{target: &ir.Symbol{Name: name, Addr: uintptr(keepForever(name, fn))}}}
			return p.hosted[key]
		}
	} else if p.guards != nil {
		if fn, ok := p.guards.Func(name); ok {
			p.hosted[key] = p.hostValue(name, fn)
			return p.hosted[key]
		}
	}
	var h *hostFunc
	if recv != nil {
		h = &hostFunc{code: &ir.Symbol{Name: name, Addr: hostMethod(recv, obj)}}
	} else if fn, ok := p.host.Func(obj); ok {
		h = p.hostValue(name, fn)
	} else {
		panic("the host has no " + name)
	}
	if h.code != nil {
		// The name in the binary tells the standard library from a package that only has its path.
		h.intrinsic = findIntrinsic(runtime.FuncForPC(h.code.Addr).Name())
		if leaks, ok := p.host.Leaks(obj); ok {
			h.code.Leaks = pieceLeaks(leaks, typ)
		}
		// Without a pointer to go by, a function of the standard library cannot find loaded code.
		if h.code.Leaks != nil && !slices.ContainsFunc(typ.Params(), (*concrete.Type).HasPointers) && strings.HasPrefix(obj.Pkg().Path(), "math") {
			h.code.Flags |= ir.Leaf
		}
	}
	p.hosted[key] = h
	return h
}

func hostMethod(recv *concrete.Type, obj *types.Func) uintptr {
	t := recv.Host()
	if t == nil {
		t = reflect.PointerTo(recv.Elem().Host())
	}
	for _, m := range goabi.Methods(t) {
		if m.Name == obj.Name() && (m.PkgPath == "" || m.PkgPath == obj.Pkg().Path()) {
			return m.Tfn
		}
	}
	panic("the host has no " + obj.FullName())
}

// pieceLeaks turns what is known about each parameter into facts about its pieces.
func pieceLeaks(params []hostpkg.Leak, typ *concrete.Type) []ir.Leak {
	derefs := func(level int) ir.Derefs {
		if level == hostpkg.Never {
			return ir.Never
		}
		return ir.Itself + ir.Derefs(level)
	}
	leaks := []ir.Leak{}
	for i, param := range params {
		leak, first := ir.Leak{Heap: derefs(param.Heap)}, 0
		for j, result := range typ.Results() {
			n := result.NumPieces()
			if j < len(param.Results) {
				leak.AddResults(derefs(param.Results[j]), first, n)
			}
			first += n
		}
		leaks = append(leaks, slices.Repeat([]ir.Leak{leak}, typ.Params()[i].NumPieces())...)
	}
	return leaks
}

func (p *Program) hostVar(name string, obj *types.Var) unsafe.Pointer {
	if p.guards != nil {
		if addr, ok := p.guards.Var(name); ok {
			return addr
		}
	}
	addr, ok := p.host.Var(obj)
	if !ok {
		panic("the host has no " + name)
	}
	return addr
}

// Support returns the symbol of fn, a package-level function of Graft's own
// that compiled code calls like one of the runtime's: it keeps none of its arguments.
func (p *Program) Support(name string, fn any) *ir.Symbol {
	sym := p.common(name, reflect.ValueOf(fn).Pointer())
	if sym.Leaks == nil {
		sym.Flags, sym.Leaks = ir.Runtime|ir.Leaf, []ir.Leak{}
	}
	return sym
}

// callHook calls a function value of the instance's, which takes args and returns nothing.
func (f *function) callHook(name string, fn any, args ...value) {
	if f.p.hooks[name] == nil {
		f.p.hooks[name] = f.p.hostValue(name, reflect.ValueOf(fn))
	}
	params := make([]*concrete.Type, len(args))
	for i, a := range args {
		params[i] = a.t
	}
	f.invoke(f.hostCallee(f.p.hooks[name], f.p.Types.Func(params, nil, false)), args)
}

// Runtime returns the symbols of the runtime's helpers, which all programs share. A helper
// keeps nothing that it is given, except as noted here. Where it copies a value to the heap,
// the code that calls it says so with an Escape.
var Runtime = sync.OnceValue(func() *emit.Runtime {
	r := &emit.Runtime{WriteBarrier: &ir.Symbol{Name: "runtime.writeBarrier", Addr: goabi.WriteBarrierFlag()}}
	r.ThreadLocal = &ir.Symbol{Name: "runtime.tlsg", Addr: goroutine.ThreadLocalOffset()}
	for h := range goabi.NumHelpers {
		r.Helpers[h] = &ir.Symbol{Name: h.String(), Addr: h.Addr(), Flags: ir.Runtime | ir.Leaf, Leaks: []ir.Leak{}}
	}
	mark := func(flags ir.SymbolFlags, helpers ...goabi.Helper) {
		for _, h := range helpers {
			r.Helpers[h].Flags |= flags
		}
	}
	mark(ir.NoWrite|ir.Fresh, goabi.Mallocgc, goabi.MakeSlice, goabi.GrowSlice, goabi.MakeMap, goabi.MakeMapSmall, goabi.MakeChan,
		goabi.ConvT16, goabi.ConvT32, goabi.ConvT64, goabi.ConvTString, goabi.ConvTSlice)
	mark(ir.NoWrite, goabi.Rand, goabi.Memequal, goabi.CmpString, goabi.EfaceEq, goabi.IfaceEq, goabi.DecodeRune, goabi.Complex128Div,
		goabi.MapAccess, goabi.MapAccess32, goabi.MapAccess64, goabi.MapAccessStr)
	r.Helpers[goabi.DeferReturn].Flags &^= ir.Leaf

	returned, copied := ir.Leak{Result: ir.Itself, Results: 1}, ir.Leak{Heap: ir.Contents}
	for h, leaks := range map[goabi.Helper][]ir.Leak{
		// A result may be the buffer. That of a concatenation may also be the only operand that
		// is not empty, but if that is on the stack and there is no buffer, the runtime copies it.
		goabi.ConcatString2: {returned}, goabi.ConcatString3: {returned}, goabi.ConcatStrings: {returned},
		goabi.IntString: {returned}, goabi.BytesToString: {returned}, goabi.RunesToString: {returned},
		goabi.StringToBytes: {returned}, goabi.StringToRunes: {returned},
		goabi.TypedSliceCopy: {3: copied},
	} {
		r.Helpers[h].Leaks = leaks
	}
	return r
})
