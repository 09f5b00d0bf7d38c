package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/source/load"
)

// Code for a debugger keeps that informed by ordinary calls, so it needs no traps and no tables
// of locations:
//
//	func double(n int) int {     frame, leave := enter(instance, 7, nil)
//	                             defer leave()
//	                             declare(frame, 0, &n)
//		m := n * 2               statement(frame, 0); declare(frame, 1, &m); m = n * 2
//		return m                 statement(frame, 1); return m
//	}
//
// The numbers are indexes of a DebugFunc, and of its Vars and Stops. To the optimiser these are
// calls of unknown functions, which may keep any pointer and write to any memory. So each variable is
// on the heap, where another goroutine can read it, and is loaded anew after each stop.

// A DebugFunc describes a function that has been lowered for a debugger, or one instance of it.
type DebugFunc struct {
	Name    string
	Syntax  ast.Node // an *ast.FuncDecl, an *ast.FuncLit, or the *ast.RangeStmt whose body it is
	Package *types.Package
	Vars    []*types.Var // those that it captures, and its own
	Stops   []DebugStop

	env *concrete.Env
}

// A DebugStop is a place where a function can stop.
type DebugStop struct {
	Pos   token.Pos // where the user sees it
	Scope token.Pos // where the same names are visible
	End   token.Pos // of a statement, or of its header if it has a block; otherwise none
}

// Debugging is the state of lowering a program for a debugger.
type Debugging struct {
	// Funcs grows as functions are lowered.
	Funcs []*DebugFunc

	p        *Program
	packages map[*types.Info]*load.Package
	instance *dataRef // a variable that the debugger sets, to tell the program's instances apart
}

// NewDebugging has p lower the functions of the given packages for a debugger. It must come before Add.
//
// It is no method, as the linker keeps all of those in a host that calls any by reflection.
func NewDebugging(p *Program, packages []*load.Package) *Debugging {
	d := &Debugging{p: p, packages: make(map[*types.Info]*load.Package)}
	for _, pkg := range packages {
		d.packages[pkg.Info] = pkg
	}
	d.instance = p.policy.reference(p.newHeapData("debugger.instance", p.Types.Basic(reflect.UnsafePointer)))
	p.addProbes = d.addProbes
	return d
}

// Instance is like [Program.Export] for the unsafe.Pointer that each function hands to the debugger.
func (d *Debugging) Instance() (*ir.Symbol, *concrete.Type) {
	return d.instance.target, d.p.Types.Basic(reflect.UnsafePointer).Pointer()
}

// debugProbes are the probes of a function that a debugger sees.
type debugProbes struct {
	f       *function
	info    *DebugFunc
	frame   *ir.Value // the debugger's record of the call
	indexes map[*types.Var]int
	latest  ast.Stmt // that has been given to statement
}

// addProbes emits the entry of f, if that is in one of the packages.
func (d *Debugging) addProbes(f *function, node ast.Node) {
	pkg := d.packages[f.info]
	if pkg == nil {
		return
	}
	index := f.Int(int64(len(d.Funcs)))
	info := &DebugFunc{Name: f.F.Sym.Name, Syntax: node, Package: pkg.Types, env: f.env}
	d.Funcs = append(d.Funcs, info)
	p := &debugProbes{f: f, info: info, indexes: make(map[*types.Var]int)}
	f.probes = p
	f.debugged = true
	f.F.NoInline = true // a deferred call belongs to a frame

	// To the user, the body of a loop is part of the function around it.
	outer := f.Nil()
	if loop, ok := node.(*ast.RangeStmt); ok {
		frame := f.ValueOf(f.Basic(reflect.UnsafePointer), f.parent.probes.(*debugProbes).frame)
		outer = f.captureValue(frame).Ptr()
		p.latest = loop
	}
	instance := f.Load(ir.Ptr, ir.Full, d.instance.address(&f.Builder), 0)
	entered := p.call(object.DebugEnter, []ir.Type{ir.Ptr, ir.Ptr}, instance, index, outer)
	p.frame = entered[0]
	f.CallHelper(abi.DeferProc, nil, entered[1])

	for _, c := range f.captures {
		if c.variable != nil {
			p.declare(c.variable)
		}
	}
}

// call calls the debugger. Unlike CallSupport, it promises the optimiser nothing.
func (p *debugProbes) call(key object.SupportKey, results []ir.Type, args ...*ir.Value) []*ir.Value {
	return p.f.CallScalars(p.f.Unit.External(object.Support, string(key)), results, args...)
}

