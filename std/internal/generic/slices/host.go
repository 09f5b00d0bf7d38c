// Package slices holds the generic declarations of the standard package slices.
package slices

import (
	"embed"

	"github.com/graftgo/graft/std/internal/table"
)

//go:embed edit.go iter.go search.go sort.go
var source embed.FS

// Generic is what this directory adds to the package's symbols.
var Generic = table.Generic{Source: &source}
