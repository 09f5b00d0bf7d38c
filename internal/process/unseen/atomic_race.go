//go:build race

package unseen

import "sync/atomic"

// These are atomic variables for statistics and hints. Whoever loads one is not ordered after whoever has changed it.
type (
	Bool   struct{ atomic.Bool }
	Int64  struct{ atomic.Int64 }
	Uint32 struct{ atomic.Uint32 }
)

func (b *Bool) Store(value bool) { b.Swap(value) }

func (b *Bool) Swap(value bool) (old bool) {
	Begin()
	defer End()
	return b.Bool.Swap(value)
}

func (n *Int64) Store(value int64) {
	Begin()
	defer End()
	n.Int64.Store(value)
}

func (n *Int64) Add(delta int64) int64 {
	Begin()
	defer End()
	return n.Int64.Add(delta)
}

func (n *Uint32) Add(delta uint32) uint32 {
	Begin()
	defer End()
	return n.Uint32.Add(delta)
}
