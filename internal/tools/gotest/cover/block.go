package cover

import (
	"go/ast"
	"go/scanner"
	"go/token"
	"iter"
	"path/filepath"

	"github.com/graftgo/graft/internal/source/load"
)

// This file divides functions into blocks. A block is a run of statements up to one that
// may jump, or that has blocks of its own. Its exact ends are a matter of convention, and
// are those of cmd/cover, so that the profiles of the two can be compared and merged.

// A block has one counter, and one line in a profile.
type block struct {
	span
	statements int
	file       *file
	counterAt  token.Pos
}

// A span is where a profile says that a block lies.
type span struct {
	fileName                                   string
	startLine, startColumn, endLine, endColumn int
}

// A run is a block in the terms of the parser.
type run struct {
	start, end token.Pos
	statements int
}

// findFuncs is the visitor for what lies outside all functions.
func (f *file) findFuncs(n ast.Node) bool {
	var body *ast.BlockStmt
	switch n := n.(type) {
	case *ast.FuncDecl:
		if n.Body == nil || n.Name.Name == "_" {
			return false
		}
		body = n.Body
	case *ast.FuncLit:
		body = n.Body
	default:
		return true
	}
	f.pkg.funcs++
	f.reportedAs = f.pkg.importPath + "/" + filepath.Base(f.lines.Position(n.Pos()).Filename)
	if f.pkg.importPath == load.CommandLine { // by which no tool could find the file
		f.reportedAs = f.Name
	}
	f.walk(body)
	return false
}

// walk finds the blocks within n, which may be nil.
func (f *file) walk(n ast.Node) {
	if n != nil {
		ast.Inspect(n, f.findBlocks)
	}
}

// findBlocks is the visitor for what lies in a function.
func (f *file) findBlocks(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.BlockStmt:
		f.divide(n.List, n.Lbrace, n.Lbrace+1, n.End())
		return true
	case *ast.IfStmt:
		f.walk(n.Init)
		f.walk(n.Cond)
		f.walk(n.Body)
		f.walkElse(n)
	case *ast.SwitchStmt:
		f.walk(n.Init)
		f.walk(n.Tag)
		f.walkClauses(n.Body)
	case *ast.TypeSwitchStmt:
		f.walk(n.Init)
		f.walk(n.Assign)
		f.walkClauses(n.Body)
	case *ast.SelectStmt:
		f.walkClauses(n.Body)
	default:
		return true
	}
	return false
}

// walkElse finds the blocks of an else branch, the first of which starts right after the keyword.
func (f *file) walkElse(s *ast.IfStmt) {
	if s.Else == nil {
		return
	}
	start := f.afterElse(s)
	body, hasBraces := s.Else.(*ast.BlockStmt)
	if !hasBraces {
		// The test of an "else if" is a block, whose counter needs braces to stand in.
		f.insert(start, "{")
		f.insert(s.Else.End(), "}")
		f.divide([]ast.Stmt{s.Else}, start, start, s.Else.End())
		f.walk(s.Else)
		return
	}
	f.divide(body.List, start, body.Lbrace+1, body.End())
	for _, inner := range body.List {
		f.walk(inner)
	}
}

// afterElse returns the end of the keyword, which the syntax does not record.
func (f *file) afterElse(s *ast.IfStmt) token.Pos {
	for t := range f.tokens(s.Body.End(), s.Else.Pos()) {
		if t.kind == token.ELSE {
			return t.end
		}
	}
	return s.Else.Pos()
}

// walkClauses finds the blocks in the body of a switch or a select.
func (f *file) walkClauses(body *ast.BlockStmt) {
	for _, clause := range body.List {
		switch c := clause.(type) {
		case *ast.CaseClause:
			f.divide(c.Body, c.Colon+1, c.Colon+1, c.End())
		case *ast.CommClause:
			f.divide(c.Body, c.Colon+1, c.Colon+1, c.End())
		}
	}
	for _, clause := range body.List {
		f.walk(clause)
	}
}

// divide makes blocks of a list of statements that reaches from start to end, but not of
// the lists within those. The first counter goes at counterAt.
func (f *file) divide(list []ast.Stmt, start, counterAt, end token.Pos) {
	if len(list) == 0 {
		// An empty list is a block too, which leaves out its opening brace.
		f.add(run{start: min(start+1, counterAt), end: end}, nil, counterAt)
		return
	}

	list = separateLabels(list)
	first := 0 // of the current block
	for i, s := range list {
		stop, endsBlock := blockEnd(s)
		isLast := i == len(list)-1
		if !endsBlock && !isLast {
			continue
		}
		if !endsBlock && first == 0 {
			stop = end // A list that is all one block takes in its closing brace.
		}
		if start != stop {
			statements := list[first : i+1]
			f.add(run{start, stop, len(statements)}, statements, counterAt)
		}
		if !isLast {
			first = i + 1
			start = list[first].Pos()
			counterAt = start
		}
	}
}

