package image

import (
	"reflect"
	"runtime"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/descriptor"
	"github.com/graftgo/graft/internal/process/fingerprint"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/inframe"
)

// Facts answers the compiler's questions about this process. No answer is an
// address, and each holds in any process that runs the same binary.
type Facts struct {
	// EntryABI0 is as in Config.
	EntryABI0 func(name string) (uintptr, error)
}

// CodeName returns the linker's name for the code of fn. It reports false for a
// closure, which must be called through its funcval.
func (Facts) CodeName(fn reflect.Value) (name string, static bool) {
	entry, static := goabi.StaticCode(goabi.Funcval(fn))
	if !static {
		return "", false
	}
	return runtime.FuncForPC(entry).Name(), true
}

// MethodName returns the linker's name for the method of recv with the given key.
func (Facts) MethodName(recv reflect.Type, key string) string {
	entry, err := hostMethod(recv, key)
	if err != nil {
		panic(err)
	}
	return runtime.FuncForPC(entry).Name()
}

// Fingerprint returns the fingerprint of the code of fn, which is no closure, or "".
func (Facts) Fingerprint(fn reflect.Value) string { return fingerprint.Of(fn.Pointer()) }

// MethodFingerprint is Fingerprint for the method of recv with the given key.
func (Facts) MethodFingerprint(recv reflect.Type, key string) string {
	entry, _ := hostMethod(recv, key)
	return fingerprint.Of(entry)
}

// HasFrameVariant reports whether package inframe has a variant of the function with the given linker's name.
func (Facts) HasFrameVariant(name string) bool {
	_, ok := inframe.Find(name)
	return ok
}

// IsPermanent reports whether a function's funcval, or the variable that a pointer
// points to, lies in the host's binary, and so is never freed.
func (Facts) IsPermanent(v reflect.Value) bool {
	var p unsafe.Pointer
	if v.Kind() == reflect.Func {
		p = goabi.Funcval(v)
	} else {
		p = v.UnsafePointer()
	}
	return goabi.InHost(p)
}

// TypeHash returns the hash in the descriptor of t.
func (Facts) TypeHash(t reflect.Type) uint32 { return goabi.TypeOf(t).Hash() }

// CheckLinked reports why a symbol of kind LinkedFunc, LinkedFuncABI0 or LinkedVar
// could not be linked. The error matches object.ErrUndefined if there is no such name.
func (f Facts) CheckLinked(kind object.SymbolKind, name string) error {
	l := linking{Image: &Image{cfg: Config{EntryABI0: f.EntryABI0}}}
	_, err := l.find(object.Symbol{Kind: kind, Key: name})
	return err
}

// HasUsualMapGroups reports whether the groups of a map are as package abi describes them.
func (Facts) HasUsualMapGroups() bool { return goabi.HasUsualGroups() }

// CanFind reports whether linking would find the given type of the host by its recipe alone.
func (Facts) CanFind(recipe *object.Type, host reflect.Type) bool {
	return descriptor.CanFind(recipe, host)
}
