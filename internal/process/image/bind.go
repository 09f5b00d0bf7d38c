package image

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/inframe"
)

// bindExisting gives their addresses to the symbols that lie in the process.
func (l *linking) bindExisting() error {
	for _, e := range l.flat.externals {
		addr, err := l.find(e.Symbol)
		if err != nil {
			return err
		}
		l.symbols.Set(e.id, addr)
	}
	if l.cfg.Instance != nil {
		return l.cfg.Instance.Err()
	}
	return nil
}

// find returns the address of s, or 0 for a symbol that linking makes.
func (l *linking) find(s object.Symbol) (uintptr, error) {
	switch s.Kind {
	case object.Runtime:
		return runtimeSymbol(s.Key)
	case object.Support:
		return supportSymbol(object.SupportKey(s.Key))
	case object.HostCode, object.StandInCode:
		return l.code(s)
	case object.HostFuncval, object.StandInFuncval:
		fn, err := l.function(s)
		if err != nil {
			return 0, err
		}
		return l.anchor(goabi.Funcval(fn)), nil
	case object.HostVar, object.StandInVar:
		return l.variable(s)
	case object.SharedFuncval:
		return sharedFuncval(s.Key)
	case object.HostMethod:
		return hostMethod(l.types.Receiver(s.Type), s.Key)
	case object.FrameVariant:
		entry, ok := inframe.Find(s.Key)
		if !ok {
			return 0, lacks("variant of " + s.Key)
		}
		return entry, nil
	case object.LinkedFunc:
		return goabi.LookupFunc(s.Key)
	case object.LinkedFuncABI0:
		if l.cfg.EntryABI0 == nil {
			return 0, lacks("assembly, and so no entry for " + s.Key)
		}
		return l.cfg.EntryABI0(s.Key)
	case object.LinkedVar:
		addr, err := goabi.LookupVar(s.Key)
		return uintptr(addr), err
	}
	return 0, nil
}

// lacks returns the error for something that the object needs of the host.
func lacks(what string) error { return fmt.Errorf("the host has no %s", what) }

// anchor returns the address of something that code refers to, and keeps it alive.
func (l *linking) anchor(p unsafe.Pointer) uintptr {
	if !goabi.InHost(p) {
		l.anchors.objects = append(l.anchors.objects, p)
	}
	return uintptr(p)
}

// function returns the instance's stand-in, if s allows one, or else the host's function.
func (l *linking) function(s object.Symbol) (reflect.Value, error) {
	if s.Kind == object.StandInCode || s.Kind == object.StandInFuncval {
		if fn, ok := l.cfg.Instance.Func(s.Key); ok {
			return fn, nil
		}
	}
	fn, ok := l.cfg.Granted(s.Key)
	if !ok || fn.Kind() != reflect.Func {
		return fn, lacks("function " + s.Key)
	}
	if l.hasUnguardedHeapVariables() && fn.Pointer() == reflect.ValueOf(runtime.SetFinalizer).Pointer() {
		return reflect.ValueOf(guard.SetUnguardedFinalizer), nil
	}
	return fn, nil
}

// code returns the entry of a function that the object calls directly.
func (l *linking) code(s object.Symbol) (uintptr, error) {
	fn, err := l.function(s)
	if err != nil {
		return 0, err
	}
	entry, static := goabi.StaticCode(goabi.Funcval(fn))
	if !static {
		return 0, fmt.Errorf("the host's %s is a closure, and was not when the code was compiled", s.Key)
	}
	return entry, nil
}

// variable returns the address of the instance's stand-in, if s allows one, or else that of the host's variable.
func (l *linking) variable(s object.Symbol) (uintptr, error) {
	if s.Kind == object.StandInVar {
		if p, ok := l.cfg.Instance.Var(s.Key); ok {
			return l.anchor(p), nil
		}
	}
	p, ok := l.cfg.Granted(s.Key)
	if !ok || p.Kind() != reflect.Pointer {
		return 0, lacks("variable " + s.Key)
	}
	return l.anchor(p.UnsafePointer()), nil
}

// sharedFuncvals keeps the stand-ins of code that outlives its instance alive, by key.
var sharedFuncvals sync.Map

// sharedFuncval returns the funcval of a stand-in that belongs to no instance.
func sharedFuncval(key string) (uintptr, error) {
	fn, ok := guard.Shared.Func(key)
	if !ok {
		return 0, lacks("stand-in for " + key)
	}
	kept, _ := sharedFuncvals.LoadOrStore(key, goabi.Funcval(fn))
	return uintptr(kept.(unsafe.Pointer)), nil
}

// hostMethod returns the entry of the method that a key such as "(*os.File).Close" names.
func hostMethod(recv reflect.Type, key string) (uintptr, error) {
	name := key[strings.LastIndexByte(key, '.')+1:]
	declaring := recv
	if recv.Name() == "" { // It is a pointer to the declared type.
		declaring = recv.Elem()
	}
	for m := range goabi.MethodsNamed(recv, name) {
		// A type may also have an unexported method of the name from another package, by embedding.
		if m.PkgPath == "" || m.PkgPath == declaring.PkgPath() {
			return m.Tfn, nil
		}
	}
	return 0, lacks("method " + key)
}
