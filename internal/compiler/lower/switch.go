package lower

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"maps"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

func (f *function) switchStmt(s *ast.SwitchStmt, l *label) {
	f.stmt(s.Init)
	done := f.newBlock()
	otherwise := done
	var tests []caseTest
	bodies := make([]*ir.Block, len(s.Body.List))
	allConstant := true
	for i, clause := range s.Body.List {
		list := clause.(*ast.CaseClause).List
		if bodies[i] = f.newBlock(); list == nil {
			otherwise = bodies[i]
		}
		for _, e := range list {
			tests = append(tests, caseTest{e, f.info.Types[e].Value, bodies[i]})
			allConstant = allConstant && f.info.Types[e].Value != nil
		}
	}
	var tag value
	if s.Tag != nil && allConstant {
		f.prepare(s.Tag)
		tag = f.borrow(s.Tag)
	} else if s.Tag != nil {
		tag = f.snapshot(f.evaluate(s.Tag))
	}
	switch {
	case s.Tag != nil && allConstant && tag.t.IsInteger():
		f.switchOnInteger(tag, tests, otherwise)
	case s.Tag != nil && allConstant && tag.t.Kind == reflect.String:
		f.switchOnString(tag, tests, otherwise)
	default:
		f.testInTurn(tag, tests, otherwise)
	}

	for i, clause := range s.Body.List {
		list := clause.(*ast.CaseClause).Body
		f.Block = bodies[i]
		if f.breakable(l, done, nil, func() { f.stmts(list) }); fallsThrough(list) {
			f.Jump(bodies[i+1])
		} else {
			f.Jump(done)
		}
	}
	f.Block = done
}

func fallsThrough(list []ast.Stmt) bool {
	for _, s := range slices.Backward(list) {
		for l, ok := s.(*ast.LabeledStmt); ok; l, ok = s.(*ast.LabeledStmt) {
			s = l.Stmt
		}
		if _, empty := s.(*ast.EmptyStmt); !empty {
			b, ok := s.(*ast.BranchStmt)
			return ok && b.Tok == token.FALLTHROUGH
		}
	}
	return false
}

type caseTest struct {
	expr     ast.Expr
	constant constant.Value
	body     *ir.Block
}

// testInTurn compares tag with each case, or tests each case if there is no tag.
func (f *function) testInTurn(tag value, tests []caseTest, otherwise *ir.Block) {
	for _, c := range tests {
		next := f.newBlock()
		switch f.at(c.expr.Pos()); {
		case tag.t == nil && f.typeOf(c.expr).IsInterface():
			f.branchOn(token.EQL, f.boolean(f.Bool(true)), f.evaluate(c.expr), c.body, next)
		case tag.t == nil:
			f.cond(c.expr, c.body, next)
		case f.isNil(c.expr):
			word, zero := f.againstNil(tag)
			f.branchOn(token.EQL, word, zero, c.body, next)
		default:
			f.branchOn(token.EQL, tag, f.evaluate(c.expr), c.body, next)
		}
		f.Block = next
	}
	f.Jump(otherwise)
}

func (f *function) switchOnInteger(tag value, tests []caseTest, otherwise *ir.Block) {
	arms := make([]arm, len(tests))
	for i, c := range tests {
		arms[i] = arm{constantBits(tag.t, c.constant, 0), c.body}
	}
	f.dispatch(tag, arms, otherwise)
}

