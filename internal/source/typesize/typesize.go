// Package typesize refuses source that would keep go/types busy for too long.
//
// Forty short lines can take hours to check. Each of these lines names the one
// before it twice, and go/types walks what they share as if it were a tree:
//
//	type T1 struct{ a, b T0 }      type A1 = func(A0, A0)      const s1 = s0 + s0
//	type T2 struct{ a, b T1 }      type A2 = func(A1, A1)      const s2 = s1 + s1
//
// Nothing can interrupt such a walk. So [Check] first works out the size of each
// tree from the syntax, visiting each declaration once. The unit is the part: one
// node of a type that is written out in full.
//
// The sizes are estimates, since names have not been resolved yet. A name is matched
// without regard to scope, and a type from another package counts as one part. They
// are floats so that they cannot wrap around.
package typesize

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
)

// docs/modules.md states these limits.
const (
	maxTypeParts    = 1 << 20  // of one type, written out
	maxPackageParts = 1 << 24  // of all the types that a package declares
	maxTypeDepth    = 500      // of declared types that hold one another
	maxConstant     = 32 << 20 // bytes in a string constant
)

// A File is a parsed file and an index of the nodes that [Check] starts from.
type File struct {
	Syntax *ast.File

	types  []*ast.TypeSpec
	consts []*ast.GenDecl
	shared []*ast.Field // fields with several names and a type that is not a plain name
}

// Note adds n to the index if it belongs there. The caller passes every node of the
// file, in source order. It has to walk the file anyway, so this saves a second walk.
func (f *File) Note(n ast.Node) {
	switch n := n.(type) {
	case *ast.TypeSpec:
		f.types = append(f.types, n)
	case *ast.Field:
		_, named := n.Type.(*ast.Ident)
		if len(n.Names) > 1 && !named {
			f.shared = append(f.shared, n)
		}
	case *ast.GenDecl:
		if n.Tok == token.CONST {
			f.consts = append(f.consts, n)
		}
	}
}

// A Package is a package that has been parsed, and whose imports have been checked.
type Package struct {
	Files []*File

	// Imported returns the package that an import declaration names, or nil.
	Imported func(*ast.ImportSpec) *types.Package

	// Earlier returns what a name stood for in the earlier inputs of a REPL, or nil.
	Earlier func(name string) types.Object
}

// A Violation is a place where the source passes a limit.
type Violation struct {
	Pos token.Pos
	Msg string
}

func violationf(at ast.Node, format string, args ...any) *Violation {
	return &Violation{Pos: at.Pos(), Msg: fmt.Sprintf(format, args...)}
}

// Check returns the violations in pkg, at most one of each kind.
func Check(pkg Package) []*Violation {
	decls := make(map[string][]*ast.TypeSpec)
	for _, file := range pkg.Files {
		for _, spec := range file.types {
			decls[spec.Name.Name] = append(decls[spec.Name.Name], spec)
		}
	}
	if v := checkDecls(pkg.Files, newMeasurer(decls, byValue)); v != nil {
		return []*Violation{v}
	}
	spelled := newMeasurer(decls, spelledOut)
	if v := checkDecls(pkg.Files, spelled); v != nil {
		return []*Violation{v}
	}

	var violations []*Violation
	if v := checkLiterals(pkg.Files, spelled); v != nil {
		violations = append(violations, v)
	}
	if v := checkConstants(pkg.Files); v != nil {
		violations = append(violations, v)
	}
	if violations != nil {
		return violations
	}
	if v := checkInference(pkg, spelled); v != nil {
		return []*Violation{v}
	}
	return nil
}
