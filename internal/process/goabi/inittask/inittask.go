// Package inittask puts off the initialisation of packages that are linked into this binary.
//
// gc gives each package with code to run an init task, and the linker lists the tasks so that
// each comes after those of its imports. Before main, the runtime goes through that list and
// runs each task that is not marked as done. So a package that is early in the list can keep
// the runtime from running later ones, and have them run when they are wanted.
//
// Among the packages whose imports are done, the linker takes the first by path. This one
// imports only the runtime, so that it and its importers can come before nearly all others.
package inittask

import (
	"runtime"
	"unsafe"
)

// A Task mirrors runtime.initTask. The addresses of nfns functions follow it.
type Task struct {
	state uint32
	nfns  uint32
}

// The states of a task.
const (
	notBegun = 0
	done     = 2
)

// hostTasks returns the linker's list. The binary must link package goabi.
//
//go:linkname hostTasks github.com/graftgo/graft/internal/process/goabi.hostInitTasks
func hostTasks() []*Task

// A postponedTask is one that the runtime takes for done.
type postponedTask struct {
	path string
	task *Task
}

// postponed are in the order of the linker's list.
var postponed []postponedTask

// Postpone keeps the runtime from initialising the packages whose paths are chosen. It is for
// an initialiser. Nothing may use such a package until [Run] has started it and its imports.
func Postpone(chosen func(path string) bool) {
	for _, task := range hostTasks() {
		if task.state != notBegun {
			continue
		}
		path := task.packagePath()
		if chosen(path) {
			task.state = done
			postponed = append(postponed, postponedTask{path, task})
		}
	}
}

// Postponed returns the paths of the packages that have yet to be initialised by [Run].
func Postponed() (paths []string) {
	for _, p := range postponed {
		paths = append(paths, p.path)
	}
	return paths
}

// Run initialises the postponed packages whose paths are chosen, in the order that the
// runtime would have. It is not safe for concurrent use.
func Run(chosen func(path string) bool) {
	remaining := postponed[:0]
	for _, p := range postponed {
		if chosen(p.path) {
			p.task.run()
		} else {
			remaining = append(remaining, p)
		}
	}
	postponed = remaining
}

// entries returns the addresses of the task's functions, of which there is at least one.
//
//go:nocheckptr
func (t *Task) entries() []uintptr {
	return unsafe.Slice((*uintptr)(unsafe.Add(unsafe.Pointer(t), unsafe.Sizeof(*t))), t.nfns)
}

func (t *Task) run() {
	entries := t.entries()
	for i := range entries {
		funcval := &entries[i] // a func value points to a word with the address of the code
		initialise := *(*func())(unsafe.Pointer(&funcval))
		initialise()
	}
}

// findfunc returns a runtime.funcInfo. runtime.FuncForPC would name a function that is inlined at pc.
//
//go:linkname findfunc runtime.findfunc
func findfunc(pc uintptr) (f *runtime.Func, module unsafe.Pointer)

// packagePath takes the path from the name of a function, such as "net/http.init.0".
// The linker escapes any dot after the last slash of a path, and so does the result.
func (t *Task) packagePath() string {
	f, _ := findfunc(t.entries()[0])
	name := f.Name()
	end := len(name)
	for i := len(name) - 1; i >= 0 && name[i] != '/'; i-- {
		if name[i] == '.' {
			end = i
		}
	}
	return name[:end]
}
