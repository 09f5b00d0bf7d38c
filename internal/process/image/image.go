// Package image binds an object to this process and to one instance.
//
// A [Flattener] first lays the object out, once for all its instances. Linking then has
// four steps, in an order that the addresses dictate:
//
//  1. Find what the process has already: the host's types, functions and variables.
//  2. Place the code and the static data (package link).
//  3. Make the descriptors, whose methods are in that code, and allocate the variables.
//  4. Fill in every reference, and make the code executable.
//
// Only the first two can find that an object does not fit: the host lacks something, or
// a symbol is out of the code's reach. So such an object leaves no descriptor or function
// behind in the runtime's tables. The last step fails only if the system refuses to make
// memory executable, and then that memory is never used again.
package image

import (
	"reflect"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/guard"
)

// A Config says what an image is bound to.
type Config struct {
	Arch *object.Arch

	// Granted returns the host's function, or a pointer to its variable, for a
	// key such as "net/http.Get".
	Granted func(key string) (reflect.Value, bool)
	// EntryABI0 is goabi.LookupFuncABI0, or nil in a host that has no assembly.
	EntryABI0 func(name string) (uintptr, error)

	// Instance has the stand-ins for guarded code. It is nil for other code.
	Instance *guard.Instance

	// Sole says that the process will run this program and no other. Its
	// variables then lie in a data section, and not on the heap.
	Sole bool
	// Session says that further objects will be linked after the first.
	Session bool
}

// An Image is a program in memory. Link and Release must not overlap a call of any
// other method. Until Release its variables stay alive, even if the Image does not.
type Image struct {
	cfg    Config
	tables *tables // nil once no more objects can come
	err    error   // of a link that failed

	inits       []func()
	exports     map[string]reflect.Value
	text        []textRange
	loadedTypes []*goabi.Type // the descriptors that have been made for the program's own types
	anchors     *anchors
	latest      *Part

	// These say what must outlast Release; see link.Remains.
	keepAll, keepStatic bool
}

type textRange struct{ start, end uintptr }

// New returns an image that has no code yet.
func New(cfg Config) *Image {
	return &Image{cfg: cfg, tables: new(tables), anchors: newAnchors()}
}

// hasUnguardedHeapVariables reports whether the code has neither an instance nor a data section
// to tell its variables from other objects. A section for each of a host's programs would
// slow every collection and traceback for good; see goabi.DataSection.Register.
func (img *Image) hasUnguardedHeapVariables() bool { return img.cfg.Instance == nil && !img.cfg.Sole }

// Inits returns the initialisers of the latest object, in the order in which to call them.
func (img *Image) Inits() []func() { return img.inits }

// Lookup returns an export of the latest object: a function, or a pointer to a variable.
func (img *Image) Lookup(name string) (reflect.Value, bool) {
	v, ok := img.exports[name]
	return v, ok
}

// Addr returns the address of a symbol. Only the image of a session keeps those.
func (img *Image) Addr(id object.SymbolID) uintptr { return img.tables.symbols.Addr(id) }

// Contains reports whether pc is in the image's code.
func (img *Image) Contains(pc uintptr) bool {
	for _, r := range img.text {
		if r.start <= pc && pc < r.end {
			return true
		}
	}
	return false
}
