package harness

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Mode is a way to run a program that must not change what the program prints.
type Mode struct {
	Name  string
	Flags []string // for graft run
	Env   []string
}

// The modes. Each shows faults that the others hide.
var (
	Default = Mode{Name: "default"}
	// Guard adds the depth and cancellation checks that an embedded plugin has.
	Guard = Mode{Name: "guard", Flags: []string{"-guard"}, Env: []string{"GRAFTDEBUG=verify"}}
	// Collect keeps the collector running and poisons what it frees, which shows a missing barrier or root.
	Collect = Mode{Name: "collect", Env: []string{"GOGC=1", "GODEBUG=clobberfree=1"}}
	// NoOpt tells a fault in lowering from one in an optional pass.
	NoOpt = Mode{Name: "noopt", Env: []string{"GRAFTDEBUG=verify,noopt"}}
	// Stress collects and moves the stack as often as it can, which shows a wrong stack map.
	Stress = Mode{Name: "stress", Env: []string{"GRAFTDEBUG=verify,stress"}}
	// Plain hides the processor's extensions, so that the code for the oldest processors runs too.
	Plain = Mode{Name: "plain", Env: []string{"GODEBUG=cpu.all=off"}}
)

// Modes lists every mode, the plainest first.
var Modes = []Mode{Default, Guard, Collect, NoOpt, Stress, Plain}

// ParseModes resolves a comma-separated list of names, or "all".
func ParseModes(list string) ([]Mode, error) {
	if list == "all" {
		return Modes, nil
	}
	var modes []Mode
	for name := range strings.SplitSeq(list, ",") {
		i := slices.IndexFunc(Modes, func(m Mode) bool { return m.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("unknown mode %q: want all, or some of %v", name, Modes)
		}
		modes = append(modes, Modes[i])
	}
	return modes, nil
}

func (m Mode) String() string { return m.Name }

// Job returns the job that has graft run the file in this mode, in the file's own directory.
func (m Mode) Job(file string, limit time.Duration) Job {
	dir, name := filepath.Split(file)
	return Job{Args: slices.Concat([]string{"run"}, m.Flags, []string{name}), Dir: dir, Env: m.Env, Limit: limit}
}
