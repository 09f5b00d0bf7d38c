package lower

import (
	"go/ast"
	"go/constant"
	"go/token"
	"maps"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/flow"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
)

// A caseTest is one of the expressions in a clause of a switch.
type caseTest struct {
	expr     ast.Expr
	constant constant.Value // nil if it is not constant
	body     *ir.Block
}

// switchStmt lowers a switch on values. All the tests come first, and then the bodies:
//
//	       init; evaluate the tag
//	       goto body0, body1, ..., or else the default's body or done
//	body0: ...
//	       goto done, or to body1 for a fallthrough
//	body1: ...
//	done:
//
// Constant integers and strings are searched for. Any other cases are tried in turn.
func (f *function) switchStmt(s *ast.SwitchStmt, l *label) {
	f.stmt(s.Init)
	done := f.NewBlock()
	otherwise := done
	bodies := make([]*ir.Block, len(s.Body.List))
	var tests []caseTest
	allConstant := true
	for i, clause := range s.Body.List {
		bodies[i] = f.NewBlock()
		list := clause.(*ast.CaseClause).List
		if list == nil {
			otherwise = bodies[i]
		}
		for _, e := range list {
			c := f.info.Types[e].Value
			tests = append(tests, caseTest{expr: e, constant: c, body: bodies[i]})
			allConstant = allConstant && c != nil
		}
	}

	switch {
	case s.Tag == nil:
		f.testInTurn(value{}, tests, otherwise)
	case allConstant:
		// No case can change the tag, so it needs no copy.
		f.hoistLast(s.Tag)
		f.testConstants(f.borrow(s.Tag), tests, otherwise)
	default:
		f.testInTurn(f.Snapshot(f.evaluate(s.Tag)), tests, otherwise)
	}

	for i, clause := range s.Body.List {
		list := clause.(*ast.CaseClause).Body
		f.Block = bodies[i]
		f.breakableBody(list, l, done, nil)
		if fallsThrough(list) {
			f.Jump(bodies[i+1])
		} else {
			f.Jump(done)
		}
	}
	f.Block = done
}

// fallsThrough reports whether the last statement of list that is not empty is a fallthrough.
func fallsThrough(list []ast.Stmt) bool {
	for _, s := range slices.Backward(list) {
		switch s := withoutLabels(s).(type) {
		case *ast.EmptyStmt:
		case *ast.BranchStmt:
			return s.Tok == token.FALLTHROUGH
		default:
			return false
		}
	}
	return false
}

func withoutLabels(s ast.Stmt) ast.Stmt {
	if labelled, ok := s.(*ast.LabeledStmt); ok {
		return withoutLabels(labelled.Stmt)
	}
	return s
}

// testInTurn compares tag with each case. If the tag has no Type, there is none, and each case is a condition.
func (f *function) testInTurn(tag value, tests []caseTest, otherwise *ir.Block) {
	hasTag := tag.Type != nil
	for _, c := range tests {
		next := f.NewBlock()
		f.at(c.expr.Pos())
		switch {
		case !hasTag && f.typeOf(c.expr).IsInterface(): // a missing tag is true, and an interface may equal that
			f.BranchOn(token.EQL, f.BoolValue(f.Bool(true)), f.evaluate(c.expr), c.body, next)
		case !hasTag:
			f.condition(c.expr, c.body, next)
		case f.isNil(c.expr):
			word, zero := f.NilOperands(tag)
			f.BranchOn(token.EQL, word, zero, c.body, next)
		default:
			f.BranchOn(token.EQL, tag, f.evaluate(c.expr), c.body, next)
		}
		f.Block = next
	}
	f.Jump(otherwise)
}

// testConstants is testInTurn for cases that are all constant, so that their order does not matter.
func (f *function) testConstants(tag value, tests []caseTest, otherwise *ir.Block) {
	switch {
	case tag.Type.IsInteger():
		arms := make([]flow.Arm, len(tests))
		for i, c := range tests {
			arms[i] = flow.Arm{Key: irgen.ConstantBits(tag.Type, c.constant, 0), To: c.body}
		}
		f.Switch(f.Widen(tag), arms, otherwise)
	case tag.Type.Kind == reflect.String:
		stringSwitch{&f.Builder, tag, otherwise}.byLength(tests)
	default:
		f.testInTurn(tag, tests, otherwise)
	}
}

// A stringSwitch finds the constant that a string equals, in up to three steps:
//
//	switch len(tag) {
//	case 2: compare tag with "if", then with "go"
//	case 4:
//		switch tag[0] {    // the byte that tells the most cases apart
//		case 'c': compare tag with "case", then with "chan"
//		case 'e': compare tag with "else"
//		case 'f': compare tag with "func"
//		}
//	}
type stringSwitch struct {
	*irgen.Builder
	tag       value
	otherwise *ir.Block
}

// maxStringsInTurn is the most cases of one length that are compared without a switch on a byte.
const maxStringsInTurn = 3

func (s stringSwitch) byLength(tests []caseTest) {
	groups := groupCases(tests, func(text string) int64 { return int64(len(text)) })
	s.switchOnGroups(s.IntValue(s.tag.Len()), groups, s.byByte)
}

// byByte tells apart cases that have the length of the tag.
func (s stringSwitch) byByte(tests []caseTest) {
	length := len(constant.StringVal(tests[0].constant))
	if len(tests) <= maxStringsInTurn || length == 0 {
		s.inTurn(tests)
		return
	}
	var best map[int64][]caseTest
	var bestIndex int
	for i := range length {
		groups := groupCases(tests, func(text string) int64 { return int64(text[i]) })
		if len(groups) > len(best) {
			best = groups
			bestIndex = i
		}
	}
	telling := irgen.Memory(s.Basic(reflect.Uint8), s.tag.Ptr()).Plus(int64(bestIndex))
	s.switchOnGroups(s.LoadValue(telling), best, s.inTurn)
}

// inTurn compares the tag with cases that have its length.
func (s stringSwitch) inTurn(tests []caseTest) {
	for _, c := range tests {
		next := s.NewBlock()
		want := s.Constant(s.tag.Type, c.constant)
		s.JumpIfBytesDiffer(s.tag.Ptr(), want.Ptr(), want.Len(), next)
		s.Jump(c.body)
		s.Block = next
	}
	s.Jump(s.otherwise)
}

// switchOnGroups goes to the group whose key is x, and has nextStep tell its cases apart.
func (s stringSwitch) switchOnGroups(x value, groups map[int64][]caseTest, nextStep func([]caseTest)) {
	var arms []flow.Arm
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		arms = append(arms, flow.Arm{Key: key, To: s.NewBlock()})
	}
	s.Switch(s.Widen(x), slices.Clone(arms), s.otherwise)
	for _, arm := range arms {
		s.Block = arm.To
		nextStep(groups[arm.Key])
	}
}

func groupCases(tests []caseTest, keyOf func(text string) int64) map[int64][]caseTest {
	groups := make(map[int64][]caseTest)
	for _, c := range tests {
		key := keyOf(constant.StringVal(c.constant))
		groups[key] = append(groups[key], c)
	}
	return groups
}
