// Package capture finds out how a function uses its variables: which ones its
// closures capture, and whether by value or by reference. It works on syntax, before
// lowering, which must know that when it meets the declaration.
//
// It decides as gc does in escape.flowClosure. A closure holds a copy of a
// variable that is small, whose address is never taken, and that does not change
// once a closure has captured it. Assignments in straight-line code before the
// first capture do not count:
//
//	x, y := 1, 1
//	x++                              // before any capture
//	f := func() int { return x + y } // holds a copy of x, and a pointer to y
//	y++
//
// The body of a loop over a function is a closure too.
//
// The analysis is one walk, which meets the parts of each statement in the order in which
// they run. An assignment sets [Var.Changes], and the first capture clears it again,
// unless a loop could bring the assignment round after the capture.
//
// The same walk gathers a few other facts that lowering needs in advance: the defer and
// return statements of a function, whether a slice has aliases, and what an interface is given.
package capture

import (
	"go/ast"
	"go/types"
	"reflect"
)

// MaxCopied is the size of the largest variable that is captured by value.
const MaxCopied = 128

// A Var is what is known about a local variable.
type Var struct {
	Assigned  bool // it is assigned after its declaration, in whole or in part
	Addressed bool // its address is taken, or that of a part
	Captured  bool // a closure mentions it
	Changes   bool // it may be assigned after a closure has captured it

	// Exclusive says that a slice has no alias, and that its capacity never shows. It starts
	// empty, and is only indexed, ranged over, given to len, set to nil, grown by s = append(s, ...),
	// returned, and handed over by x = s. It is not captured, and no element is addressed.
	// Such a slice can start in an array in the frame.
	Exclusive bool
	// Appends counts the assignments s = append(s, ...) that list their elements. Each
	// counts once more for each loop that it is in and the declaration is not.
	Appends int

	// Values are the expressions that are assigned to an interface. They may show its dynamic type.
	Values []ast.Expr
	// HasOtherValues says that it also gets one from a tuple, a range clause or a type switch.
	HasOtherValues bool

	obj       *types.Var
	funcDepth int // how many functions enclose its declaration
	loopDepth int // how many loops do

	sharedByReturn, sharedOtherwise bool // where it is addressed or captured
}

// IsShared reports whether a variable of the given size is reached through a
// pointer, by closures or by anything else.
func (v *Var) IsShared(size int64) bool {
	return v.Addressed || v.Captured && (v.Changes || size > MaxCopied)
}

// IsSharedOnlyByReturns reports whether a variable is declared in a loop, and nothing but
// the return statements of its function address or capture it. See Analysis.SharedBy.
func (v *Var) IsSharedOnlyByReturns() bool { return v.sharedByReturn && !v.sharedOtherwise }

// markAssigned records an assignment other than the declaration.
func (v *Var) markAssigned() {
	v.Assigned = true
	v.Changes = true
}

// A Func is what is known about a function, or about the body of a loop over one.
type Func struct {
	Captures []*types.Var // in order of first mention

	// A defer or return statement in the body of a loop over a function belongs to the
	// enclosing function, and counts there. A defer statement counts in each body around it too.
	Defers, Returns int
	RepeatedDefers  map[*ast.DeferStmt]bool // those that may run more than once
	BodiesReturn    bool                    // the body of a loop over a function has a return statement with values

	body       *ast.BlockStmt // nil for the body of a loop
	isLoopBody bool
	loopDepth  int             // how many loops enclose it
	returning  *ast.ReturnStmt // the statement of its own that the walk is in, if any
}

// An Analysis covers one declaration, or the initialisers of a package. The caller sets
// the first three fields, and Run fills in the maps.
type Analysis struct {
	Info *types.Info
	// Kind returns the kind of an expression's type, with type parameters replaced.
	Kind func(ast.Expr) reflect.Kind
	// PerIteration says that each iteration of a loop has its own variables, as from Go 1.22 on.
	PerIteration bool

	Vars  map[*types.Var]*Var
	Funcs map[ast.Node]*Func // by *ast.FuncDecl, *ast.FuncLit or *ast.RangeStmt
	// SharedBy has the variables of loops that each return statement addresses or captures.
	SharedBy map[*ast.ReturnStmt][]*types.Var

	// Where the walk has got to.
	funcs      []*Func // those that enclose it, the outermost first
	loopDepth  int
	loopLabels map[types.Object]bool // the labels that a goto jumps back to; nil until needed
}

// Run analyses a function's declaration or a package-level initialiser.
func (a *Analysis) Run(root ast.Node) {
	if a.Vars == nil {
		a.Vars = make(map[*types.Var]*Var)
		a.Funcs = make(map[ast.Node]*Func)
		a.SharedBy = make(map[*ast.ReturnStmt][]*types.Var)
	}
	a.walk(root)
}
