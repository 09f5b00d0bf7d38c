// Package reflect holds the generic declarations of the standard package reflect.
package reflect

import (
	"embed"
	"reflect"

	"github.com/graftgo/graft/std/internal/table"
)

//go:embed reflect.go
var source embed.FS

// Generic is what this directory adds to the package's symbols.
var Generic = table.Generic{Source: &source}

// Stand-ins for the real names.
type (
	Type       = reflect.Type
	Value      = reflect.Value
	ValueError = reflect.ValueError
)

const Interface = reflect.Interface

func TypeOf(v any) Type { return reflect.TypeOf(v) }
