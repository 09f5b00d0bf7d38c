package disasm

import (
	"slices"
	"testing"
	"unsafe"
)

// A name that the decoder has dropped would be a new, empty variable.
func TestDecoderHasTheTables(t *testing.T) {
	if !slices.Contains(opNames, "VADDPD") {
		t.Errorf("the %d names of operations lack VADDPD", len(opNames))
	}
	hasForms := func(forms []unsafe.Pointer) bool { return len(forms) > 0 }
	for i, opcodes := range []*avxMap{&map0F, &map0F38, &map0F3A} {
		if !slices.ContainsFunc(opcodes[:], hasForms) {
			t.Errorf("map %d is empty", i)
		}
	}
}
