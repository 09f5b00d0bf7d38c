package lower

import (
	"go/ast"
	"math/bits"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// A typeCase is one of the types in a clause of a type switch.
type typeCase struct {
	expr ast.Expr
	t    *concrete.Type // nil for nil
	body *ir.Block
	tab  *place // where the clause wants the itab, if t is its only type and an interface
}

func (f *function) typeSwitch(s *ast.TypeSwitchStmt, l *label) {
	f.stmt(s.Init)
	var guard ast.Expr
	switch s := s.Assign.(type) {
	case *ast.AssignStmt:
		guard = s.Rhs[0]
	case *ast.ExprStmt:
		guard = s.X
	}
	x := f.evaluate(ast.Unparen(guard).(*ast.TypeAssertExpr).X)
	done := f.newBlock()
	otherwise := done
	var cases []typeCase
	clauses := make([]typeCase, len(s.Body.List)) // with t set if there is only one
	for i, clause := range s.Body.List {
		list := clause.(*ast.CaseClause).List
		if clauses[i].body = f.newBlock(); list == nil {
			otherwise = clauses[i].body
		}
		for _, e := range list {
			c := typeCase{expr: e, body: clauses[i].body}
			if !f.isNil(e) {
				c.t = f.typeOf(e)
			}
			if len(list) == 1 && c.t != nil {
				if c.t.IsInterface() {
					c.tab = new(f.newVars(c.t))
				}
				clauses[i] = c
			}
			cases = append(cases, c)
		}
	}
	f.testTypes(x, cases)
	f.Jump(otherwise)

	for i, c := range clauses {
		clause, v := s.Body.List[i].(*ast.CaseClause), x
		f.Block = c.body
		if f.at(clause.Pos()); c.tab != nil {
			v = f.load(*c.tab)
		} else if c.t != nil {
			v = f.unbox(c.t, x.data())
		}
		f.bind(f.info.Implicits[clause], v)
		f.breakable(l, done, nil, func() { f.stmts(clause.Body) })
		f.Jump(done)
	}
	f.Block = done
}

// testTypes goes to the body of the first case that x matches, or else goes on.
// The order matters only around the interfaces.
func (f *function) testTypes(x value, cases []typeCase) {
	var hashed []typeCase
	for _, c := range cases {
		if c.t != nil && c.t.IsInterface() {
			f.testByHash(x, hashed)
			hashed = nil
		} else if c.t != nil && hasStableHash(c.t) {
			hashed = append(hashed, c)
			continue
		}
		f.testType(x, c)
	}
	f.testByHash(x, hashed)
}

func hasStableHash(t *concrete.Type) bool {
	_, known := t.StableHash()
	return known
}

func (f *function) testType(x value, c typeCase) {
	next := f.newBlock()
	if f.at(c.expr.Pos()); c.t == nil {
		f.unless(ir.Ne, x.tab(), f.Int(0), next)
	} else if v := f.requireType(x, c.t, next); c.tab != nil {
		f.store(*c.tab, v)
	}
	f.Jump(c.body)
	f.Block = next
}

// testByHash narrows many cases down through a table, indexed by the bits of the
// dynamic type's hash that tell the most of them apart. Only the top bits of a hash
// are known before the code is linked.
func (f *function) testByHash(x value, cases []typeCase) {
	const few = 8
	if len(cases) <= few {
		for _, c := range cases {
			f.testType(x, c)
		}
		return
	}
	size := min(bits.Len(uint(len(cases)))+1, object.StableHashBits)
	var best [][]typeCase
	var shift, most int
	for s := range object.StableHashBits - size + 1 {
		groups, used := make([][]typeCase, 1<<size), 0
		for _, c := range cases {
			stable, _ := c.t.StableHash()
			i := stable >> s & (1<<size - 1)
			if groups[i] = append(groups[i], c); len(groups[i]) == 1 {
				used++
			}
		}
		if used > most {
			best, shift, most = groups, 32-object.StableHashBits+s, used
		}
	}
	next := f.newBlock()
	f.unless(ir.Eq, x.tab(), f.Int(0), next)
	hash := f.loadFixed(ir.I32, f.dynamicType(x), abi.TypeHash)
	var spans []span
	for i, group := range best {
		if group != nil {
			spans = append(spans, span{int64(i), int64(i), f.newBlock()})
		}
	}
	f.jumpTable(f.Ext(ir.U32, f.OpConst(ir.OpAnd, f.OpConst(ir.OpShr, hash, int64(shift)), 1<<size-1)), 0, 1<<size-1, spans, next)
	for _, s := range spans {
		f.Block = s.to
		for _, c := range best[s.low] {
			f.testType(x, c)
		}
		f.Jump(next)
	}
	f.Block = next
}
