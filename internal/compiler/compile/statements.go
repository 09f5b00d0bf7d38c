package compile

// A session keeps the syntax, the IR and the symbols of each program, since a later one may
// call its functions. That is some 24 KB even for "x + 7". This file compiles the programs
// that declare no functions, and then forgets them.

import (
	"context"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/source/load"
)

// AddStatements is Add for a program of which later ones can name nothing but the variables.
//
// Disposable reports that no later object will refer to the functions or the constants of this
// one. That is not so if it has any code but the program's own: it may be the first to call an
// earlier function, or to use an instance of a generic one.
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

	result, err = c.compile(ctx, prog, choose)
	if err != nil {
		s.abandon()
	} else {
		disposable = c.writer.Forget(result.Object, own)
	}
	c.forget(prog, own)
	return result, disposable, err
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
