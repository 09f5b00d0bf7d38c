package guard

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
)

// A stand-in is what guarded code uses in place of a function or a variable of the host,
// such as os.Exit or os.Stdout. Two tables list them all. The compiler asks
// [Policy] whether a name is in them, and the linker asks an [Instance] for its value.
//
// This file has the rows for statements, exits and goroutines. Other files add theirs with [Register]. So do
// the packages under process/standin, of which a host links only those that it grants.

// A StandIn replaces a function. It has the type of that function, or takes the
// receiver first if it replaces a method. It may keep its arguments: the compiler
// assumes that they escape, unless it is told otherwise.
type StandIn struct {
	// One of these two is set.
	//
	// fixed is the same for all instances. It captures nothing, so code may call it directly.
	fixed any
	// bind returns the stand-in of an instance, or nil if that one uses the host's function.
	bind func(*Instance) any

	// diverted, if set, replaces a method in calls through an interface. See [Divert].
	diverted any
	// receiver is that of the method, if it is a private type that diverted cannot name.
	receiver reflect.Type

	// keepsNoMore says that the stand-in keeps only those of its arguments that the host's function does.
	keepsNoMore bool
}

// Fixed returns the stand-in that is fn in all instances. Fn must capture nothing.
func Fixed(fn any) StandIn { return StandIn{fixed: fn} }

// Bound returns the stand-in that bind makes for each instance.
func Bound(bind func(*Instance) any) StandIn { return StandIn{bind: bind} }

// Diverted returns s with fn for calls of the method through an interface. Fn must capture
// nothing, but can ask for its [Caller].
func (s StandIn) Diverted(fn any) StandIn {
	s.diverted = fn
	return s
}

// KeepingNoMore returns s with the promise that it keeps only what the host's function
// does of its arguments, so that the others may stay in the caller's frame.
func (s StandIn) KeepingNoMore() StandIn {
	s.keepsNoMore = true
	return s
}

// Funcs has stand-ins by the names of what they replace, in the form of types.Func.FullName.
type Funcs map[string]StandIn

// Register adds to the stand-ins for functions. It is for the initialisers of packages.
func Register(funcs Funcs) {
	maps.Copy(funcStandIns, funcs)
	diversions.Store(nil)
}

// RegisterVar says how an instance gets its own variable, where a copy of the host's will
// not do. Make is called once for each, and returns nil if that is to use the host's.
func RegisterVar[T any](key string, make func(*Instance) *T) {
	varStandIns[key] = func(in *Instance) unsafe.Pointer { return unsafe.Pointer(make(in)) }
}

var funcStandIns = Funcs{
	// Statements.
	object.GoStatement:         Bound(func(in *Instance) any { return in.Goroutine }),
	object.GoWithLockStatement: Bound(func(in *Instance) any { return in.goroutineWithLock }),
	object.PrintStatement:      Bound(func(in *Instance) any { return in.print }),

	// What would end the host's process or its goroutine.
	"os.Exit":        Fixed(exit),
	"syscall.Exit":   Fixed(exit),
	"runtime.Goexit": Fixed(goexit),

	// A wait that a stop must be able to end. Those of package sync are in sync.go.
	"time.Sleep": Fixed(sleep),

	// The runtime's way to copy a map would get past both its lock and the meter.
	"maps.cloneGroups": Fixed(func(any) any { return nil }),

	// What runs loaded code on another goroutine. Package std implements iter.Pull, iter.Pull2
	// and runtime.AddCleanup, which are generic, with the unexported functions here.
	"(*sync.WaitGroup).Go": Bound(func(in *Instance) any { return in.waitGroupGo }).Diverted(divertedGo),
	"iter.pull":            Bound(func(in *Instance) any { return in.pull }),
	"iter.pull2":           Bound(func(in *Instance) any { return in.pull2 }),
	"time.AfterFunc":       Bound(func(in *Instance) any { return in.timeAfterFunc }),
	"context.AfterFunc":    Bound(func(in *Instance) any { return in.contextAfterFunc }),
	"runtime.SetFinalizer": Bound(func(in *Instance) any { return in.setFinalizer }),
	"runtime.addCleanup":   Bound(func(in *Instance) any { return in.addCleanup }),
}

// varStandIns gives the address of an instance's own variable, or nil if it uses the host's.
// Of any other variable of the standard library it has a copy; see hostvar.go.
var varStandIns = map[string]func(*Instance) unsafe.Pointer{
	object.MeterVar: func(in *Instance) unsafe.Pointer { return unsafe.Pointer(in) },

	"os.Stdin":  func(in *Instance) unsafe.Pointer { return unsafe.Pointer(in.stdinVar()) },
	"os.Stdout": func(in *Instance) unsafe.Pointer { return unsafe.Pointer(in.stdoutVar()) },
	"os.Stderr": func(in *Instance) unsafe.Pointer { return unsafe.Pointer(in.stderrVar()) },

	"os.Args":          func(in *Instance) unsafe.Pointer { return unsafe.Pointer(ownFlags.Of(in).args) },
	"flag.CommandLine": func(in *Instance) unsafe.Pointer { return unsafe.Pointer(ownFlags.Of(in).commandLine) },
	"flag.Usage":       func(in *Instance) unsafe.Pointer { return unsafe.Pointer(ownFlags.Of(in).usage) },
}

// Func returns what loaded code calls in place of the host's function or method with
// the given key. It reports false if the code is to call the host's own.
func (in *Instance) Func(key string) (reflect.Value, bool) {
	s := funcStandIns[key]
	fn := s.fixed
	if s.bind != nil {
		fn = s.bind(in)
	}
	return reflect.ValueOf(fn), fn != nil
}

// A Policy tells the compiler what guarded code may not use as it is. The answers do
// not depend on any instance's Config, so one object serves them all.
type Policy struct {
	Imports Imports
}

// ReplacesFunc reports whether a function or method may have a stand-in, and whether
// that is fixed: the same for all instances, and no closure.
func (p Policy) ReplacesFunc(key string) (replaced, fixed bool) {
	s, ok := funcStandIns[key]
	if !ok || p.Imports.IsGiven(key) {
		return false, false
	}
	return true, s.fixed != nil
}

// KeepsNoMore reports whether what escapes from a function's stand-in is what escapes from the function.
func (Policy) KeepsNoMore(key string) bool { return funcStandIns[key].keepsNoMore }

// ReplacesVar reports whether a variable may have a stand-in.
func (p Policy) ReplacesVar(key string) bool {
	_, copied := copiedVar(p.Imports, key)
	return copied || varStandIns[key] != nil && !p.Imports.IsGiven(key)
}

// Diverts reports whether a call of an interface's method needs Divert. Its type has no receiver.
func (Policy) Diverts(method string, typ fmt.Stringer) bool {
	types := loadDiversions().types[method]
	return types != nil && slices.Contains(types, typ.String())
}

// FreeDepth returns the bytes of stack that a goroutine may use before its depth is checked.
func (Policy) FreeDepth() int64 { return freeDepth }
