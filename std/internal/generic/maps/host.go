// Package maps holds the generic declarations of the standard package maps.
package maps

import (
	"embed"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/process/goabi/stdabi"
	"github.com/graftgo/graft/std/internal/table"
)

//go:embed maps.go
var source embed.FS

// Generic is what this directory adds to the package's symbols.
var Generic = table.Generic{Source: &source, Hidden: []host.Symbol{
	{Name: "cloneGroups", Kind: host.Func, Value: cloneGroups},
}}

// cloneGroups has the runtime copy a map. For guarded code it returns nil.
func cloneGroups(m any) any { return stdabi.CloneMap(m) }
