package graft

import (
	"context"
	"fmt"
	"reflect"

	"github.com/graftgo/graft/internal/engine"
)

// A Package is one instance of a loaded package. It is safe for concurrent use,
// and lives until it or its engine is closed.
type Package struct {
	pkg *engine.Package
}

// Lookup returns an exported function of pkg as a T, or the address of an
// exported variable of type V as a T that is *V. The function is an ordinary
// func value, and can be called until the package is closed.
func Lookup[T any](pkg *Package, name string) (T, error) {
	var result T
	v, err := pkg.pkg.Lookup(name)
	if err != nil {
		return result, err
	}
	to := reflect.ValueOf(&result).Elem()
	if !v.Type().AssignableTo(to.Type()) {
		what := pkg.pkg.Path() + "." + name
		if v.Kind() == reflect.Pointer {
			what = "&" + what
		}
		return result, fmt.Errorf("graft: %s has type %s, not %s", what, v.Type(), to.Type())
	}
	to.Set(v)
	return result, nil
}

// Do is [Engine.Do] for a call into this package. The call has the package's [Limits] and
// name, and of all packages only this one's Close waits for it.
//
// Once Close has been called, Do returns [ErrClosed] without calling fn.
func (p *Package) Do(ctx context.Context, fn func()) error {
	return p.pkg.Do(ctx, fn)
}

// Stats say what a package is doing.
type Stats struct {
	Calls      int   // under [Package.Do], in flight
	Goroutines int   // that its code has started, alive
	Allocated  int64 // the bytes that its code has ever allocated
}

// Stats returns the package's figures as they are now.
func (p *Package) Stats() Stats {
	return Stats(p.pkg.Stats())
}

// Close retires the instance. To reload a package, load it again, switch to the
// new instance, and then close the old one.
//
// Close first waits for the calls in flight under [Package.Do], and for all under
// [Engine.Do], since any of those may yet use the package. If ctx ends first, it stops
// those that are inside the package, carries on, and returns the context's error.
//
// It then stops the instance's goroutines, giving them at most 200 ms to unwind,
// closes the listeners, connections and files that it has opened, drops its timers,
// cleanups, finalizers, signals and registrations, and lets go of its memory. From then
// on a call of its functions or methods panics with [ErrClosed]. The strings and other
// values that it has handed out stay safe to hold, compare and reflect on. Closing it again does nothing.
func (p *Package) Close(ctx context.Context) error {
	return p.pkg.Close(ctx)
}
