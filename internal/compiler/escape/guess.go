package escape

import "github.com/graftgo/graft/internal/compiler/ir"

// CallsGivenAway returns the calls in f that have a result which plainly escapes: f stores it, returns
// it, or passes it to a function that keeps it. This is a quick guess, on which nothing but speed may depend.
func CallsGivenAway(f *ir.Func) map[*ir.Value]bool {
	calls := make(map[*ir.Value]bool)
	for v := range f.All {
		for i, arg := range v.Args {
			if arg.Op == ir.OpResult && arg.Type == ir.Ptr && givesAway(v, i) {
				calls[arg.Args[0]] = true
			}
		}
	}
	return calls
}

// givesAway reports whether v is likely to let its argument i escape.
func givesAway(v *ir.Value, i int) bool {
	switch v.Op {
	case ir.OpStore:
		return i == 1
	case ir.OpCall:
		return leakOf(v, i).Heap == ir.Itself
	case ir.OpCallClosure:
		return i > 0 // To call a closure does not keep it.
	case ir.OpReturn, ir.OpPhi, ir.OpEscape, ir.OpBox, ir.OpCallCode:
		return true
	}
	return false
}
