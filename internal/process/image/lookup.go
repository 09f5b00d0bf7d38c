package image

import (
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/descriptor"
	"github.com/graftgo/graft/internal/process/goabi"
)

var zeroElem [abi.MapMaxInline / abi.PtrSize]uint64

func init() {
	supportSymbols[object.OwnHasher] = descriptor.OwnHasher
	supportSymbols[object.ZeroElem] = &zeroElem
	supportSymbols[object.TextErrorItab] = goabi.TextErrorItab()
}
