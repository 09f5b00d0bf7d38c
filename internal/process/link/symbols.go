package link

import (
	"fmt"

	"github.com/graftgo/graft/internal/object"
)

// Symbols has the address of each symbol of an instance's objects. The zero value has none.
type Symbols struct {
	addrs []uintptr // 0 until it is known
}

// Add makes room for the symbols of the next unit.
func (s *Symbols) Add(u *Unit) { s.addrs = append(s.addrs, make([]uintptr, len(u.Places))...) }

// Set gives a symbol its address.
func (s *Symbols) Set(id object.SymbolID, addr uintptr) { s.addrs[id-1] = addr }

// Addr returns the address of a symbol, or 0 if it has none yet.
func (s *Symbols) Addr(id object.SymbolID) uintptr { return s.addrs[id-1] }

// target returns the address of a symbol that must have one.
func (s *Symbols) target(id object.SymbolID) uintptr {
	addr := s.addrs[id-1]
	if addr == 0 {
		panic(undefinedSymbol(id))
	}
	return addr
}

type undefinedSymbol object.SymbolID

func (id undefinedSymbol) Error() string { return fmt.Sprintf("link: symbol %d is undefined", int(id)) }
