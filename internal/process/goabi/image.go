package goabi

import (
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
)

// KeepImageFormats takes out of package image's registry the formats, such as
// "png", that keep refuses. It has no lock, so nothing else may run meanwhile.
func KeepImageFormats(keep func(name string) bool) {
	registry := imageFormats()
	if registry == nil {
		return
	}
	all := reflect.ValueOf(registry.Load())
	kept := reflect.Zero(all.Type())
	for _, format := range all.Seq2() {
		if keep(format.FieldByName("name").String()) {
			kept = reflect.Append(kept, format)
		}
	}
	registry.Store(kept.Interface())
}

// imageFormats returns image.atomicFormats, or nil if it is empty. It is the one
// variable of the host that holds a []image.format.
//
//go:norace
//go:nocheckptr
func imageFormats() *atomic.Value {
	words := unsafe.Slice((*uintptr)(Pointer(host.bss)), (host.ebss-host.bss)/abi.PtrSize)
	for _, t := range HostTypes("[]image.format") {
		if i := slices.Index(words, t.Addr()); i >= 0 {
			return (*atomic.Value)(unsafe.Pointer(&words[i]))
		}
	}
	return nil
}
