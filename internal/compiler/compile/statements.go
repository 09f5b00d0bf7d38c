package compile

// A session keeps the syntax, the IR and the symbols of each program, since a later one may
// call its functions. That is some 24 KB even for "x + 7". This file compiles the programs
// that declare no functions, and then forgets them.

import (
	"context"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/source/load"
)

// AddStatements is Add for a program of which later ones can name nothing but the variables.
//
// Disposable reports that the object's code is dead once its exports have returned. That is not so
// if it makes a func value of its own code. Nor is it if it has any code but the program's own: it
// may be the first to call an earlier function, or to use an instance of a generic one.
func (s *Session) AddStatements(ctx context.Context, prog *load.Program) (result Result, disposable bool, err error) {
	c := s.c
	own := make(map[*ir.Symbol]bool) // the program's functions, with their closures

	observe := c.lowered.Observer.Closure
	defer func() { c.lowered.Observer.Closure = observe }()
	c.lowered.Observer.Closure = func(closure lower.Closure) {
		// All the values of one method share their code.
		if own[c.lowering] && closure.What != lower.MethodValue {
			own[closure.Func] = true
		}
		if observe != nil {
			observe(closure)
		}
	}
	choose := func(inits []*ir.Symbol) roots {
		for _, funcval := range inits {
			own[funcval.Data.Refs[0].Sym] = true // The first word of a funcval is its code.
		}
		for _, pkg := range prog.Packages {
			for _, fn := range c.lowered.Declared(pkg) {
				own[fn] = true
			}
		}
		// Statements assign their variables, so the initialisers are empty.
		return c.programRoots(nil)
	}

	obj, hostTypes, err := c.compile(ctx, prog, choose)
	defer c.forget(prog, own)
	if err != nil {
		s.abandon()
		return Result{}, false, err
	}
	disposable = c.writer.Forget(&obj.Object, own) && !hasOtherEntries(&obj.Object)
	if disposable {
		obj.Classes = nil // or else the joiner would have a later object use this one's copy of a constant
	}
	result, err = s.finish(prog, obj, hostTypes)
	if err != nil {
		return Result{}, false, err
	}
	// It may be the first to reach something of the library's, which is then joined to it.
	hasLibraryCode := len(result.Object.Funcs)+len(result.Object.Data) > len(obj.Funcs)+len(obj.Data)
	return result, disposable && !hasLibraryCode, nil
}

// hasOtherEntries reports whether obj takes the address of any of its functions, other than to export it.
func hasOtherEntries(obj *object.Object) bool {
	isCode := make(map[object.SymbolID]bool)
	isExport := make(map[object.SymbolID]bool)
	for _, f := range obj.Funcs {
		isCode[f.Symbol] = true
	}
	for _, e := range obj.Exports {
		isExport[e.Value] = true
	}
	for _, f := range obj.Funcs {
		for _, r := range f.Relocs {
			if isExport[r.Symbol] || isCode[r.Symbol] && r.Kind != object.Call {
				return true
			}
		}
	}
	for _, d := range obj.Data {
		for _, r := range d.Refs {
			if isExport[r.Symbol] || isCode[r.Symbol] && !isExport[d.Symbol] {
				return true
			}
		}
	}
	return false
}

// forget drops all that c knows of prog, whose functions are own.
func (c *compiler) forget(prog *load.Program, own map[*ir.Symbol]bool) {
	c.pooled = slices.DeleteFunc(c.pooled, func(f *ir.Func) bool { return own[f.Sym] })
	for fn := range own {
		delete(c.nodes, fn)
		delete(c.captures, fn)
		delete(c.back.done, fn)
		c.lowered.ForgetFunc(fn)
	}
	for _, pkg := range prog.Packages {
		c.lowered.ForgetPackage(pkg)
	}
}
