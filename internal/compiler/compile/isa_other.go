//go:build !((amd64 || arm64) && (linux || darwin) && !android && !ios) && !(amd64 && windows)

package compile

import "github.com/graftgo/graft/internal/compiler/emit"

func nativeISA() *emit.ISA { return nil }
