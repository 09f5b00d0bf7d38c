package native

import (
	"github.com/graftgo/graft/internal/compiler/arm64/assembler"
	"github.com/graftgo/graft/internal/compiler/asm"
)

func instructionSet() asm.ISA { return assembler.ISA{} }
