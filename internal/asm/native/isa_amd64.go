package native

import (
	"runtime"

	"github.com/graftgo/graft/internal/asm"
	"github.com/graftgo/graft/internal/asm/x86"
)

func instructionSet() asm.ISA { return x86.New(runtime.GOOS) }
