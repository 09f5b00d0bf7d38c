package lower

import (
	"go/ast"
	"math/bits"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/flow"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// A typeCase is one of the types in a clause of a type switch.
type typeCase struct {
	expr ast.Expr
	typ  *concrete.Type // nil for nil
	body *ir.Block

	// asserted is where the test leaves the value for the clause, if typ is its only
	// type and an interface. Finding the itab again would be as dear as the test.
	asserted *place
}

// typeSwitchStmt lowers a type switch. All the tests come first, and then the bodies:
//
//	       init; evaluate x
//	       if x holds T0 goto body0
//	       if x holds T1 goto body1
//	       goto the default's body, or done
//	body0: v := x.(T0), which needs no test
//	       ...
//	       goto done
//	body1: ...
//	done:
func (f *function) typeSwitchStmt(s *ast.TypeSwitchStmt, l *label) {
	f.stmt(s.Init)
	x := f.evaluate(typeSwitchOperand(s))
	done := f.NewBlock()
	otherwise := done

	var cases []typeCase
	clauses := make([]typeCase, len(s.Body.List)) // each has a typ only if it lists just one
	for i, clause := range s.Body.List {
		body := f.NewBlock()
		clauses[i].body = body
		list := clause.(*ast.CaseClause).List
		if list == nil {
			otherwise = body
		}
		for _, e := range list {
			c := typeCase{expr: e, body: body}
			if !f.isNil(e) {
				c.typ = f.typeOf(e)
			}
			if len(list) == 1 && c.typ != nil {
				if c.typ.IsInterface() {
					c.asserted = new(f.NewVars(c.typ))
				}
				clauses[i] = c
			}
			cases = append(cases, c)
		}
	}
	typeTester{f, x}.testAll(cases)
	f.Jump(otherwise)

	for i, c := range clauses {
		clause := s.Body.List[i].(*ast.CaseClause)
		f.Block = c.body
		f.at(clause.Pos())
		v := x
		if c.asserted != nil {
			v = f.LoadValue(*c.asserted)
		} else if c.typ != nil {
			v = f.Unbox(c.typ, x.Data())
		}
		f.bind(f.info.Implicits[clause], v)
		f.breakableBody(clause.Body, l, done, nil)
		f.Jump(done)
	}
	f.Block = done
}

// typeSwitchOperand returns the x of x.(type).
func typeSwitchOperand(s *ast.TypeSwitchStmt) ast.Expr {
	var assertion ast.Expr
	switch header := s.Assign.(type) {
	case *ast.AssignStmt:
		assertion = header.Rhs[0]
	case *ast.ExprStmt:
		assertion = header.X
	}
	return ast.Unparen(assertion).(*ast.TypeAssertExpr).X
}

// A typeTester emits the tests of a type switch on x. Each of its methods jumps to
// the body of the first case that x matches. What is emitted next runs if none does.
type typeTester struct {
	f *function
	x value
}

// testAll tests any cases. At most one concrete type matches, so those between
// two interfaces can be tested in any order.
func (t typeTester) testAll(cases []typeCase) {
	var run []typeCase
	for _, c := range cases {
		switch {
		case c.typ != nil && c.typ.IsInterface():
			t.testByHash(run)
			run = nil
			t.testOne(c)
		case c.typ != nil && hasStableHash(c.typ):
			run = append(run, c)
		default:
			t.testOne(c)
		}
	}
	t.testByHash(run)
}

func hasStableHash(t *concrete.Type) bool {
	_, known := t.StableHash()
	return known
}

func (t typeTester) testOne(c typeCase) {
	f := t.f
	next := f.NewBlock()
	f.at(c.expr.Pos())
	if c.typ == nil {
		f.JumpIf(ir.Ne, t.x.Tab(), f.Int(0), next)
	} else {
		v := f.AssertOrJump(t.x, c.typ, next)
		if c.asserted != nil {
			f.StoreValue(*c.asserted, v)
		}
	}
	f.Jump(c.body)
	f.Block = next
}

// maxTypesInTurn is the most concrete types that are tested without a table.
const maxTypesInTurn = 8

// testByHash tests concrete types. It narrows many down through a table:
//
//	         if x == nil goto next
//	         goto table[hash of x's type >> shift & mask]
//	bucket0: test its few cases in turn
//	         goto next
//	...
//	next:
func (t typeTester) testByHash(cases []typeCase) {
	if len(cases) <= maxTypesInTurn {
		for _, c := range cases {
			t.testOne(c)
		}
		return
	}
	f := t.f
	buckets, shift := bucketsByHash(cases)
	mask := int64(len(buckets) - 1)

	next := f.NewBlock()
	f.JumpIf(ir.Eq, t.x.Tab(), f.Int(0), next)
	hash := f.LoadFixed(ir.I32, f.DynamicType(t.x), abi.TypeHash)
	index := f.Ext(ir.U32, f.OpConst(ir.OpAnd, f.OpConst(ir.OpShr, hash, shift), mask))
	var spans []flow.Span
	for i, bucket := range buckets {
		if bucket != nil {
			spans = append(spans, flow.Span{Low: int64(i), High: int64(i), To: f.NewBlock()})
		}
	}
	f.JumpTable(index, 0, mask, spans, next)

	for _, span := range spans {
		f.Block = span.To
		for _, c := range buckets[span.Low] {
			t.testOne(c)
		}
		f.Jump(next)
	}
	f.Block = next
}

// bucketsByHash sorts cases by the bits of their types' hashes that tell the most of them apart, and
// returns the position of the lowest of those. Only the top bits of a hash are known before the code is linked.
func bucketsByHash(cases []typeCase) (best [][]typeCase, shift int64) {
	const firstStableBit = 32 - object.StableHashBits
	width := min(bits.Len(uint(len(cases)))+1, object.StableHashBits)
	mostUsed := 0
	for low := 0; low+width <= object.StableHashBits; low++ {
		buckets := make([][]typeCase, 1<<width)
		used := 0
		for _, c := range cases {
			stable, _ := c.typ.StableHash()
			i := stable >> low & (1<<width - 1)
			if buckets[i] == nil {
				used++
			}
			buckets[i] = append(buckets[i], c)
		}
		if used > mostUsed {
			mostUsed = used
			best = buckets
			shift = int64(firstStableBit + low)
		}
	}
	return best, shift
}
