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
// and did not finish. The body of a function is a piece of its own, being checked later
// than what surrounds it.
func stoppedAt(files []*ast.File, info *types.Info) token.Pos {
	var pieces []ast.Node
	for _, file := range files {
		for _, decl := range file.Decls {
			if gen, ok := decl.(*ast.GenDecl); ok {
				for _, spec := range gen.Specs {
					pieces = append(pieces, spec)
				}
			} else {
				pieces = append(pieces, decl)
			}
		}
	}
	for i := 0; i < len(pieces) && info != nil; i++ {
		last, finished := token.NoPos, true
		var body *ast.BlockStmt // of the function that is being visited
		ast.Inspect(pieces[i], func(n ast.Node) bool {
			switch n := n.(type) {
			case *ast.FuncDecl:
				body = n.Body
			case *ast.FuncLit:
				body = n.Body
			case *ast.BlockStmt:
				if n == body {
					pieces = append(pieces, n)
					return false
				}
			case *ast.Ident:
				_, defined := info.Defs[n]
				if info.Uses[n] != nil {
					last = n.Pos()
				} else if !defined && n.Name != "_" {
					finished = false
				}
			}
			return true
		})
		if last.IsValid() && !finished {
			return last
		}
	}
	return files[0].Name.Pos()
}
