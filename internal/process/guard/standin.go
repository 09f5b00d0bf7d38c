package guard

import (
	"os"
	"sync"

	"github.com/graftgo/graft/internal/process/goabi"
)

// Policy tells the compiler what guarded code may not use as it is. The answers do
// not depend on any instance's Config, so one object serves them all.
type Policy struct{}

// probe is an instance that replaces all that any instance can. It is only asked, and
// runs nothing. Its streams are files, so that it needs no pipes.
var probe struct {
	sync.Mutex
	instance *Instance
}

// askProbe calls ask with the probe to itself.
func askProbe(ask func(*Instance)) {
	probe.Lock()
	defer probe.Unlock()
	if probe.instance == nil {
		file := new(os.File)
		probe.instance = NewEngine(Config{}).NewInstance(Config{Stdin: file, Stdout: file, Stderr: file, Args: []string{}})
	}
	ask(probe.instance)
}

// ReplacesFunc reports whether a function or method may have a stand-in, and whether
// that is no closure. One that captures nothing cannot differ between instances.
func (Policy) ReplacesFunc(key string) (replaced, fixed bool) {
	askProbe(func(in *Instance) {
		if fn, ok := in.Func(key); ok {
			replaced = true
			_, fixed = goabi.StaticCode(goabi.Funcval(fn))
		}
	})
	return replaced, fixed
}

// ReplacesVar reports whether a variable may have a stand-in.
func (Policy) ReplacesVar(key string) (replaced bool) {
	askProbe(func(in *Instance) { _, replaced = in.Var(key) })
	return replaced
}

// Diverts reports whether a call of the named method of an interface needs Divert.
func (Policy) Diverts(method string) bool { return diverted[method] != nil }

// MaxDepth returns the constant of that name.
func (Policy) MaxDepth() int64 { return MaxDepth }
