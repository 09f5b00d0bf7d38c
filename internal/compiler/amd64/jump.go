package amd64

import (
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
)

// jumpThrough is an emit.JumpFunc.
//
//	LEAQ word, R12
//	JMP  (R12)
func jumpThrough(word *ir.Symbol) (text []byte, _ emit.Reloc) {
	e := encoder{&text}
	e.inst(opLea, 8, scratch, at(rip, 0))
	e.jumpIndirect(at(scratch, 0))
	return text, emit.Reloc{Kind: object.Address, Sym: word}
}
