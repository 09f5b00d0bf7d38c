// Package runtime holds the generic declarations of the standard package runtime.
package runtime

import (
	"embed"
	"reflect"
	"runtime"
	"unsafe"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/std/internal/table"
)

//go:embed cleanup.go
var source embed.FS

// Generic is what this directory adds to the package's symbols.
var Generic = table.Generic{Source: &source, Hidden: []host.Symbol{
	{Name: "addCleanup", Kind: host.Func, Value: addCleanup},
}}

// Cleanup stands in for the real name.
type Cleanup = runtime.Cleanup

// addCleanup arranges for run to be called once ptr is unreachable. If arg is a
// pointer, the runtime is shown it, to check that it does not keep ptr alive.
func addCleanup(ptr unsafe.Pointer, run func(), arg any) Cleanup {
	var shown unsafe.Pointer
	if v := reflect.ValueOf(arg); v.Kind() == reflect.Pointer || v.Kind() == reflect.UnsafePointer {
		shown = v.UnsafePointer()
	}
	return runtime.AddCleanup((*byte)(ptr), func(unsafe.Pointer) { run() }, shown)
}