func (p *debugProbes) declare(v *variable) {
	if v.obj == nil || v.name == "" || v.name == "_" {
		return
	}
	index, known := p.indexes[v.obj]
	if !known {
		index = len(p.info.Vars)
		p.indexes[v.obj] = index
		p.info.Vars = append(p.info.Vars, v.obj)
	}
	// The last two arguments make up an interface.
	f := p.f
	p.call(object.DebugDeclare, nil, p.frame, f.Int(int64(index)), f.Descriptor(v.typ.Pointer()), f.Address(f.home(v)))
}

func (p *debugProbes) statement(s ast.Stmt) {
	switch s := s.(type) {
	case *ast.EmptyStmt, *ast.BlockStmt, *ast.LabeledStmt: // The stops are at what these hold.
		return
	case *ast.DeclStmt:
		if s.Decl.(*ast.GenDecl).Tok != token.VAR {
			return
		}
	}
	p.latest = s
	p.stop(DebugStop{Pos: s.Pos(), Scope: s.Pos(), End: headerEnd(s)})
}

// headerEnd returns the end of s without the blocks that it has.
func headerEnd(s ast.Stmt) token.Pos {
	switch s := s.(type) {
	case *ast.IfStmt:
		return s.Body.Lbrace
	case *ast.ForStmt:
		return s.Body.Lbrace
	case *ast.RangeStmt:
		return s.Body.Lbrace
	case *ast.SwitchStmt:
		return s.Body.Lbrace
	case *ast.TypeSwitchStmt:
		return s.Body.Lbrace
	case *ast.SelectStmt:
		return s.Body.Lbrace
	}
	return s.End()
}

// loopBody adds a stop at the loop's own line after each iteration. So even an empty loop can be paused.
func (p *debugProbes) loopBody(body []ast.Stmt, l *label) {
	again := DebugStop{Pos: p.latest.Pos()}
	switch loop := p.latest.(type) {
	case *ast.ForStmt:
		again.Scope = loop.Body.Lbrace
	case *ast.RangeStmt:
		again.Scope = loop.Body.Lbrace
	}
	f := p.f
	end := f.NewBlock()
	f.targets.next = end
	if l != nil {
		l.next = end
	}
	f.stmts(body)
	f.FallInto(end)
	p.stop(again)
}

func (p *debugProbes) closingBrace(body *ast.BlockStmt) {
	p.stop(DebugStop{Pos: body.Rbrace, Scope: body.Rbrace})
}

func (p *debugProbes) leave() { p.f.CallHelper(abi.DeferReturn, nil) }

func (p *debugProbes) stop(at DebugStop) {
	index := p.f.Int(int64(len(p.info.Stops)))
	p.info.Stops = append(p.info.Stops, at)
	p.f.at(at.Pos)
	p.call(object.DebugStatement, nil, p.frame, index)
}

// An Expression is one that a user has typed while a function was stopped.
type Expression struct {
	Syntax ast.Expr
	Info   *types.Info
	In     *DebugFunc
	Vars   []*types.Var // the local variables that it uses and does not declare
}

// Expression is like [Program.Export] for a new function that evaluates e. That is given the
// address of each of e.Vars, and returns a pointer to each of the values:
//
//	func(vars []unsafe.Pointer) []any
func (d *Debugging) Expression(e Expression) (*ir.Symbol, *concrete.Type) {
	p := d.p
	pointer := p.Types.Basic(reflect.UnsafePointer)
	results := p.Types.Any().Slice()
	typ := p.Types.Func([]*concrete.Type{pointer.Slice()}, []*concrete.Type{results}, false)

	sym := p.define(e.In.Name+".eval", func(sym *ir.Symbol) *ir.Func {
		s := p.newScope(e.Info, e.In.env)
		s.usage.PerIteration = true
		s.usage.Run(e.Syntax)
		f, params := s.newFunction(sym, typ, e.Syntax.Pos())
		for i, obj := range e.Vars {
			v := s.variable(obj)
			v.byRef = true
			addr := f.Load(ir.Ptr, ir.Full, params[0].Ptr(), int64(i)*abi.PtrSize)
			v.setHome(f, irgen.Memory(v.typ, addr))
		}

		var values []value
		if _, isTuple := e.Info.TypeOf(e.Syntax).(*types.Tuple); isTuple { // which may be empty
			values = f.tuple(e.Syntax)
		} else {
			values = []value{f.evaluate(e.Syntax)}
		}
		// A pointer keeps the static type, which an interface would lose on its way into another.
		pointers := make([]value, len(values))
		for i, x := range values {
			addr := f.NewTemp(x.Type)
			f.StoreValue(irgen.Memory(x.Type, addr), x)
			pointers[i] = f.Convert(f.ValueOf(x.Type.Pointer(), addr), results.Elem())
		}
		f.Return([]value{f.SliceOf(results, pointers, "")})
		return f.finish()
	})
	return p.Funcval(sym), typ
}
