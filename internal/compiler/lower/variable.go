package lower

import (
	"go/types"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
)

// A variable is a local variable, of the source or of the compiler. Each function
// that uses it has its own place for it.
type variable struct {
	obj      *types.Var
	name     string
	t        *concrete.Type
	assigned bool // after its declaration
	shared   bool // reached through a pointer, by closures or otherwise

	owner *function
	home  place // in the owner

	// Of a slice; see firstarray.go.
	array    *firstArray
	appended bool
}

func (f *function) variable(obj *types.Var) *variable {
	v := f.vars[obj]
	if v == nil {
		v = &variable{obj: obj, name: obj.Name(), t: f.typeFor(obj.Type())}
		if use := f.usage.Vars[obj]; use != nil {
			v.assigned, v.shared = use.Assigned, use.IsShared(v.t.Size())
		}
		f.vars[obj] = v
	}
	return v
}

func (f *function) placeOfVar(obj *types.Var) place {
	if v := f.vars[obj]; v != nil {
		return f.home(v)
	}
	return memory(f.typeFor(obj.Type()), f.rootAddr(f.p.global(obj)))
}

// home returns the place of v, capturing v if it belongs to an enclosing function.
func (f *function) home(v *variable) place {
	if v.owner == f {
		return v.home
	}
	p, ok := f.homes[v]
	if !ok {
		if p = f.capture(captured{variable: v, t: v.t, byRef: v.shared}); f.homes == nil {
			f.homes = make(map[*variable]place)
		}
		f.homes[v] = p
	}
	return p
}

// settle makes v a variable of f, in the place p.
func (f *function) settle(v *variable, p place) { v.owner, v.home = f, p }

func (v *variable) isShared() bool { return v.shared }
func (v *variable) inMemory() bool { return v.shared || !v.t.IsSplit() }

// declareZero makes a new instance of v, which holds the zero value.
func (f *function) declareZero(v *variable) place {
	if v.inMemory() {
		if v.obj != nil {
			f.source = v.obj.Pos()
		}
		f.settle(v, memory(v.t, f.object(v.t, v.name, ir.Declared)))
	} else {
		f.declare(v, f.zero(v.t))
	}
	return v.home
}

// declare makes a new instance of v, which holds x.
func (f *function) declare(v *variable, x value) {
	switch {
	case x.private && !v.shared && x.addr != nil:
		f.settle(v, memory(v.t, x.addr))
	case v.inMemory():
		f.store(f.declareZero(v), x)
	case v.assigned:
		f.settle(v, f.newVars(v.t))
		f.store(v.home, x)
	default:
		f.settle(v, place{t: v.t, parts: x.parts})
	}
}

// bind declares obj, unless nothing can refer to it.
func (f *function) bind(obj types.Object, x value) {
	if obj, ok := obj.(*types.Var); ok && obj.Name() != "" && obj.Name() != "_" {
		v := f.variable(obj)
		f.declare(v, f.convert(x, v.t))
	}
}
