package native

import (
	"github.com/graftgo/graft/internal/arm64/assembler"
	"github.com/graftgo/graft/internal/asm"
)

func instructionSet() asm.ISA { return assembler.ISA{} }
