package standin

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"syscall"

	"github.com/graftgo/graft/internal/process/guard"
)

// The settings of the process stay as the host has made them. A function that returns the
// previous value returns the one in force, so "defer Set(Set(x))" does no harm either.

func init() { OnLoad(registerSettings) }

func registerSettings() {
	funcs := guard.Funcs{
		"runtime.GOMAXPROCS":              guard.Fixed(func(int) int { return runtime.GOMAXPROCS(0) }),
		"runtime.SetMutexProfileFraction": guard.Fixed(func(int) int { return runtime.SetMutexProfileFraction(-1) }),
		"runtime/debug.SetMemoryLimit":    guard.Fixed(func(int64) int64 { return debug.SetMemoryLimit(-1) }),
		"runtime/debug.SetGCPercent":      guard.Fixed(gcPercent),
		"runtime/debug.SetMaxStack":       guard.Fixed(func(int) int { return guard.MaxDepth }),
		"runtime/debug.SetMaxThreads":     guard.Fixed(func(int) int { return defaultMaxThreads }),
		"syscall.Umask":                   guard.Fixed(func(int) int { return usualUmask }),

		"runtime.StartTrace": Inert("runtime.StartTrace", Refusal("the execution trace")),
	}
	for _, key := range ignored {
		funcs[key] = Inert(key, nil)
	}
	for _, name := range forbiddenCalls {
		funcs["syscall."+name] = Inert("syscall."+name, syscall.EPERM)
	}
	Register(funcs)

	// The library takes this lock too, so a copy would be of no use.
	RegisterVar("syscall.ForkLock", func(*guard.Instance) *sync.RWMutex { return nil })
}

// Neither of these can be read without setting it.
const (
	defaultMaxThreads = 10000
	usualUmask        = 0o022
)

// ignored lists the functions that do nothing, and succeed.
var ignored = []string{
	"math/rand.Seed", // as it does anyway, unless the host has GODEBUG=randseednop=0
	"runtime.Breakpoint",
	"runtime.ReadTrace",
	"runtime.SetBlockProfileRate",
	"runtime.SetCPUProfileRate",
	"runtime.SetCgoTraceback",
	"runtime.SetDefaultGOMAXPROCS",
	"runtime.StopTrace",
	"runtime/debug.SetCrashOutput",
	"runtime/debug.SetTraceback",
}

// forbiddenCalls lists the functions of package syscall that would change or replace the process.
var forbiddenCalls = []string{
	"Chdir", "Chroot", "Exec", "Fchdir", "Mlockall", "Munlockall", "PivotRoot", "SetCurrentDirectory",
	"Setegid", "Seteuid", "Setfsgid", "Setfsuid", "Setgid", "Setgroups", "Setpgid", "Setpriority", "Setregid",
	"Setresgid", "Setresuid", "Setreuid", "Setrlimit", "Setsid", "Setuid", "Unshare",
}

// gcPercent returns the collector's percentage, which is -1 if that is off.
func gcPercent(int) int {
	sample := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	metrics.Read(sample)
	return int(int32(sample[0].Value.Uint64()))
}
