package graft

import (
	"context"
	"go/token"
	"io/fs"

	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// A Program is a compiled package, from which any number of instances can be
// started. It is safe for concurrent use, and good until its engine is closed. It
// holds nothing but memory, so it needs no closing itself.
type Program struct {
	prog *engine.Program
}

func init() {
	engine.Of = func(public any) *engine.Engine { return public.(*Engine).engine }
}

// A Symbol is a declaration that a program exports or uses.
type Symbol struct {
	Name, Type string
	Pos        token.Position
}

// Compile compiles the package in a directory of fsys, with the source packages of
// fsys that it imports. It runs nothing. Calls on one engine go on side by side.
//
// If the source has mistakes, the error's text lists them as file:line:col: message,
// and [errors.As] finds a [go/scanner.ErrorList] in it. If ctx ends, Compile returns at
// once. It does not use fsys after it has returned.
func (e *Engine) Compile(ctx context.Context, fsys fs.FS, dir string) (*Program, error) {
	if fsys == nil {
		return nil, &fs.PathError{Op: "open", Path: dir, Err: fs.ErrInvalid}
	}
	lent, endLoan := srcfs.Lend(fsys)
	defer endLoan()
	prog, err := e.engine.BuildFS(ctx, lent, dir, func(cfg *load.Config) (*load.Graph, error) {
		return cfg.ReadFS(ctx, lent, dir)
	})
	if err != nil {
		return nil, err
	}
	return &Program{prog}, nil
}

// Start makes a fresh instance, with variables and types of its own, and runs its
// initialisers as if under [Package.Do]. If it fails, whatever those started has been
// stopped, and the program can be started again.
func (p *Program) Start(ctx context.Context, opts Options) (*Package, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	pkg, err := p.prog.Link(opts.runtime())
	if err != nil {
		return nil, err
	}
	if err := pkg.Init(ctx); err != nil {
		return nil, err
	}
	return &Package{pkg}, nil
}

// Exports lists what [Lookup] can find in an instance, in order of name: the
// package's exported variables and functions, but not generic ones. Pos is the declaration.
func (p *Program) Exports() []Symbol {
	var symbols []Symbol
	for _, e := range p.prog.Object.Exports {
		symbols = append(symbols, Symbol(e.Name))
	}
	return symbols
}

// Uses lists the host's symbols that the program's source mentions, in order of name,
// such as "os.ReadFile" and "(*net/http.Client).Do". Pos is the first mention.
//
// It helps to review a plugin, but proves nothing: code can also reach a method
// through an interface of its own, or by reflection.
func (p *Program) Uses() []Symbol {
	var symbols []Symbol
	for _, use := range p.prog.Object.Uses {
		symbols = append(symbols, Symbol(use))
	}
	return symbols
}