// A bareLabel is a label that has been parted from its statement.
type bareLabel struct{ *ast.LabeledStmt }

func (l bareLabel) End() token.Pos { return l.Stmt.Pos() }

// separateLabels makes a label a statement of its own, so that a counter after it sees
// each goto. One that a break or a continue may name has to stay where it is.
func separateLabels(list []ast.Stmt) (result []ast.Stmt) {
	for _, s := range list {
		for {
			labelled, ok := s.(*ast.LabeledStmt)
			if !ok || isBreakable(labelled.Stmt) {
				break
			}
			result = append(result, bareLabel{labelled})
			s = labelled.Stmt
		}
		result = append(result, s)
	}
	return result
}

func isBreakable(s ast.Stmt) bool {
	switch s.(type) {
	case *ast.ForStmt, *ast.RangeStmt, *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
		return true
	}
	return false
}

// blockEnd returns how far a block reaches whose last statement is s, and reports whether s must be the last.
func blockEnd(s ast.Stmt) (end token.Pos, endsBlock bool) {
	switch s := s.(type) {
	case bareLabel:
		return s.Pos(), true
	case *ast.LabeledStmt:
		return blockEnd(s.Stmt)
	case *ast.BranchStmt:
		return s.End(), true
	case *ast.BlockStmt:
		return s.Lbrace, true
	case *ast.IfStmt:
		return firstBody(s.Body.Lbrace, s.Init, s.Cond), true
	case *ast.ForStmt:
		return firstBody(s.Body.Lbrace, s.Init, s.Cond, s.Post), true
	case *ast.RangeStmt:
		return firstBody(s.Body.Lbrace, s.X), true
	case *ast.SwitchStmt:
		return firstBody(s.Body.Lbrace, s.Init, s.Tag), true
	case *ast.TypeSwitchStmt:
		return firstBody(s.Body.Lbrace, s.Init), true
	case *ast.SelectStmt:
		return s.Body.Lbrace, true
	}
	end = firstBody(s.End(), s)
	return end, end != s.End() || isPanic(s)
}

// firstBody returns where the body of the first function literal in some nodes starts, or else otherwise.
func firstBody(otherwise token.Pos, nodes ...ast.Node) token.Pos {
	for _, root := range nodes {
		if root == nil {
			continue
		}
		for n := range ast.Preorder(root) {
			if literal, ok := n.(*ast.FuncLit); ok {
				return literal.Body.Lbrace
			}
		}
	}
	return otherwise
}

// isPanic reports whether s looks like a call of the built-in function.
func isPanic(s ast.Stmt) bool {
	statement, ok := s.(*ast.ExprStmt)
	if !ok {
		return false
	}
	call, ok := statement.X.(*ast.CallExpr)
	if !ok || len(call.Args) != 1 {
		return false
	}
	name, ok := call.Fun.(*ast.Ident)
	return ok && name.Name == "panic"
}

// add records the run of some statements as a block, or from Go 1.27 as a block for each paragraph.
func (f *file) add(whole run, statements []ast.Stmt, counterAt token.Pos) {
	runs := []run{whole}
	if hasParagraphs {
		runs = f.paragraphs(whole, statements)
	}
	for i, r := range runs {
		if i > 0 {
			counterAt = r.start
		}
		f.pkg.blocks = append(f.pkg.blocks, block{f.newSpan(r), r.statements, f, counterAt})
	}
}

// newSpan returns a span for r that no other block has. Line directives can put two at one place.
func (f *file) newSpan(r run) span {
	obeyDirectives := !hasParagraphs
	start := f.lines.PositionFor(r.start, obeyDirectives)
	end := f.lines.PositionFor(r.end, obeyDirectives)
	s := span{start.Filename, start.Line, start.Column, end.Line, end.Column}
	for f.pkg.spans[s] {
		s.endColumn++
	}
	f.pkg.spans[s] = true
	s.fileName = f.reportedAs
	return s
}

type lexeme struct {
	kind       token.Token
	start, end token.Pos
}

// tokens returns those that are written between two positions.
func (f *file) tokens(start, end token.Pos) iter.Seq[lexeme] {
	return func(yield func(lexeme) bool) {
		text := f.Text[f.lines.Offset(start):f.lines.Offset(end)]
		part := token.NewFileSet().AddFile("", int(start), len(text))
		var s scanner.Scanner
		s.Init(part, text, nil, 0)
		for {
			pos, kind, literal := s.Scan()
			isImplied := kind == token.SEMICOLON && literal == "\n"
			if kind == token.EOF || !isImplied && !yield(lexeme{kind, pos, pos + token.Pos(len(literal))}) {
				return
			}
		}
	}
}
