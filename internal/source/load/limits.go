package load

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// The limits, with srcfs.MaxText on the size of a file. docs/modules.md states
// them.
const (
	maxEmbed    = 256 << 20     // bytes in one go:embed variable
	maxVariable = 2_000_000_000 // bytes in a package-level variable, as in gc

	// go/types takes time that is quadratic in the depth of the syntax tree.
	// Generated code has long chains such as a + b + c, so those count for less.
	maxNesting = 2_500
	chainLinks = 20 // operators to one level of nesting

	maxTypeParts = 1 << 20  // of one type, written out
	maxAllParts  = 1 << 24  // of all the types that a package declares
	maxTypeDepth = 500      // of declared types that hold one another
	maxConstant  = 32 << 20 // bytes in a string constant

	// What type checking may use: a fixed amount, and more for each byte of
	// source. Ordinary code needs 100 bytes and half a microsecond for each.
	maxMemory, maxMemoryPerByte = 512 << 20, 200
	maxTime, maxTimePerByte     = 1500 * time.Millisecond, 20 * time.Microsecond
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
		case *ast.Field:
			if _, named := n.Type.(*ast.Ident); len(n.Names) > 1 && !named {
				s.shared = append(s.shared, n)
			}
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

// checkVariables reports the variables of a package that are too large. They are
// allocated as it is loaded, and running out of memory would end the host.
func (c checker) checkVariables(scope *types.Scope) {
	sizes := types.SizesFor("gc", runtime.GOARCH)
	for _, name := range scope.Names() {
		if v, ok := scope.Lookup(name).(*types.Var); ok {
			// The compiler refuses the type itself if no value can have it.
			if size := sizes.Sizeof(v.Type()); size > maxVariable && size < 1<<50 {
				c.unit.errs = append(c.unit.errs, c.prog.Errorf(v.Pos(), "%s.%s: symbol too large (%d bytes > %d bytes)", c.Path, name, size, maxVariable))
			}
		}
	}
}

// A watchdog is the last resort against what no look at the syntax can foresee,
// such as a field whose type doubles each time it is selected. It is only for the command:
// there the heap measures the load, and the exit that follows a refusal stops
// the checking that is left running.
type watchdog struct {
	active atomic.Int32 // calls of go/types in progress
	spent  time.Duration
	cpu    time.Duration // of the process, at the last tick
}

const watchInterval = 20 * time.Millisecond

// tick checks the limits for a program of the given size. It charges the processor
// time that the process has used, so that a busy machine is not held against the
// program, but only one thread's worth, so that many processors are not either.
func (w *watchdog) tick(size int, cpu time.Duration) error {
	used := min(cpu-w.cpu, watchInterval)
	if w.cpu = cpu; w.active.Load() == 0 {
		return nil
	}
	w.spent += used
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	const message = "types expand too much: checking them needs more than the limit of "
	if limit := maxMemory + maxMemoryPerByte*uint64(size); heap[0].Value.Uint64() > limit {
		return ErrorList{{Msg: fmt.Sprintf(message+"%d MB", limit>>20)}}
	}
	if limit := maxTime + maxTimePerByte*time.Duration(size); w.spent > limit {
		return ErrorList{{Msg: fmt.Sprintf(message+"%.1f seconds", limit.Seconds())}}
	}
	return nil
}
