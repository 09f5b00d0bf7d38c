package system

import (
	"cmp"
	"maps"
	"runtime/pprof"
	"runtime/trace"
	"slices"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

// A process has one CPU profile and one trace at a time, so an instance may start neither.

func init() { standin.OnLoad(registerProfile) }

func registerProfile() {
	standin.Register(guard.Funcs{
		"runtime/pprof.StartCPUProfile": standin.Inert("runtime/pprof.StartCPUProfile", standin.Refusal("the CPU profile")),
		"runtime/pprof.StopCPUProfile":  standin.Inert("runtime/pprof.StopCPUProfile", nil),
		"runtime/trace.Start":           standin.Inert("runtime/trace.Start", errTrace),
		"runtime/trace.Stop":            standin.Inert("runtime/trace.Stop", nil),

		"(*runtime/trace.FlightRecorder).Start": guard.Fixed(startRecorder).Diverted(startRecorder),

		"runtime/pprof.NewProfile": profiles.Bind(func(p *profileSet) any { return p.add }),
		"runtime/pprof.Lookup":     profiles.Bind(func(p *profileSet) any { return p.lookup }),
		"runtime/pprof.Profiles":   profiles.Bind(func(p *profileSet) any { return p.list }),
	})
}

var errTrace = standin.Refusal("the execution trace")

func startRecorder(*trace.FlightRecorder) error { return errTrace }

// A profileSet has the profiles that an instance has made.
type profileSet struct {
	own standin.Registry[string, *pprof.Profile]
}

var profiles = guard.NewLocal(func(*guard.Instance) *profileSet { return new(profileSet) })

func (s *profileSet) add(name string) *pprof.Profile {
	if name == "" {
		panic("pprof: NewProfile with empty name")
	}
	p := new(pprof.Profile)
	goabi.InitProfile(unsafe.Pointer(p), name)
	if !s.own.Add(name, p) {
		panic("pprof: NewProfile name already in use: " + name)
	}
	return p
}

func (s *profileSet) lookup(name string) *pprof.Profile {
	own, _ := s.own.Get(name)
	return cmp.Or(own, pprof.Lookup(name))
}

func (s *profileSet) list() []*pprof.Profile {
	all := s.own.Entries()
	for _, p := range pprof.Profiles() {
		all[p.Name()] = cmp.Or(all[p.Name()], p)
	}
	return slices.SortedFunc(maps.Values(all), func(a, b *pprof.Profile) int { return cmp.Compare(a.Name(), b.Name()) })
}
