// Package asm lets loaded code use Go assembly. Import it for its effect:
//
//	import _ "github.com/graftgo/graft/asm"
//
// An engine whose Config has Unsafe set then assembles the .s files of what it
// loads, and selects files by the build tags of gc with cgo off. Any other
// engine sets the tags purego and noasm, by which libraries leave their assembly out.
//
// Guards do not reach into assembly: a loop in it cannot be stopped, and a
// mistake in it can end the process.
package asm

import (
	"github.com/graftgo/graft/internal/compiler/asm/native"
	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/process/goabi"
)

func init() {
	engine.RegisterAssembly(engine.Assembly{Assemble: native.Assemble, HostEntry: goabi.LookupFuncABI0})
}
