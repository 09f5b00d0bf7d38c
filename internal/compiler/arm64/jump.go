package arm64

import (
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
)

// jumpThrough is an emit.JumpFunc.
//
//	adrp x16, page of word
//	add  x16, x16, #offset
//	ldr  x16, [x16]
//	br   x16
func jumpThrough(word *ir.Symbol) (text []byte, _ emit.Reloc) {
	e := encoder{&text}
	e.word(opAdrp | orZero(scratch))
	e.addImm(opAdd, 8, scratch, scratch, 0)
	e.access(load, 8, scratch, at(scratch, 0))
	e.jumpIndirect(scratch)
	return text, emit.Reloc{Kind: object.Address, Sym: word}
}
