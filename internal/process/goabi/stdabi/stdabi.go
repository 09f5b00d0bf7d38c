// Package stdabi is the part of goabi that reaches into packages of the standard
// library which a host may not use at all, such as database/sql and testing.
//
// It imports none of them, so it adds nothing to a host that does not. A caller
// must import the package that a function here names.
package stdabi

import (
	"reflect"
	_ "unsafe" // for go:linkname
)

// ConvertAssign stores a value from a database driver in *dest, as sql.Rows.Scan
// would. Package database/sql promises to keep it for those who link to it.
//
//go:linkname ConvertAssign database/sql.convertAssign
func ConvertAssign(dest, src any) error

// CloneMap returns a copy of the map in m, which is not nil. It copies whole groups, and hashes nothing.
//
//go:linkname CloneMap maps.clone
func CloneMap(m any) any

// SetPanicOnExit0 makes os.Exit(0) panic, as package testing wants while a test runs.
// Go keeps the name open for build systems other than its own.
//
//go:linkname SetPanicOnExit0 internal/testlog.SetPanicOnExit0
func SetPanicOnExit0(on bool)

// TestExitCode returns the status that Run has left in m, a *testing.M.
func TestExitCode(m any) int {
	return int(reflect.ValueOf(m).Elem().FieldByName("exitCode").Int())
}

// SetJSONFuncType sets the type that the one function in list applies to. The list
// is a *Marshalers or an *Unmarshalers of encoding/json/v2, which offers no way to
// choose that type at run time.
func SetJSONFuncType(list any, t reflect.Type) {
	funcs := reflect.ValueOf(list).Elem().FieldByName("fncVals")
	field := funcs.Index(0).FieldByName("typ")
	// Reflect refuses to set an unexported field, but not a variable at its address.
	variable := reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
	variable.Set(reflect.ValueOf(t))
}
