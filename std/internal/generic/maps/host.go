// Package maps holds the generic declarations of the standard package maps.
package maps

import (
	"embed"

	"github.com/graftgo/graft/std/internal/table"
)

//go:embed maps.go
var source embed.FS

// Generic is what this directory adds to the package's symbols.
var Generic = table.Generic{Source: &source}
