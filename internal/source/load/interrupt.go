package load

import (
	"context"
	"go/ast"
	"go/token"
	"go/types"
	"runtime"
)

// This file deals with a check that ends early: on purpose, or by a fault in go/types.

// interruptingSizes ends the goroutine that is checking, once a context has ended.
// go/types has no way to be cancelled, but it asks for the size of int at nearly
// every integer constant. A panic would cost more, as each declaration that is in
// progress recovers it and panics again.
type interruptingSizes struct {
	types.Sizes
	ctx context.Context
}

func (s interruptingSizes) Sizeof(t types.Type) int64 {
	if s.ctx.Err() != nil {
		runtime.Goexit()
	}
	return s.Sizes.Sizeof(t)
}

// internalError returns the error for a panic while files were being checked.
func (c checker) internalError(cause any, info *types.Info) *Error {
	return c.prog.Errorf(stoppedAt(c.Files, info), "internal error: the type checker failed near here: %v", cause)
}

// stoppedAt estimates where go/types was when it panicked. It records what each name
// means as it goes, so that is the last recorded name in a piece of code that it began
// and did not finish. A piece is a declaration or the body of a function, since a body
// is checked later than what surrounds it.
func stoppedAt(files []*ast.File, info *types.Info) token.Pos {
	unknown := files[0].Name.Pos()
	if info == nil {
		return unknown
	}
	var queue []ast.Node
	for _, file := range files {
		for _, decl := range file.Decls {
			if gen, ok := decl.(*ast.GenDecl); ok {
				for _, spec := range gen.Specs {
					queue = append(queue, spec)
				}
			} else {
				queue = append(queue, decl)
			}
		}
	}
	for len(queue) > 0 {
		p := progressIn(queue[0], info)
		if p.last.IsValid() && p.unfinished {
			return p.last
		}
		queue = append(queue[1:], p.bodies...)
	}
	return unknown
}

// progress says how far go/types got in one piece of code.
type progress struct {
	last       token.Pos  // of the last name whose use was recorded
	unfinished bool       // some name has no record
	bodies     []ast.Node // of the functions in the piece, which were not looked at
}

func progressIn(piece ast.Node, info *types.Info) progress {
	var p progress
	var body *ast.BlockStmt // of the function that is being visited
	ast.Inspect(piece, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncDecl:
			body = n.Body
		case *ast.FuncLit:
			body = n.Body
		case *ast.BlockStmt:
			if n == body {
				p.bodies = append(p.bodies, n)
				return false
			}
		case *ast.Ident:
			_, defined := info.Defs[n]
			if info.Uses[n] != nil {
				p.last = n.Pos()
			} else if !defined && n.Name != "_" {
				p.unfinished = true
			}
		}
		return true
	})
	return p
}
