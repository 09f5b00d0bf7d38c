//go:build (linux && !android) || (darwin && !ios)

package compile

import (
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/graftgo/graft/internal/compiler/arm64"
	"github.com/graftgo/graft/internal/compiler/emit"
)

var nativeISA = sync.OnceValue(func() *emit.ISA { return arm64.New(arm64.Features{LSE: cpu.ARM64.HasATOMICS}) })
