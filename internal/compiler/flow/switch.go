package flow

import (
	"cmp"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// A switch on an integer is a binary search over its sorted cases. A part of the search
// that has few cases tests them in turn, and one that has many close together uses a table:
//
//	switch x {                       if x < 100 goto low else high
//	case 1, 2, 3: a          low:    if x-1 <=u 2 goto a
//	case 7:       b                  if x == 7 goto b else otherwise
//	case 100:     c          high:   if x == 100 goto c
//	case 200:     d                  if x == 200 goto d else otherwise
//	}

const (
	maxLinear  = 3 // the most spans that are tested in turn
	minTable   = 6 // the fewest spans that are worth an indirect jump
	maxSpacing = 8 // the most entries that a table may have for each span
)

// An Arm says where one value of an integer leads.
type Arm struct {
	Key int64
	To  *ir.Block
}

// A Span says where the integers from Low to High, inclusive, lead.
type Span struct {
	Low, High int64
	To        *ir.Block
}

// Switch ends the current block with a branch on x, an I64. If several arms have
// one key, the first counts. The contents of arms are not preserved.
func (b *Builder) Switch(x *ir.Value, arms []Arm, otherwise *ir.Block) {
	b.search(x, mergeArms(arms), otherwise)
}

// mergeArms sorts arms, and joins neighbours that lead to the same block.
func mergeArms(arms []Arm) []Span {
	// Any order serves for a search, so even unsigned keys are sorted as signed.
	slices.SortStableFunc(arms, func(a, b Arm) int { return cmp.Compare(a.Key, b.Key) })
	arms = slices.CompactFunc(arms, func(a, b Arm) bool { return a.Key == b.Key })

	var spans []Span
	for _, arm := range arms {
		last := len(spans) - 1
		if last >= 0 && spans[last].To == arm.To && spans[last].High == arm.Key-1 {
			spans[last].High = arm.Key
		} else {
			spans = append(spans, Span{Low: arm.Key, High: arm.Key, To: arm.To})
		}
	}
	return spans
}

// search branches to the span, of a sorted list, that x lies in.
func (b *Builder) search(x *ir.Value, spans []Span, otherwise *ir.Block) {
	n := len(spans)
	if n <= maxLinear {
		b.testInTurn(x, spans, otherwise)
		return
	}
	if isDense(spans) {
		b.JumpTable(x, spans[0].Low, spans[n-1].High, spans, otherwise)
		return
	}
	// A lexer has many cases among the bytes, and a few far beyond. One table for the many
	// is one jump to predict, where a search would cut them into several.
	for many := n - 1; many > n/2; many-- {
		if isDense(spans[:many]) {
			rest := b.NewBlock()
			b.JumpTable(x, spans[0].Low, spans[many-1].High, spans[:many], rest)
			b.Block = rest
			b.search(x, spans[many:], otherwise)
			return
		}
	}
	below := b.NewBlock()
	above := b.NewBlock()
	b.Branch(ir.Lt, x, b.Int(spans[n/2].Low), below, above)
	b.Block = below
	b.search(x, spans[:n/2], otherwise)
	b.Block = above
	b.search(x, spans[n/2:], otherwise)
}

// isDense reports whether a sorted list of spans is worth a table.
func isDense(spans []Span) bool {
	n := len(spans)
	return n >= minTable && uint64(spans[n-1].High-spans[0].Low) < uint64(maxSpacing*n)
}

func (b *Builder) testInTurn(x *ir.Value, spans []Span, otherwise *ir.Block) {
	for _, s := range spans {
		if s.Low == s.High {
			b.JumpIf(ir.Eq, x, b.Int(s.Low), s.To)
			continue
		}
		// One unsigned comparison tests both ends, as an x below Low wraps around.
		distance := b.OpConst(ir.OpSub, x, s.Low)
		b.JumpIf(ir.LeU, distance, b.Int(s.High-s.Low), s.To)
	}
	b.Jump(otherwise)
}

// JumpTable ends the current block with a jump through a table, which has an
// entry for each integer from low to high. The spans must lie within those.
func (b *Builder) JumpTable(x *ir.Value, low, high int64, spans []Span, otherwise *ir.Block) {
	index := b.OpConst(ir.OpSub, x, low)
	b.JumpIf(ir.GtU, index, b.Int(high-low), otherwise)

	// An entry is an index into the successors. Those that no span covers stay 0.
	table := make([]int32, high-low+1)
	succs := []*ir.Block{otherwise}
	succIndex := map[*ir.Block]int32{otherwise: 0}
	for _, s := range spans {
		if _, seen := succIndex[s.To]; !seen {
			succIndex[s.To] = int32(len(succs))
			succs = append(succs, s.To)
		}
		for i := s.Low - low; i <= s.High-low; i++ {
			table[i] = succIndex[s.To]
		}
	}
	b.End(ir.OpSwitch, []*ir.Value{index}, succs...)
	b.Block.Table = table
}
