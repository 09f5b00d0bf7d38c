//go:build linux || darwin

package compile

import (
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/graftgo/graft/internal/amd64"
	"github.com/graftgo/graft/internal/emit"
)

var nativeISA = sync.OnceValue(func() *emit.ISA {
	x := &cpu.X86
	return amd64.New(amd64.Features{SSE41: x.HasSSE41, POPCNT: x.HasPOPCNT, AVX: x.HasAVX, FMA: x.HasFMA, BMI: x.HasBMI1 && x.HasBMI2})
})
