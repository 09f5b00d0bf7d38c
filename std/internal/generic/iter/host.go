// Package iter holds the generic declarations of the standard package iter.
package iter

import (
	"embed"
	"iter"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/std/internal/table"
)

//go:embed iter.go
var source embed.FS

// Generic is what this directory adds to the package's symbols.
var Generic = table.Generic{Source: &source, Hidden: []host.Symbol{
	{Name: "pull", Kind: host.Func, Value: pull},
	{Name: "pull2", Kind: host.Func, Value: pull2},
}}

// pull and pull2 run body as a coroutine. Only the real Pull can switch to one
// directly and carry panics and Goexit across; the values travel beside it.
func pull(body func(yield func(signal) bool)) (next func() (signal, bool), stop func()) {
	return iter.Pull(body)
}

func pull2(body func(yield func(signal, signal) bool)) (next func() (signal, signal, bool), stop func()) {
	return iter.Pull2(body)
}
