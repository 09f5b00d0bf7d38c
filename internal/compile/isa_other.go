//go:build !((amd64 || arm64) && (linux || darwin) && !android && !ios) && !(amd64 && windows)

package compile

import "github.com/graftgo/graft/internal/emit"

func nativeISA() *emit.ISA { return nil }
