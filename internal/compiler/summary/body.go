package summary

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/wire"
)

// The record of a body has the function's header, its blocks with their values, and then
// the arguments of those. Arguments come last because a phi may use a later value.
//
// Blocks and values go by their positions, and not by their IDs, so that the record does
// not show what the passes have deleted. A value that floats is written out at each use.

// floats stands in place of the position of an argument that is in no block.
const floats = -1

func (c coder) writeBody(f *ir.Func) {
	c.header(f)
	blockAt := make([]int, f.NumBlocks())
	for i, b := range f.Blocks {
		blockAt[b.ID] = i
	}
	writeEdges := func(edges []*ir.Block) {
		c.Length(len(edges))
		for _, b := range edges {
			wire.Number(c.Stream, &blockAt[b.ID])
		}
	}

	c.Length(len(f.Blocks))
	for _, b := range f.Blocks {
		c.Flag(&b.Cold)
		wire.List(c.Stream, &b.Table, wire.Number)
		writeEdges(b.Preds)
		writeEdges(b.Succs)
		c.Length(len(b.Values))
		for _, v := range b.Values {
			c.value(v)
		}
		c.value(b.Control)
	}

	valueAt := make([]int, f.NumValues())
	next := 0
	for v := range f.All {
		valueAt[v.ID] = next
		next++
	}
	for v := range f.All {
		c.Length(len(v.Args))
		for _, arg := range v.Args {
			position := valueAt[arg.ID]
			if arg.Op.Floats() {
				position = floats
			}
			wire.Number(c.Stream, &position)
			if position == floats {
				c.operation(arg)
			}
		}
	}
}

// readBody returns the body of fn, which may only be read and copied.
func (c coder) readBody(fn *ir.Symbol) *ir.Func {
	f := ir.NewFunc(fn, nil)
	defer f.Release()
	c.header(f)
	for range c.Length(0) - 1 { // the entry is there already
		f.NewBlock()
	}
	readEdges := func() []*ir.Block {
		edges := make([]*ir.Block, c.Length(0))
		for i := range edges {
			var position int
			wire.Number(c.Stream, &position)
			edges[i] = f.Blocks[position]
		}
		return edges
	}

	var values []*ir.Value
	readValue := func(b *ir.Block) *ir.Value {
		v := f.NewValue(ir.Pos{}, ir.OpNop, ir.Void)
		v.Block = b
		c.value(v)
		values = append(values, v)
		return v
	}
	for _, b := range f.Blocks {
		c.Flag(&b.Cold)
		wire.List(c.Stream, &b.Table, wire.Number)
		b.Preds = readEdges()
		b.Succs = readEdges()
		for range c.Length(0) {
			b.Values = append(b.Values, readValue(b))
		}
		b.Control = readValue(b)
	}

	for _, v := range values {
		v.Args = f.List(c.Length(0))
		for i := range v.Args {
			v.Args[i] = c.readArgument(f, values)
		}
	}
	return f.Freeze()
}

func (c coder) readArgument(f *ir.Func, values []*ir.Value) *ir.Value {
	var position int
	wire.Number(c.Stream, &position)
	if position != floats {
		return values[position]
	}
	var v ir.Value
	c.operation(&v)
	return f.Floating(v.Op, v.Type, v.Sym, v.Index, v.Aux)
}
