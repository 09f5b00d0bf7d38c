package goabi

import (
	"fmt"
	"strings"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi/linkname"
	"github.com/graftgo/graft/internal/process/goabi/linkname/abi0"
	_ "github.com/graftgo/graft/internal/process/goabi/linkname/core" // the runtime's open symbols
)

// This file finds the host's symbols by the names that the linker gives them,
// such as "runtime.nanotime" or "reflect.(*rtype).Align", for go:linkname and
// for assembly. Like the linker, it keeps most of the standard library closed.

func undefined(name string) error {
	return fmt.Errorf("relocation target %s %w", name, object.ErrUndefined)
}

func closed(name string) error { return fmt.Errorf("invalid reference to %s", name) }

// LookupFunc returns the entry of a function of the host under ABIInternal.
func LookupFunc(name string) (uintptr, error) {
	symbol, open := linkname.Find(name)
	if open && symbol.Func != nil {
		return funcPC(symbol.Func), nil
	}
	entry := FindFunc(name)
	if entry == 0 {
		return 0, undefined(name)
	}
	if linkname.IsStandard(name) && !isMethod(name) {
		return 0, closed(name)
	}
	return entry, nil
}

// isMethod reports whether name is that of a method. Once gc has read a type from
// export data, it refers to its methods by number, and the linker checks only
// references by name. So a closed method gets through, and libraries rely on that.
func isMethod(name string) bool {
	_, local := object.SplitSymbol(name)
	return strings.Contains(local, ".")
}

// LookupFuncABI0 returns the entry of a function of the standard library under
// ABI0, which is what assembly calls. A host that never calls LookupFuncABI0 does
// not link those entries.
func LookupFuncABI0(name string) (uintptr, error) {
	if kept.x.n != 0 { // never, but the linker cannot tell
		kept.x.e = &abi0.Tables
	}
	for _, h := range []abi.Helper{abi.Morestack, abi.MorestackNoCtxt} {
		if name == h.String() {
			return HelperAddr(h), nil // the assembler itself writes calls of these
		}
	}
	internal, err := LookupFunc(name)
	if err != nil {
		return 0, err
	}
	// A function's two entries have the same name.
	for other, f := range hostFuncs {
		if other == name && f.entry() != internal {
			return f.entry(), nil
		}
	}
	return 0, fmt.Errorf("%w for ABI0", undefined(name))
}

// LookupVar returns the address of a variable of the host. The error matches
// ErrUndefined only if the name is certainly free for a program to define.
func LookupVar(name string) (unsafe.Pointer, error) {
	symbol, open := linkname.Find(name)
	if open && symbol.Var != nil {
		return symbol.Var, nil
	}
	// An executable has no list of its variables. To make a new one that may
	// have a namesake would give a wrong result in silence.
	if linkname.IsStandard(name) {
		return nil, closed(name)
	}
	prefix, _ := object.SplitSymbol(name)
	for other := range hostFuncs {
		if strings.HasPrefix(other, prefix) && strings.HasPrefix(other[len(prefix):], ".") {
			return nil, fmt.Errorf("%s may be a variable of the host, which only its host.Package can grant", name)
		}
	}
	return nil, undefined(name)
}
