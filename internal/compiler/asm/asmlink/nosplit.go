package asmlink

import (
	"fmt"
	"sort"

	"github.com/graftgo/graft/internal/compiler/asm"
	"github.com/graftgo/graft/internal/object/abi"
)

// A function that has checked its stack leaves room for a few hundred bytes more.
// A chain of NOSPLIT functions that needs more would write over whatever lies
// below the stack, so it is refused, as the toolchain's linker refuses it.

// The height of a definition is the stack that it and its NOSPLIT callees need, or one of these.
const (
	unmeasured = 0
	measuring  = -1
)

// heightLimit leaves room for the return address of the first call in the chain.
const heightLimit = abi.StackNoSplit - abi.PtrSize

func (s *Set) checkNoSplit(d *definition) error {
	if d.text.Flags&asm.NoSplit == 0 {
		return nil
	}
	if height := s.height(d); height > heightLimit {
		const format = "nosplit stack overflow: %s and the NOSPLIT functions that it calls need %d bytes, and the limit is %d"
		return fmt.Errorf(format, d.text.Symbol, height, heightLimit)
	}
	return nil
}

// height returns the stack that a NOSPLIT function needs below its return address.
func (s *Set) height(d *definition) int64 {
	if d.height != unmeasured {
		return d.height
	}
	d.height = measuring
	t := d.text
	var height int64
	for _, v := range t.SP {
		height = max(height, int64(v.Value))
	}
	for _, r := range t.Relocs {
		callee := s.scopeOf(r.Symbol, d.file)[r.Symbol.Name]
		if r.Kind != asm.Call || callee == nil || callee.text == nil || callee.text.Flags&asm.NoSplit == 0 {
			continue
		}
		frame := frameAt(t, r.Offset)
		switch below := s.height(callee); {
		case below != measuring:
			height = max(height, frame+below)
		case frame > 0:
			// Each turn of this cycle takes more stack. A cycle of tail jumps takes none.
			height = max(height, heightLimit+frame)
		}
	}
	d.height = height
	return height
}

// frameAt returns how far the stack pointer has moved down at offset pc.
func frameAt(t *asm.Text, pc int32) int64 {
	after := sort.Search(len(t.SP), func(i int) bool { return t.SP[i].PC > pc })
	return int64(t.SP[after-1].Value)
}
