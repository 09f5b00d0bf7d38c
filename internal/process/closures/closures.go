// Package closures remembers what the closures of loaded code capture. A funcval
// does not say: it has no descriptor, and only its code knows its layout.
//
// The compiler writes here and package inspect reads, so that neither imports the other.
package closures

import (
	"reflect"
	"sync"
)

// Reader is the path of the package that reads the record.
const Reader = "github.com/graftgo/graft/inspect"

// Wanted is set while that package is initialised. In a program that does not
// link it, nothing need be recorded.
var Wanted bool

// A Capture is a field of a funcval.
type Capture struct {
	Name   string
	Type   reflect.Type
	Offset uintptr
	ByRef  bool // the field points to a Type
}

var layouts sync.Map // from the entry of the code to its []Capture

// Add records the captures of every funcval whose code starts at entry.
func Add(entry uintptr, captures []Capture) { layouts.Store(entry, captures) }

// Remove forgets them.
func Remove(entry uintptr) { layouts.Delete(entry) }

// Lookup returns what was recorded for entry, or nil.
func Lookup(entry uintptr) []Capture {
	recorded, _ := layouts.Load(entry)
	captures, _ := recorded.([]Capture)
	return captures
}
