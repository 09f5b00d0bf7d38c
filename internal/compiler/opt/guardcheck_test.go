package opt

import (
	"slices"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/compiler/ir"
)

func testGuards() *Guards {
	support := func() *ir.Symbol { return &ir.Symbol{Flags: ir.Leaf} }
	return &Guards{Limit: new(ir.Symbol), Interrupted: support(), InterruptedAtEntry: support(), Overflow: support(), Closed: support()}
}

// guardedCaller returns fn as a function that calls callee, with the guards of one that is cyclic or not.
func guardedCaller(g *Guards, fn, callee *ir.Symbol, cyclic bool) *ir.Func {
	f := ir.NewFunc(fn, new(ir.Signature))
	b := &ir.Builder{F: f, Block: f.Entry()}
	b.CallScalars(callee, nil)
	b.End(ir.OpReturn, nil)
	(&Job{Config: &Config{Guards: g}, F: f, cyclic: cyclic}).addGuards()
	return f
}

func expectVerdict(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestGuardCheckerOnCalls(t *testing.T) {
	g := testGuards()
	a, b, c := &ir.Symbol{Flags: ir.Loaded}, &ir.Symbol{Flags: ir.Loaded}, &ir.Symbol{Flags: ir.Loaded}
	for lastChecks, want := range map[bool]string{true: "", false: "a cycle of calls"} {
		var checker GuardChecker
		expectVerdict(t, checker.Check(g, guardedCaller(g, a, b, false)), "")
		expectVerdict(t, checker.Check(g, guardedCaller(g, c, a, false)), "")
		expectVerdict(t, checker.Check(g, guardedCaller(g, b, c, lastChecks)), want)
	}
	host := new(ir.Symbol)
	expectVerdict(t, new(GuardChecker).Check(g, guardedCaller(g, a, host, false)), "may lead anywhere")
	expectVerdict(t, new(GuardChecker).Check(g, guardedCaller(nil, a, b, false)), "no poll on entry")
}

func TestGuardCheckerOnLoops(t *testing.T) {
	g := testGuards()
	f := ir.NewFunc(new(ir.Symbol), new(ir.Signature))
	b, loop := &ir.Builder{F: f, Block: f.Entry()}, f.NewBlock()
	b.Jump(loop)
	b.Block = loop
	b.Jump(loop)
	(&Job{Config: &Config{Guards: g}, F: f}).addGuards()
	expectVerdict(t, new(GuardChecker).Check(g, f), "")

	// A later pass that skipped the poll would leave this.
	loop.Redirect(loop.Succs[0], loop)
	f.CFG()
	expectVerdict(t, new(GuardChecker).Check(g, f), "a loop has no poll")
}

func TestOnlyShortLoopsGoWithoutAPoll(t *testing.T) {
	for _, c := range []struct {
		start, end, step int64
		calls, polls     bool
	}{
		{start: 0, end: maxShortTurns, step: 1},
		{start: 1, end: 64, step: 4},
		{start: 0, end: maxShortTurns + 1, step: 1, polls: true},
		{start: -1 << 40, end: 8, step: 1, polls: true},
		{start: 0, end: 8, step: 0, polls: true},
		{start: 0, end: 8, step: -1, polls: true},
		{start: 0, end: 8, step: 1, calls: true, polls: true},
	} {
		g := testGuards()
		f := ir.NewFunc(new(ir.Symbol), new(ir.Signature))
		b := &ir.Builder{F: f, Block: f.Entry()}
		header, body, done := f.NewBlock(), f.NewBlock(), f.NewBlock()
		i := f.NewVar(ir.I64)
		b.Set(i, b.Int(c.start))
		b.Jump(header)
		b.Block = header
		b.Branch(ir.Lt, b.Get(i), b.Int(c.end), body, done)
		b.Block = body
		if c.calls {
			b.CallScalars(&ir.Symbol{Flags: ir.Leaf}, nil)
		}
		b.Set(i, b.Emit(ir.OpAdd, ir.I64, b.Get(i), b.Int(c.step)))
		b.Jump(header)
		b.Block = done
		b.End(ir.OpReturn, nil)

		j := &Job{Config: &Config{Guards: g}, F: f}
		j.buildSSA()
		j.addGuards()
		polls := slices.ContainsFunc(f.Blocks, func(b *ir.Block) bool { return calls(b, g.Interrupted) })
		if polls != c.polls {
			t.Errorf("%+v: polls is %t", c, polls)
		}
		expectVerdict(t, new(GuardChecker).Check(g, f), "")
	}
}
