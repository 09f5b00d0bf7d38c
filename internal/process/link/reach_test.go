//go:build amd64 || arm64

package link

import (
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/goabi"
)

var testArch = &object.Arch{CallReach: 1 << 27, AddressReach: 1 << 31}

// The symbols of a test's unit.
const code, variable object.SymbolID = 1, 2

// unitReaching returns a unit whose one function holds the distance to the variable.
func unitReaching(t *testing.T, section ...Datum) (*Unit, Binding) {
	if err := goabi.Check(); err != nil {
		t.Fatal(err)
	}
	f := framelessFunc("p.f", make([]byte, 16))
	f.Symbol = code
	f.Relocs = []object.Reloc{{Symbol: variable, Kind: object.Relative}}
	symbols := []object.Symbol{{Key: "p.f"}, {Key: "p.v"}}
	u, err := LayOut(testArch, &Parts{Symbols: symbols, First: code, Funcs: []object.Func{*f}, Section: section})
	if err != nil {
		t.Fatal(err)
	}
	b := Binding{Symbols: new(Symbols), Resolve: func() {}}
	b.Symbols.Add(u)
	return u, b
}

func TestSectionsStayNearTheCode(t *testing.T) {
	for i := range 2200 { // At a granule for each, the last would be out of reach.
		u, b := unitReaching(t, Datum{Datum: &object.Datum{Symbol: variable}, Layout: &object.Layout{Size: 40, Align: 32}})
		if _, err := Link(testArch, u, b); err != nil {
			t.Fatalf("link %d: %v", i, err)
		}
		if addr := b.Symbols.Addr(variable); addr%32 != 0 {
			t.Fatalf("link %d put the variable at %#x", i, addr)
		}
	}
}

func TestReachIsCheckedBeforeAnythingIsResolved(t *testing.T) {
	for name, addr := range map[string]uintptr{"far": 1 << 56, "without an address": 0} {
		u, b := unitReaching(t)
		b.Symbols.Set(variable, addr)
		b.Resolve = func() { t.Errorf("%s: Resolve has run", name) }
		if _, err := Link(testArch, u, b); err == nil || !strings.Contains(err.Error(), "cannot reach p.v") {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}

func TestZerosTakeNoRoomInAUnit(t *testing.T) {
	const size, last = 64 << 20, 64<<20 - 8
	sparse := &object.Datum{Symbol: variable, Bytes: []byte{7}, Refs: []object.Ref{{Offset: last, Symbol: code, Addend: 3}}}
	u, b := unitReaching(t, Datum{Datum: sparse, Layout: &object.Layout{Size: size, Align: 8}})
	for _, c := range u.Chunks {
		if c.Content.Len() > maxGap {
			t.Errorf("a chunk has %d bytes", c.Content.Len())
		}
	}
	if _, err := Link(testArch, u, b); err != nil {
		t.Fatal(err)
	}
	word := func(offset uintptr) uintptr { return *(*uintptr)(goabi.Pointer(b.Symbols.Addr(variable) + offset)) }
	if word(0) != 7 || word(8) != 0 || word(last) != b.Symbols.Addr(code)+3 {
		t.Errorf("the variable has %#x, %#x ... %#x", word(0), word(8), word(last))
	}
}

func TestVeneerTablesAreBounded(t *testing.T) {
	w := goabi.NewTableWriter(nil)
	w.Add(framelessFunc("graft.veneer", make([]byte, 1<<24)), 0)
	if len(w.Data) > maxVeneerTables {
		t.Errorf("they take %d bytes", len(w.Data))
	}
}
