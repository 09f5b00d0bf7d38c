package link

import (
	"slices"

	"github.com/graftgo/graft/internal/object"
)

// Symbols has the address of each symbol of an instance's objects. The zero value has none.
type Symbols struct {
	entries []symbol
}

type symbol struct {
	*object.Symbol
	addr uintptr // 0 until it is known
}

// Add appends the symbols of the next object, and returns the number of the first.
func (s *Symbols) Add(symbols []object.Symbol) object.SymbolID {
	first := object.SymbolID(s.len() + 1)
	s.entries = slices.Grow(s.entries, len(symbols))
	for i := range symbols {
		s.entries = append(s.entries, symbol{Symbol: &symbols[i]})
	}
	return first
}

// Set gives a symbol its address.
func (s *Symbols) Set(id object.SymbolID, addr uintptr) { s.entries[id-1].addr = addr }

// Addr returns the address of a symbol, or 0 if it has none yet.
func (s *Symbols) Addr(id object.SymbolID) uintptr { return s.entries[id-1].addr }

func (s *Symbols) len() int { return len(s.entries) }

func (s *Symbols) key(id object.SymbolID) string { return s.entries[id-1].Key }

// target returns what a reference comes to. The symbol must have its address.
func (s *Symbols) target(id object.SymbolID, addend int64) uintptr {
	if s.Addr(id) == 0 {
		panic("link: undefined symbol " + s.key(id))
	}
	return s.Addr(id) + uintptr(addend)
}