// switchOnString goes by the length, and among many of one length by the byte that tells the most apart.
func (f *function) switchOnString(tag value, tests []caseTest, otherwise *ir.Block) {
	const few = 3
	text := func(c caseTest) string { return constant.StringVal(c.constant) }
	groupBy := func(tests []caseTest, key func(string) int64) map[int64][]caseTest {
		groups := make(map[int64][]caseTest)
		for _, c := range tests {
			groups[key(text(c))] = append(groups[key(text(c))], c)
		}
		return groups
	}
	split := func(x value, groups map[int64][]caseTest, then func([]caseTest)) {
		var arms []arm
		for _, key := range slices.Sorted(maps.Keys(groups)) {
			arms = append(arms, arm{key, f.newBlock()})
		}
		f.dispatch(x, slices.Clone(arms), otherwise)
		for _, a := range arms {
			f.Block = a.to
			then(groups[a.key])
		}
	}
	inTurn := func(tests []caseTest) {
		for _, c := range tests {
			next, want := f.newBlock(), f.constant(tag.t, c.constant)
			f.requireEqualBytes(tag.ptr(), want.ptr(), want.len(), next)
			f.Jump(c.body)
			f.Block = next
		}
		f.Jump(otherwise)
	}
	split(f.integer(tag.len()), groupBy(tests, func(s string) int64 { return int64(len(s)) }), func(tests []caseTest) {
		var best map[int64][]caseTest
		var at int64
		for i := 0; i < len(text(tests[0])) && len(tests) > few; i++ {
			if groups := groupBy(tests, func(s string) int64 { return int64(s[i]) }); len(groups) > len(best) {
				best, at = groups, int64(i)
			}
		}
		if best == nil {
			inTurn(tests)
			return
		}
		split(f.load(memory(f.basic(reflect.Uint8), tag.ptr()).plus(at)), best, inTurn)
	})
}

// An arm is where one value of an integer leads.
type arm struct {
	key int64
	to  *ir.Block
}

// A span is where the integers from low to high lead.
type span struct {
	low, high int64
	to        *ir.Block
}

// dispatch branches on the integer x. Of arms with one key, the first counts.
func (f *function) dispatch(x value, arms []arm, otherwise *ir.Block) {
	// Any order serves for a search, so even an unsigned x is searched as signed.
	slices.SortStableFunc(arms, func(a, b arm) int { return cmp.Compare(a.key, b.key) })
	var spans []span
	for _, a := range slices.CompactFunc(arms, func(a, b arm) bool { return a.key == b.key }) {
		if n := len(spans); n > 0 && spans[n-1].to == a.to && spans[n-1].high == a.key-1 {
			spans[n-1].high = a.key
		} else {
			spans = append(spans, span{a.key, a.key, a.to})
		}
	}
	f.search(f.widen(x), spans, otherwise)
}

func (f *function) search(x *ir.Value, spans []span, otherwise *ir.Block) {
	const (
		linear     = 3 // spans that are tested in turn
		minTable   = 6 // spans that are worth an indirect jump
		maxSpacing = 8 // entries of a table for each span
	)
	switch n := len(spans); {
	case n <= linear:
		for _, s := range spans {
			if s.low == s.high {
				f.unless(ir.Eq, x, f.Int(s.low), s.to)
			} else {
				f.unless(ir.LeU, f.OpConst(ir.OpSub, x, s.low), f.Int(s.high-s.low), s.to)
			}
		}
		f.Jump(otherwise)
	case n >= minTable && uint64(spans[n-1].high-spans[0].low) < uint64(maxSpacing*n):
		f.jumpTable(x, spans[0].low, spans[n-1].high, spans, otherwise)
	default:
		below, above := f.newBlock(), f.newBlock()
		f.Branch(ir.Lt, x, f.Int(spans[n/2].low), below, above)
		f.Block = below
		f.search(x, spans[:n/2], otherwise)
		f.Block = above
		f.search(x, spans[n/2:], otherwise)
	}
}

// jumpTable branches through a table for the integers from low to high.
func (f *function) jumpTable(x *ir.Value, low, high int64, spans []span, otherwise *ir.Block) {
	index := f.OpConst(ir.OpSub, x, low)
	f.unless(ir.GtU, index, f.Int(high-low), otherwise)
	succs, table := []*ir.Block{otherwise}, make([]int32, high-low+1)
	ranks := map[*ir.Block]int32{otherwise: 0}
	for _, s := range spans {
		if _, seen := ranks[s.to]; !seen {
			ranks[s.to], succs = int32(len(succs)), append(succs, s.to)
		}
		for i := s.low - low; i <= s.high-low; i++ {
			table[i] = ranks[s.to]
		}
	}
	f.End(ir.OpSwitch, []*ir.Value{index}, succs...)
	f.Block.Table = table
}
