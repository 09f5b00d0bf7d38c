package link

import (
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/goabi"
)

// SharesModule reports whether two units lie in one module.
func (p Placement) SharesModule(other Placement) bool { return p.module == other.module }

// MoveLines corrects the line numbers of all the functions in the module of a unit. If that
// has no room left for their tables, some keep the numbers that they had.
func MoveLines(p Placement, move *object.LineMove) {
	linker.Lock()
	defer linker.Unlock()
	m := p.module
	goabi.MoveLines(m.runtime, move, func(n int) bool { return m.fits(sizes{tables: n}) && m.commit(sizes{tables: n}) == nil })
}
