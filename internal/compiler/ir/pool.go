package ir

import (
	"slices"
	"sync"
)

// Compiling makes a great deal of short-lived memory, and collecting it would
// cost as much as the compiling. So functions and tables are used again.

// A store has the memory of a function's values and blocks, used or not.
type store struct {
	chunks [][]Value // values are taken from these in order
	chunk  int       // the next one to use
	spare  []Value   // what is left of the last one
	lists  []*Value  // the used part of the array that List cuts from
	blocks []*Block  // by ID
	graph  CFG       // what Func.cfg points to
	writer Builder   // for Rewrite
}

var funcs = sync.Pool{New: func() any { return new(Func) }}

// Release gives up f, to which nothing may refer any more, nor to its parts. It
// reports whether they were wiped, so that a stale pointer keeps nothing alive.
func (f *Func) Release() (wiped bool) {
	// Anything larger is left to the collector, so that the pool holds little memory.
	const maxValues, maxFloating = 1 << 14, 1024
	if f.numValues > maxValues {
		return false
	}
	for _, chunk := range f.chunks[:f.chunk] {
		clear(chunk)
	}
	clear(f.lists)
	clear(f.floating)
	if len(f.floating) > maxFloating {
		f.floating = nil
	}
	*f = Func{
		store:    store{chunks: f.chunks, lists: f.lists[:0], blocks: f.blocks, graph: f.graph},
		Blocks:   f.Blocks[:0],
		Vars:     f.Vars[:0],
		Slots:    f.Slots[:0],
		Sites:    f.Sites[:0],
		floating: f.floating,
	}
	funcs.Put(f)
	return true
}

func (s *store) newValue() *Value {
	if len(s.spare) == 0 {
		if s.chunk == len(s.chunks) {
			// Most functions are small, so chunks grow from 32 values to 1,024.
			size := 32 << min(s.chunk/2, 5)
			s.chunks = append(s.chunks, make([]Value, size))
		}
		s.spare = s.chunks[s.chunk]
		s.chunk++
	}
	v := &s.spare[0]
	s.spare = s.spare[1:]
	return v
}

// List returns n nil values, in memory that is the function's until it is released.
func (s *store) List(n int) []*Value {
	if len(s.lists)+n > cap(s.lists) {
		// The old array lives on for as long as the lists that were cut from it.
		size := min(2*cap(s.lists)+16, 1024)
		s.lists = make([]*Value, 0, max(n, size))
	}
	end := len(s.lists) + n
	s.lists = s.lists[:end]
	return s.lists[end-n : end : end]
}

func (s *store) newBlock(id ID) *Block {
	if int(id) == len(s.blocks) {
		s.blocks = append(s.blocks, new(Block))
	}
	b := s.blocks[id]
	*b = Block{ID: id, Values: b.Values[:0]}
	b.Preds = b.edges[:0:2]
	b.Succs = b.edges[2:2]
	return b
}

// A Pool lends out tables. It is safe for concurrent use.
type Pool[T any] struct{ pool sync.Pool }

// A Table is a slice that is on loan.
type Table[T any] struct {
	S    []T
	from *Pool[T]
}

// Get returns a table of n zero elements.
func (p *Pool[T]) Get(n int) *Table[T] {
	t, _ := p.pool.Get().(*Table[T])
	if t == nil {
		t = &Table[T]{from: p}
	}
	t.S = slices.Grow(t.S[:0], n)[:n]
	clear(t.S)
	return t
}

// Return gives the table back.
func (t *Table[T]) Return() { t.from.pool.Put(t) }

// The pools for the commonest tables.
var (
	Bools      Pool[bool]
	Ints       Pool[int32]
	Values     Pool[*Value]
	blockLists Pool[[]*Block]
	valueLists Pool[[]*Value]
)
