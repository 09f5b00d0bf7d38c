package load

import (
	"go/ast"
	"go/types"
	"runtime"

	"github.com/graftgo/graft/internal/source/typesize"
)

// docs/modules.md states these limits, along with srcfs.MaxText, those of package
// typesize and those of the watchdog.
const (
	maxEmbed    = 256 << 20     // bytes in one go:embed variable
	maxVariable = 2_000_000_000 // bytes in a package-level variable, as in gc

	// go/types takes time that is quadratic in the depth of the syntax tree.
	// Generated code has long chains such as a + b + c, so those count for less.
	maxNesting        = 2_500
	operatorsPerLevel = 20
)

const tooDeep = "nested too deeply: the limit is 2500 levels"

// surveyFile makes the one walk over a file that has just been parsed. It reports a
// file that is nested too deeply, counts its nodes, and indexes it for package typesize.
func (l *loader) surveyFile(s *source) {
	s.index.Syntax = s.ast
	depths := []int{0} // of the current node's ancestors, counted in operators
	ast.Inspect(s.ast, func(n ast.Node) bool {
		if n == nil {
			depths = depths[:len(depths)-1]
			return true
		}
		if s.errs != nil {
			return false
		}
		step := operatorsPerLevel
		if _, ok := n.(*ast.BinaryExpr); ok {
			step = 1
		}
		depth := depths[len(depths)-1] + step
		if depth > maxNesting*operatorsPerLevel {
			s.errs = ErrorList{l.prog.Errorf(n.Pos(), tooDeep)}
			return false
		}
		s.index.Note(n)
		s.nodes++
		depths = append(depths, depth)
		return true
	})
}

// checkTypeSizes reports what would take go/types too long to check. Earlier is as
// for [Incremental.Check].
func (c checker) checkTypeSizes(earlier func(string) types.Object) {
	importedBy := func(spec *ast.ImportSpec) *types.Package { return c.imported(importPath(spec)) }
	pkg := typesize.Package{Imported: importedBy, Earlier: earlier}
	for _, s := range c.files {
		pkg.Files = append(pkg.Files, &s.index)
	}
	for _, v := range typesize.Check(pkg) {
		c.errorAt(v.Pos, "%s", v.Msg)
	}
}

// checkVariables reports the variables of a package that are too large. They are
// allocated as it is loaded, and running out of memory would end the host.
func (c checker) checkVariables(scope *types.Scope) {
	// From this size on the compiler refuses the type itself, which is the better report.
	const maxTypeSize = 1 << 50

	sizes := types.SizesFor("gc", runtime.GOARCH)
	for _, name := range scope.Names() {
		v, ok := scope.Lookup(name).(*types.Var)
		if !ok {
			continue
		}
		size := sizes.Sizeof(v.Type())
		if size > maxVariable && size < maxTypeSize {
			c.errorAt(v.Pos(), "%s.%s: symbol too large (%d bytes > %d bytes)", c.Path, name, size, maxVariable)
		}
	}
}
