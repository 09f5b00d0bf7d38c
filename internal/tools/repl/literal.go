package repl

// This file loads the function literal of graft.Func. That has no session, but is
// checked as an input is, so that it imports packages by name in the same way.

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/source/load"
)

// LoadLiteral loads an input that is one function literal, and may use the granted
// packages by name. The program exports that function and nothing else.
//
//	func(n int) string { return strconv.Itoa(n) }
//
// becomes
//
//	package main
//	import strconv "strconv"
//	func Func(n int) string { return strconv.Itoa(n) }
func LoadLiteral(ctx context.Context, cfg *load.Config, granted []*host.Package, in Input) (*load.Program, error) {
	loader := cfg.Incremental("")
	empty := &Session{top: newScope(), loader: loader, packages: newPackageIndex(loader, granted, cfg.Unsafe)}
	b := empty.newBuilder(ctx, in)
	decl, err := declareLiteral(b.input)
	if err != nil {
		return nil, err
	}
	b.script.items = []*item{decl}
	if err := b.checkStep(b.script.nextStep(b.top)); err != nil {
		return nil, err
	}
	return loader.Program(b.fragments), nil
}

// declareLiteral returns the declaration of a function that is the literal in input.
func declareLiteral(input span) (*item, error) {
	const want = "want one function literal, such as func(n int) bool { return n > 0 }"
	s, err := parse(input)
	switch {
	case err != nil:
		return nil, err
	case len(s.items) == 0 || s.isFile:
		return nil, input.errorf(want)
	}
	it := s.items[0]
	literal, ok := literalIn(it)
	switch {
	case !ok:
		return nil, it.errorf(want)
	case len(s.items) > 1:
		return nil, s.items[1].errorf("unexpected text after the function literal")
	}

	// A literal has no name, so none that it mentions may come to mean the function.
	name := "Func"
	for it.mentions[name] {
		name += "_"
	}
	signature := literal.from(len("func"))
	it.span = literal
	it.text = "func " + literal.lineDirective() + name + signature.source()
	it.keyword = token.FUNC
	it.isStmt = false
	it.names = []string{name}
	return it, nil
}

// literalIn returns the text of the function literal that it is, without any parentheses.
func literalIn(it *item) (span, bool) {
	fset := token.NewFileSet()
	expr, err := parser.ParseExprFrom(fset, "", it.text, parser.SkipObjectResolution)
	if err != nil {
		return span{}, false
	}
	literal, ok := ast.Unparen(expr).(*ast.FuncLit)
	if !ok {
		return span{}, false
	}
	offset := fset.File(literal.Pos()).Offset
	return it.upTo(offset(literal.End())).from(offset(literal.Pos())), true
}
