package disasm

import (
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi"
)

// The decoder's largest tables have a third of the pointers in the command's data. They never
// change. A test checks that the version of it in go.mod still has them.
var (
	//go:linkname opNames golang.org/x/arch/x86/x86asm.avxOpNames
	opNames []string
	//go:linkname map0F golang.org/x/arch/x86/x86asm.avxMap0F
	map0F avxMap
	//go:linkname map0F38 golang.org/x/arch/x86/x86asm.avxMap0F38
	map0F38 avxMap
	//go:linkname map0F3A golang.org/x/arch/x86/x86asm.avxMap0F3A
	map0F3A avxMap
)

// An avxMap has the forms of each opcode.
type avxMap = [256][]unsafe.Pointer

// StopScanning tells the collector to pass over the decoder's tables. This package need not
// have been initialised.
func StopScanning() {
	goabi.StopScanning(opNames)
	for _, opcodes := range []*avxMap{&map0F, &map0F38, &map0F3A} {
		goabi.StopScanning(opcodes[:])
		for _, forms := range opcodes {
			goabi.StopScanning(forms)
		}
	}
}
