package engine

import "github.com/graftgo/graft/internal/compiler/compile"

// Assembly is what an engine needs to compile packages that have .s files. Only a
// host that imports package asm links these.
type Assembly struct {
	Assemble compile.Assembler
	// HostEntry returns the entry under ABI0 of the host's function with the given linker name.
	HostEntry func(name string) (uintptr, error)
}

var assembly Assembly

// RegisterAssembly lets the engines that allow unsafe code use assembly. It must
// be called from an initialiser.
func RegisterAssembly(a Assembly) { assembly = a }
