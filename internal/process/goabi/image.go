package goabi

import (
	"reflect"
	"sync/atomic"
	"unsafe"
)

// KeepImageFormats takes out of package image's registry the formats, such as
// "png", that keep refuses. It takes no lock, so nothing else may run meanwhile.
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

// imageFormats returns image.atomicFormats, or nil if it is empty. An atomic.Value starts
// with the type of what it holds, and this is the one variable that holds a []image.format.
//
//go:norace
//go:nocheckptr
func imageFormats() *atomic.Value {
	words := bssWords()
	for _, t := range HostTypes("[]image.format") {
		for i, word := range words {
			if word == t.Addr() {
				return (*atomic.Value)(unsafe.Pointer(&words[i]))
			}
		}
	}
	return nil
}
