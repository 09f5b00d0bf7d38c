package lower

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
)

// A variable is a local variable, of the source or of the compiler. Its home is the
// place where it is kept, and is the cheapest that will do:
//
//	memory         if it is reached by reference, or is too large to split
//	IR variables   if it is assigned after its declaration
//	its value      otherwise
//
// A closure that uses it has a home of its own for it; see closure.go.
type variable struct {
	obj      *types.Var // nil if the compiler made it up
	name     string
	typ      *concrete.Type
	assigned bool // after its declaration
	byRef    bool // reached through a pointer, by closures or otherwise

	movesAtReturn bool // see withSharedCopies

	owner *function // that declares it
	home  place     // in the owner

	// Of a slice; see firstarray.go.
	array    *firstArray
	appended bool
}

func (v *variable) inMemory() bool { return v.byRef || !v.typ.IsSplit() }

// setHome makes v a variable of f, in the place p.
func (v *variable) setHome(f *function, p place) {
	v.owner = f
	v.home = p
}

func anyByRef(vars []*variable) bool {
	return slices.ContainsFunc(vars, func(v *variable) bool { return v.byRef })
}

// variable returns the variable for obj, which has no home until it is declared.
func (s *scope) variable(obj *types.Var) *variable {
	if v := s.vars[obj]; v != nil {
		return v
	}
	v := &variable{obj: obj, name: obj.Name(), typ: s.typeFor(obj.Type())}
	if use := s.usage.Vars[obj]; use != nil {
		v.assigned = use.Assigned
		isShared := use.IsShared(v.typ.Size())
		v.movesAtReturn = isShared && use.IsSharedOnlyByReturns() && !s.debugged
		v.byRef = isShared && !v.movesAtReturn
	}
	v.byRef = v.byRef || s.debugged // the debugger has its address
	s.vars[obj] = v
	return v
}

// placeOfVar returns the place of a local or package-level variable.
func (f *function) placeOfVar(obj *types.Var) place {
	if v := f.vars[obj]; v != nil {
		return f.home(v)
	}
	return irgen.Memory(f.typeFor(obj.Type()), f.p.global(obj).address(&f.Builder))
}

// home returns the place of v, capturing v if it belongs to an enclosing function.
func (f *function) home(v *variable) place {
	if v.owner == f {
		return v.home
	}
	if p, ok := f.capturedHomes[v]; ok {
		return p
	}
	if f.capturedHomes == nil {
		f.capturedHomes = make(map[*variable]place)
	}
	p := f.capture(captured{variable: v, typ: v.typ, byRef: v.byRef})
	f.capturedHomes[v] = p
	return p
}

// declareZero makes a new instance of v, which holds the zero value, and returns its home.
func (f *function) declareZero(v *variable) place {
	if !v.inMemory() {
		f.declare(v, f.ZeroValue(v.typ))
		return v.home
	}
	if v.obj != nil {
		f.Source = v.obj.Pos()
	}
	addr := f.NewObject(v.typ, v.name, ir.Declared)
	v.setHome(f, irgen.Memory(v.typ, addr))
	f.probes.declare(v)
	return v.home
}

// declare makes a new instance of v, which holds x.
func (f *function) declare(v *variable, x value) {
	switch {
	case x.Addr != nil && x.Private && !v.byRef: // it can take over the memory of x
		v.setHome(f, irgen.Memory(v.typ, x.Addr))
	case v.inMemory():
		f.StoreValue(f.declareZero(v), x)
	case v.assigned:
		v.setHome(f, f.NewVars(v.typ))
		f.StoreValue(v.home, x)
	default:
		v.setHome(f, place{Type: v.typ, Parts: x.Parts})
	}
}

// withSharedCopies calls lower, which lowers s, with copies in place of the variables that s
// is the first to share. A search then allocates once, and not for each element:
//
//	for _, x := range list {        for _, x := range list {
//		if found(x) {                   if found(x) {
//			return &x                       x := x; return &x
//		}                               }
//	}                               }
func (f *function) withSharedCopies(s *ast.ReturnStmt, lower func(*ast.ReturnStmt)) {
	var originals []*variable
	for _, obj := range f.usage.SharedBy[s] {
		v := f.vars[obj]
		if !v.movesAtReturn {
			continue
		}
		shared := &variable{obj: obj, name: v.name, typ: v.typ, assigned: v.assigned, byRef: true}
		f.declare(shared, f.LoadValue(v.home))
		f.vars[obj] = shared
		originals = append(originals, v)
	}
	lower(s)
	for _, v := range originals {
		f.vars[v.obj] = v
	}
}

// bind declares obj with the value x, unless nothing can refer to it. Obj may be nil.
func (f *function) bind(obj types.Object, x value) {
	declared, ok := obj.(*types.Var)
	if !ok || declared.Name() == "" || declared.Name() == "_" {
		return
	}
	v := f.variable(declared)
	f.declare(v, f.Convert(x, v.typ))
}
