// Package cmp holds the generic declarations of the standard package cmp.
package cmp

import (
	"embed"

	"github.com/graftgo/graft/std/internal/table"
)

//go:embed cmp.go
var source embed.FS

// Generic is what this directory adds to the package's symbols.
var Generic = table.Generic{Source: &source}
