package native

import (
	"runtime"

	"github.com/graftgo/graft/internal/compiler/amd64/assembler"
	"github.com/graftgo/graft/internal/compiler/asm"
)

func instructionSet() asm.ISA { return assembler.New(runtime.GOOS) }
