package standin

import (
	"sync"

	"github.com/graftgo/graft/internal/process/guard"
)

// pending has the functions that have yet to register their stand-ins.
var pending struct {
	sync.Mutex
	list []func()
}

// OnLoad has [Load] call register. An initialiser leaves the work until then, so that a
// process which runs no guarded code does not pay for it.
func OnLoad(register func()) {
	pending.Lock()
	defer pending.Unlock()
	pending.list = append(pending.list, register)
}

// Load registers the stand-ins of all the packages that are linked. It comes before any guarded code is compiled.
func Load() {
	pending.Lock()
	defer pending.Unlock()
	for _, register := range pending.list {
		register()
	}
	pending.list = nil
}

// isolating has the keys of the stand-ins that only keep an instance from the process's globals.
// It starts with those of package guard's that have no other job.
var isolating = map[string]bool{"os.Args": true, "flag.CommandLine": true, "flag.Usage": true, "log.Default": true}

// Register is guard.Register for this package and those below it.
func Register(funcs guard.Funcs) {
	guard.Register(funcs)
	for key := range funcs {
		isolating[key] = true
	}
}

// RegisterVar is guard.RegisterVar for this package and those below it.
func RegisterVar[T any](key string, make func(*guard.Instance) *T) {
	guard.RegisterVar(key, make)
	isolating[key] = true
}

// Sharing returns imports with which guarded code has the process's own globals and settings.
// It is for a process that belongs to that code, as a REPL's does.
func Sharing(imports guard.Imports) guard.Imports { return sharing{imports} }

type sharing struct{ guard.Imports }

func (s sharing) IsGiven(key string) bool { return isolating[key] || s.Imports.IsGiven(key) }

// IsStandard reports false, so that no variable is copied.
func (sharing) IsStandard(string) bool { return false }
