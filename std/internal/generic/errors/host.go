// Package errors holds the generic declarations of the standard package errors.
package errors

import (
	"embed"

	"github.com/graftgo/graft/std/internal/table"
)

//go:embed errors.go
var source embed.FS

// Generic is what this directory adds to the package's symbols.
var Generic = table.Generic{Source: &source}
