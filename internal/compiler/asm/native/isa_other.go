//go:build !amd64 && !arm64

package native

import "github.com/graftgo/graft/internal/compiler/asm"

// Graft refuses to start on these processors, so nothing is assembled.
func instructionSet() asm.ISA { return nil }
