package compile

import (
	"context"
	"errors"
	"slices"

	"github.com/graftgo/graft/internal/compiler/asm"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/summary"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/source/load"
)

// ErrInseparable says that a package's assembly names a symbol of another package, or that a
// directive go:linkname leaves open which of them has a variable. Such a program can be compiled
// only as a whole.
var ErrInseparable = errors.New("packages are tied together by their linker names")

// A PackageResult is a package that has been compiled apart from its imports.
type PackageResult struct {
	Package   *object.Package
	HostTypes HostTypes

	Summary summary.Summary // for its importers
	Uses    []summary.Use   // of the summaries of its imports
}

// Package compiles the one package of prog, given cfg.Summaries for those that it imports.
// It compiles what the initialisers and prog.Public can reach, and the exports too if the
// package is the root of its program. Calls may overlap if cfg.Importer is settled.
//
// The errors are those of [Program], and [ErrInseparable].
func Package(ctx context.Context, prog *load.Program, isRoot bool, cfg Config) (PackageResult, error) {
	c := newCompiler(cfg)
	var result PackageResult
	choose := func(inits []*ir.Symbol) roots {
		r := roots{Inits: inits}
		if isRoot {
			r = c.programRoots(inits)
		}
		var declared []summary.Public
		declared, r.Types = c.lowered.Public(prog.Public)
		offered, ok := c.lowered.Offered()
		if !ok {
			panic(ErrInseparable)
		}
		r.Offered = offered

		// A summary can be made only of functions that have been analysed.
		c.compileWanted()
		result.Summary, r.Public = summary.Export(declared, c.imports)
		return r
	}
	var err error
	result.Package, result.HostTypes, err = c.compileOnce(ctx, prog, choose)
	result.Uses = c.imports.Uses()
	return result, err
}

// checkSeparable refuses assembly that defines or refers to a name in a package that is compiled apart.
func checkSeparable(prog *load.Program, assembled []*asm.Object) error {
	isOther := func(sym asm.Symbol) bool {
		prefix, _ := object.SplitSymbol(sym.Name)
		return !sym.Static && prefix != object.Prefix(prog.Root.Path) && prog.Prefixes[prefix]
	}
	mentionsOther := func(sym asm.Symbol, relocs []asm.Reloc) bool {
		return isOther(sym) || slices.ContainsFunc(relocs, func(r asm.Reloc) bool { return isOther(r.Symbol) })
	}
	for _, file := range assembled {
		for _, text := range file.Texts {
			if mentionsOther(text.Symbol, text.Relocs) {
				return ErrInseparable
			}
		}
		for _, datum := range file.Data {
			if mentionsOther(datum.Symbol, datum.Relocs) {
				return ErrInseparable
			}
		}
	}
	return nil
}
