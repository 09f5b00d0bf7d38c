//go:build amd64 || arm64

package link

import (
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/goabi"
)

var testArch = &object.Arch{CallReach: 1 << 27, AddressReach: 1 << 31}

// unitReaching returns a unit whose one function holds the distance to a symbol, and that symbol.
func unitReaching(t *testing.T) (*Unit, object.SymbolID) {
	if err := goabi.Check(); err != nil {
		t.Fatal(err)
	}
	symbols := new(Symbols)
	code := symbols.Add([]object.Symbol{{Key: "p.f"}, {Key: "p.v"}})
	f := veneer("p.f", make([]byte, 16))
	f.Symbol = code
	f.Relocs = []object.Reloc{{Symbol: code + 1, Kind: object.Relative}}
	return &Unit{Symbols: symbols, Funcs: []object.Func{*f}, Resolve: func() {}}, code + 1
}

func TestSectionsStayNearTheCode(t *testing.T) {
	for i := range 2200 { // At a granule for each, the last would be out of reach.
		u, v := unitReaching(t)
		u.Section = []Datum{{Datum: &object.Datum{Symbol: v}, Layout: &object.Layout{Size: 40, Align: 32}}}
		if err := Link(testArch, u); err != nil {
			t.Fatalf("link %d: %v", i, err)
		}
		if addr := u.Symbols.Addr(v); addr%32 != 0 {
			t.Fatalf("link %d put the variable at %#x", i, addr)
		}
	}
}

func TestReachIsCheckedBeforeAnythingIsResolved(t *testing.T) {
	for name, addr := range map[string]uintptr{"far": 1 << 56, "without an address": 0} {
		u, v := unitReaching(t)
		u.Symbols.Set(v, addr)
		u.Resolve = func() { t.Errorf("%s: Resolve has run", name) }
		if err := Link(testArch, u); err == nil || !strings.Contains(err.Error(), "cannot reach p.v") {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}
