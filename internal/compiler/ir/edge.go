package ir

import "slices"

// This file has the operations that change the edges between blocks.

// An edgeIndex gives the position of each block in a list of predecessors or of
// successors. Around a switch of many cases, searching the list for each edge
// would take quadratic time. The index is nil until a long list is searched, and
// exact from then on, so only this file may change such a list.
type edgeIndex map[*Block]int

// longList is the length up to which a list of edges is simply searched.
const longList = 32

// find returns the position of b in list, or -1.
func (index *edgeIndex) find(list []*Block, b *Block) int {
	if len(list) <= longList {
		*index = nil
		return slices.Index(list, b)
	}
	if *index == nil {
		*index = make(edgeIndex, len(list))
		for i, other := range list {
			(*index)[other] = i
		}
	}
	if i, ok := (*index)[b]; ok {
		return i
	}
	return -1
}

// set records that b is now at position i.
func (index edgeIndex) set(b *Block, i int) {
	if index != nil {
		index[b] = i
	}
}

// PredIndex returns the position of p among b's predecessors, which is also that
// of its argument in each phi, or -1.
func (b *Block) PredIndex(p *Block) int { return b.predIndex.find(b.Preds, p) }

func (b *Block) addPred(p *Block) {
	b.predIndex.set(p, len(b.Preds))
	b.Preds = append(b.Preds, p)
}

func (b *Block) replacePred(old, p *Block) {
	i := b.PredIndex(old)
	delete(b.predIndex, old)
	b.predIndex.set(p, i)
	b.Preds[i] = p
}

func (b *Block) replaceSucc(old, s *Block) {
	i := b.succIndex.find(b.Succs, old)
	delete(b.succIndex, old)
	b.succIndex.set(s, i)
	b.Succs[i] = s
}

// removePred removes a predecessor and its argument of each phi. The last takes its place.
func (b *Block) removePred(p *Block) {
	i := b.PredIndex(p)
	last := len(b.Preds) - 1
	b.predIndex.set(b.Preds[last], i)
	delete(b.predIndex, p)
	b.Preds[i] = b.Preds[last]
	b.Preds = b.Preds[:last]
	for _, v := range b.Values {
		if v.Op == OpPhi {
			v.Args[i] = v.Args[last]
			v.Args = v.Args[:last]
		} else if v.Op != OpCopy && v.Op != OpNop { // which may have been phis
			break
		}
	}
}

// AddEdge makes to the next successor of b. The caller extends the phis of to.
func (b *Block) AddEdge(to *Block) {
	b.succIndex.set(to, len(b.Succs))
	b.Succs = append(b.Succs, to)
	to.addPred(b)
	b.Func.cfg = nil
}

// RemoveEdge removes the edge from b to a successor, and its arguments from that
// block's phis. The caller repairs b's control. The later successors move up, so
// many edges are best removed from the last on.
func (b *Block) RemoveEdge(to *Block) {
	i := b.succIndex.find(b.Succs, to)
	delete(b.succIndex, to)
	b.Succs = slices.Delete(b.Succs, i, i+1)
	for ; i < len(b.Succs); i++ {
		b.succIndex.set(b.Succs[i], i)
	}
	to.removePred(b)
	b.Func.cfg = nil
}

// Redirect makes the edge from b to old lead to another block, which is not yet
// a successor of b. The caller extends the phis of that block.
func (b *Block) Redirect(old, to *Block) {
	b.replaceSucc(old, to)
	old.removePred(b)
	to.addPred(b)
	b.Func.cfg = nil
}

// JumpTo makes b jump to one of its successors, whatever it did before.
func (b *Block) JumpTo(only *Block) {
	for _, s := range slices.Backward(b.Succs) {
		if s != only {
			b.RemoveEdge(s)
		}
	}
	b.Control.Reset(OpJump)
	b.Table = nil
}

// SplitEdge puts an empty block on the edge from b's i'th predecessor to b.
func (b *Block) SplitEdge(i int) *Block {
	pred := b.Preds[i]
	mid := b.Func.NewBlock()
	mid.Control = b.Func.NewValue(pred.Control.Pos, OpJump, Void)
	mid.Control.Block = mid
	mid.Cold = pred.Cold || b.Cold
	mid.Preds = append(mid.Preds, pred)
	mid.Succs = append(mid.Succs, b)
	pred.replaceSucc(b, mid)
	b.replacePred(pred, mid)
	return mid
}

// MoveExit gives b's control and successors to another block, which has none.
func (b *Block) MoveExit(to *Block) {
	var buffer [2]*Block
	to.attachExit(b.detachExit(buffer[:]))
	b.Func.cfg = nil
}

// An exit is the end of a block, while it belongs to none. Its successors go on
// naming the block that it came from as their predecessor.
type exit struct {
	from    *Block
	control *Value
	succs   []*Block
	table   []int32
}

// detachExit takes b's exit away. The list of successors is built in buffer.
func (b *Block) detachExit(buffer []*Block) exit {
	e := exit{
		from:    b,
		control: b.Control,
		succs:   append(buffer[:0], b.Succs...),
		table:   b.Table,
	}
	b.Control = nil
	b.Succs = b.Succs[:0]
	b.succIndex = nil
	b.Table = nil
	return e
}

// attachExit ends b, which has no successors, with e.
func (b *Block) attachExit(e exit) {
	b.Control = e.control
	b.Control.Block = b
	b.Succs = append(b.Succs, e.succs...)
	b.succIndex = nil
	b.Table = e.table
	if b == e.from {
		return
	}
	for _, s := range b.Succs {
		s.replacePred(e.from, b)
	}
}
