package abi

import "testing"

func TestPCTablesRoundTrip(t *testing.T) {
	info := FuncInfo{FuncHeader: FuncHeader{Size: 400}}
	info.Tables[PCLine] = []PCValue{{8, 5}, {12, 6}, {12, 5}, {200, -1}, {300, 1 << 20}, {400, 7}}
	tables := info.Encode()
	for pc, want := range map[int32]int32{0: -1, 4: -1, 8: 5, 12: 5, 196: 5, 200: -1, 300: 1 << 20, 396: 1 << 20} {
		if got := tables.Value(PCLine, pc); got != want {
			t.Errorf("at %d got %d, want %d", pc, got, want)
		}
	}
}
