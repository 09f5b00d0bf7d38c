package load

import (
	"fmt"
	"go/ast"
	"go/token"
	"runtime/metrics"
	"time"
)

// The limits, with srcfs.MaxText on the size of a file. docs/modules.md states
// them.
const (
	maxEmbed = 256 << 20 // bytes in one go:embed variable

	// go/types takes time that is quadratic in the depth of the syntax tree.
	// Generated code has long chains such as a + b + c, so those count for less.
	maxNesting = 2_500
	chainLinks = 20 // operators to one level of nesting

	maxTypeParts = 1 << 20  // of one type, written out
	maxAllParts  = 1 << 24  // of all the types that a package declares
	maxConstant  = 32 << 20 // bytes in a string constant

	maxMemory        = 512 << 20 // to check a program, and then
	maxMemoryPerByte = 200       // for each byte of its source
	watchInterval    = 20 * time.Millisecond
)

const tooDeep = "nested too deeply: the limit is 2500 levels"

// checkNesting reports a file that is nested too deeply, and counts its nodes.
func (l *loader) checkNesting(s *source) {
	depths := []int{0}
	ast.Inspect(s.ast, func(n ast.Node) bool {
		if n == nil {
			depths = depths[:len(depths)-1]
			return true
		}
		depth := depths[len(depths)-1] + chainLinks
		if _, ok := n.(*ast.BinaryExpr); ok {
			depth -= chainLinks - 1
		}
		if depth > maxNesting*chainLinks && s.errs == nil {
			s.errs = ErrorList{l.prog.Errorf(n.Pos(), tooDeep)}
		}
		if s.errs != nil {
			return false
		}
		switch n := n.(type) {
		case *ast.TypeSpec:
			s.types = append(s.types, n)
		case *ast.GenDecl:
			if n.Tok == token.CONST {
				s.consts = append(s.consts, n)
			}
		}
		s.nodes++
		depths = append(depths, depth)
		return true
	})
}

// checkMemory is the last resort against what no look at the syntax can foresee,
// such as inferred types that double with each call. It applies only when the
// process is the command's: then the heap measures the load, and to exit stops
// the checking that is left running.
func (l *loader) checkMemory() error {
	if !l.tree.IsOS() {
		return nil
	}
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	if limit := maxMemory + maxMemoryPerByte*uint64(l.size); sample[0].Value.Uint64() > limit {
		return ErrorList{{Msg: fmt.Sprintf("types expand too much: checking them needs more than the limit of %d MB", limit>>20)}}
	}
	return nil
}
