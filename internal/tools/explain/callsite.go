package explain

// This file finds out what inlining has done to the calls in the source. The IR has
// lines but no columns, so calls are matched by counting: if a line has two calls of f
// and the optimised function makes only one there, the other has gone.

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/lower"
)

// A line is a position as the IR has it, in one function.
type line struct {
	fn     string // the function's name, as each instance of generic code has the same lines
	file   string
	number int32
}

// A callKey identifies the calls of one function on a line, or its indirect calls of one kind.
type callKey struct {
	line
	op     ir.Op
	callee string // "" for an indirect call
}

// A callIndex records, line by line, which calls are still made after inlining and
// which have been inlined.
type callIndex struct {
	remaining   map[callKey]int
	inlined     map[line][]string // the names of the callees
	inlinedLate map[line][]lateInline
}

// A lateInline is a call that could be inlined only once its own function had been
// inlined in a caller, which knows more: what closure it passes, say.
type lateInline struct{ callee, caller string }

func newCallIndex() callIndex {
	return callIndex{
		remaining:   make(map[callKey]int),
		inlined:     make(map[line][]string),
		inlinedLate: make(map[line][]lateInline),
	}
}

// add records the calls of f, in which inlining is done. Callees must be added before
// their callers.
func (index callIndex) add(f *ir.Func) {
	for v := range f.All {
		if !v.Op.IsCall() {
			continue
		}
		l, own := irLine(f, v.Pos)
		if !own {
			continue // it has been counted in the function that it was written in
		}
		key := callKey{line: l, op: v.Op}
		if v.Op == ir.OpCall {
			key.callee = v.Sym.Name
		}
		index.remaining[key]++
	}
	for _, frame := range f.Inlined {
		l, own := irLine(f, frame.Call)
		switch {
		case own:
			index.inlined[l] = append(index.inlined[l], frame.Name)
		case !index.isInlinedAt(l, frame.Name):
			late := lateInline{callee: frame.Name, caller: f.Sym.Name}
			index.inlinedLate[l] = append(index.inlinedLate[l], late)
		}
	}
}

// isInlinedAt reports whether callee is already known to be inlined at l, early or late.
func (index callIndex) isInlinedAt(l line, callee string) bool {
	return slices.Contains(index.inlined[l], callee) ||
		slices.ContainsFunc(index.inlinedLate[l], func(late lateInline) bool { return late.callee == callee })
}

// anyInlined reports whether any of the calls that key stands for was inlined. For
// indirect ones, that is so if a function has been inlined that no call names.
// written counts the calls in the source.
func (index callIndex) anyInlined(key callKey, written map[callKey]int) bool {
	if key.callee != "" {
		return slices.Contains(index.inlined[key.line], key.callee)
	}
	return slices.ContainsFunc(index.inlined[key.line], func(name string) bool {
		return written[callKey{line: key.line, op: ir.OpCall, callee: name}] == 0
	})
}

// irLine returns the line of a position in f, and whether that is in f's own source
// and not in a function that f has inlined.
func irLine(f *ir.Func, pos ir.Pos) (l line, own bool) {
	site := f.Sites[pos.Site]
	l = line{fn: f.Sym.Name, file: site.File, number: pos.Line}
	if site.Frame < 0 {
		return l, true
	}
	l.fn = f.Inlined[site.Frame].Name
	return l, false
}

// lineOf returns the line that the IR has for a place in the source.
func (e *explainer) lineOf(at lower.Site) line {
	pos := e.fset.Position(at.Pos)
	return line{fn: at.In.Name, file: pos.Filename, number: int32(pos.Line)}
}

func (e *explainer) keyOf(c lower.Call) callKey {
	key := callKey{line: e.lineOf(c.Site), op: c.Op}
	if c.Op == ir.OpCall {
		key.callee = c.Sym.Name
	}
	return key
}

// noteLateInlines notes the calls that are inlined only in some of their function's callers.
func (e *explainer) noteLateInlines() {
	for _, c := range e.calls {
		l := e.lineOf(c.Site)
		for _, late := range e.callIndex.inlinedLate[l] {
			if c.Op == ir.OpCall && c.Sym.Name != late.callee {
				continue // that is about another call on the line
			}
			e.note(lower.Site{Pos: c.Pos}, KindInline, "where %s is inlined in %s, %s is inlined here too",
				e.local(l.fn), e.local(late.caller), e.local(late.callee))
		}
	}
}
