//go:build (linux && !android) || (darwin && !ios) || windows

package compile

import (
	"runtime"
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/graftgo/graft/internal/compiler/amd64"
	"github.com/graftgo/graft/internal/compiler/emit"
)

var nativeISA = sync.OnceValue(func() *emit.ISA {
	x := &cpu.X86
	isa := amd64.New(amd64.Features{
		SSE41:  x.HasSSE41,
		POPCNT: x.HasPOPCNT,
		AVX:    x.HasAVX,
		FMA:    x.HasFMA,
		BMI:    x.HasBMI1 && x.HasBMI2,
	})
	// On Windows, the runtime's isgoexception disowns a fault outside the host's own text.
	isa.Target.ExplicitFaults = runtime.GOOS == "windows"
	return isa
})
