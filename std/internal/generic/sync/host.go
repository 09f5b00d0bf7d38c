// Package sync holds the generic declarations of the standard package sync.
package sync

import (
	"embed"
	"sync"

	"github.com/graftgo/graft/std/internal/table"
)

//go:embed once.go
var source embed.FS

// Generic is what this directory adds to the package's symbols.
var Generic = table.Generic{Source: &source}

// Once stands in for the real name.
type Once = sync.Once
