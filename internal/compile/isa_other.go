//go:build !(amd64 && (linux || darwin))

package compile

import "github.com/graftgo/graft/internal/emit"

func nativeISA() *emit.ISA { return nil }
