// Package rand holds the generic declarations of the standard package math/rand/v2.
package rand

import (
	"embed"
	"math/rand/v2"

	"github.com/graftgo/graft/std/internal/table"
)

//go:embed rand.go method_go127.go.txt
var source embed.FS

// Generic is what this directory adds to the package's symbols.
var Generic = table.Generic{Source: &source}

// Uint64N stands in for the real name.
func Uint64N(n uint64) uint64 { return rand.Uint64N(n) }
