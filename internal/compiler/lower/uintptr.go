package lower

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/intrinsic"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/source/load"
)

// While a pointer is an integer, the collector does not keep its object, and a stack that moves
// does not adjust it. Package unsafe lists the patterns in which that is allowed. In each of
// them there must be no call between the two conversions, even of a helper such as mapaccess,
// or else the object must be on the heap and be kept by other means.

// makesPointer reports whether the conversion e is from a uintptr to an unsafe.Pointer.
func (s *scope) makesPointer(e *ast.CallExpr) bool {
	return s.typeOf(e).Kind == reflect.UnsafePointer && s.typeOf(e.Args[0]).Kind == reflect.Uintptr
}

// convertsResultToPointer reports whether the conversion e has the form unsafe.Pointer(f()), as
// in pattern 5. The two must go first together, before any other call of the statement.
func (s *scope) convertsResultToPointer(e *ast.CallExpr) bool {
	call, ok := ast.Unparen(e.Args[0]).(*ast.CallExpr)
	return ok && s.makesPointer(e) && !s.isConversion(call) && !s.info.Types[call.Fun].IsBuiltin()
}

// evaluateTerms evaluates all that may take a call in the arithmetic of pattern 3:
//
//	unsafe.Pointer(uintptr(p) + offsets[name])
//
// What remains for expr is the conversions of pointers, and the arithmetic itself.
func (f *function) evaluateTerms(e ast.Expr) {
	e = ast.Unparen(e)
	if f.isConstant(e) || f.isRemembered(e) {
		return
	}
	switch e := e.(type) {
	case *ast.BinaryExpr:
		f.evaluateTerms(e.X)
		f.evaluateTerms(e.Y)
		return
	case *ast.UnaryExpr:
		f.evaluateTerms(e.X)
		return
	case *ast.CallExpr: // the first pass has left only conversions
		if f.typeOf(e.Args[0]).IsInteger() {
			f.evaluateTerms(e.Args[0])
		} else {
			f.evaluateNow(e.Args[0])
		}
		return
	case *ast.SelectorExpr:
		throughPointer := f.info.Selections[e] != nil && f.typeOf(e.X).Kind == reflect.Pointer
		if throughPointer && irgen.IsHeader(f.typeOf(e.X).Elem()) {
			f.evaluateNow(e.X) // reading the field Data is a conversion too
			return
		}
	}
	f.evaluateNow(e)
}

// hoistSystemCallPointers evaluates each p in a call of the form syscall.Syscall(uintptr(p), ...),
// as in pattern 4, and returns them. gc does so before all the other operands (escape.rewriteArgument).
func (f *function) hoistSystemCallPointers(e *ast.CallExpr) (kept []*ir.Value) {
	name, _ := f.funcName(e.Fun)
	if name == nil || !f.p.isSystemCall(f.info.Uses[name].(*types.Func).Origin()) {
		return nil
	}
	for _, arg := range f.withSliceElements(e.Args) {
		conversion, ok := ast.Unparen(arg).(*ast.CallExpr)
		if !ok || !f.isConversion(conversion) || f.typeOf(conversion).Kind != reflect.Uintptr {
			continue
		}
		if operand := conversion.Args[0]; f.typeOf(operand).Kind == reflect.UnsafePointer {
			p := f.evaluate(operand)
			f.remember(operand, p)
			kept = append(kept, p.Ptr())
		}
	}
	return kept
}

// withSliceElements returns args with each slice literal replaced by its elements.
func (s *scope) withSliceElements(args []ast.Expr) (list []ast.Expr) {
	for _, arg := range args {
		lit, ok := ast.Unparen(arg).(*ast.CompositeLit)
		if !ok || s.typeOf(lit).Kind != reflect.Slice {
			list = append(list, arg)
			continue
		}
		elements, _ := s.elements(lit, s.typeOf(lit))
		for _, el := range elements {
			list = append(list, el.expr)
		}
	}
	return list
}

// isSystemCall reports whether gc takes the uintptr arguments of fn for pointers: it has no body,
// or is marked //go:uintptrescapes, or is one of those that package syscall marks likewise.
func (p *Program) isSystemCall(fn *types.Func) bool {
	if pkg := p.packages[fn.Pkg()]; pkg != nil {
		return pkg.Funcs[fn].Bodyless || pkg.Funcs[fn].Pragmas&load.UintptrEscapes != 0
	}
	return fn.Pkg() != nil && intrinsic.IsSystemCall(fn.Pkg().Path(), fn.Name())
}

// disguisedPointers finds the pointers that are passed as integers to a function whose source is not at
// hand. It may be a system call under another name, so they must neither move nor die during the call.
func (f *function) disguisedPointers(c callee, args []value) (kept []*ir.Value) {
	if c.obj != nil && f.p.declaration(c.obj) != nil && !f.p.isSystemCall(c.obj) {
		return nil
	}
	for _, a := range args {
		if isDisguised(a) {
			kept = append(kept, a.Scalar().Args[0])
		}
	}
	return kept
}

// holdsStackStill reports whether a linker's name stands for a function of the host that cannot move the stack.
func (p *Program) holdsStackStill(name string) bool {
	return p.Intrinsics && intrinsic.HoldsStackStill(name) && len(p.declarations(name)) == 0
}

// pinPointers keeps the pointers that a call of c is about to get as integers from moving. If c cannot
// move the stack, it converts them again, with nothing left to run before the call. They can then be in the frame.
func (f *function) pinPointers(c callee, args []value, kept []*ir.Value) {
	var converted []*ir.Value
	if c.holdsStackStill || f.p.assembly.texts[c.sym].holdsStackStill {
		for i, a := range args {
			if isDisguised(a) {
				pointer := a.Scalar().Args[0]
				args[i] = f.ValueOf(a.Type, f.Emit(ir.OpCast, ir.I64, pointer))
				converted = append(converted, pointer)
			}
		}
	}
	for _, pointer := range kept {
		escape := f.Emit(ir.OpEscape, ir.Void, pointer)
		if slices.Contains(converted, pointer) {
			escape.Flags |= ir.Hidden // The system may keep it, and count on its being where gc has it.
		}
	}
}

// isDisguised reports whether x is a pointer that has been converted to a uintptr.
func isDisguised(x value) bool { return x.Type.Kind == reflect.Uintptr && x.Scalar().Op == ir.OpCast }
