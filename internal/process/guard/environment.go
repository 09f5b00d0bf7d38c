package guard

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"sync"

	"github.com/graftgo/graft/internal/process/goabi"
)

// A Config says what loaded code has in place of the process's own streams and
// arguments. In an instance's, nil means the engine's. In an engine's, it means the process's.
type Config struct {
	Name string

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Args           []string
	Env            []string
	Limits         Limits

	// OnError is told how a goroutine of loaded code failed. Without one, the
	// error goes to standard error.
	OnError func(error)
}

// An environment is a Config in effect. A nil field stands for the process's own.
type environment struct {
	name           string
	labels         *goabi.Labels // has the name, if there is one
	stdin          *input
	stdout, stderr *output
	args           []string
	environ        []string // as in os.Environ; nil means a copy of the process's
	limits         Limits
	onError        func(error)
}

// flush passes on what has been written to the pipes of the two outputs.
func (env *environment) flush() {
	env.stdout.flush()
	if env.stderr != env.stdout {
		env.stderr.flush()
	}
}

// flushUnlessStalled is flush for closing, which an instance's writer must not hold up.
func (env *environment) flushUnlessStalled() {
	for _, out := range slices.Compact(env.outputs()) {
		out.unlessStalled(out.flush)
	}
}

// report passes on the failure of a goroutine, which has no caller to tell.
func (env *environment) report(err error) {
	env.flush()
	err = Named(env.name, err)
	if env.onError != nil {
		env.onError(err)
		return
	}
	var w io.Writer = os.Stderr
	if env.stderr != nil {
		w = env.stderr
	}
	var stack []byte
	if p, ok := err.(*PanicError); ok {
		stack = p.Stack
	}
	fmt.Fprintf(w, "graft: a goroutine of loaded code has ended: %v\n%s", err, stack)
}

// streams has the inputs and outputs of an engine and its instances. Those that are
// given one reader or writer share one stream, which keeps their text in order.
type streams struct {
	mu      sync.Mutex
	inputs  map[io.Reader]*input
	outputs map[io.Writer]*output

	pipes pipeSet // has its own locks
}

// environment returns the environment for cfg. What that leaves unset comes from base.
func (s *streams) environment(cfg Config, base *environment) *environment {
	s.mu.Lock()
	defer s.mu.Unlock()
	env := *base
	env.name = cmp.Or(cfg.Name, base.name)
	if env.name != base.name {
		env.labels = base.labels.With(labelKey, env.name)
	}
	env.limits = cfg.Limits.or(base.limits)
	if cfg.Stdin != nil {
		env.stdin = s.input(cfg.Stdin)
	}
	if cfg.Stdout != nil {
		env.stdout = s.output(cfg.Stdout)
	}
	if cfg.Stderr != nil {
		env.stderr = s.output(cfg.Stderr)
	}
	if cfg.Args != nil {
		env.args = slices.Clone(cfg.Args)
	}
	if cfg.Env != nil {
		env.environ = slices.Clone(cfg.Env)
	}
	if cfg.OnError != nil {
		env.onError = cfg.OnError
	}

	if env.stdin != nil {
		env.stdin.users++
	}
	for _, out := range env.outputs() {
		out.users++
	}
	return &env
}

func (s *streams) input(r io.Reader) *input {
	return intern(&s.inputs, r, func() *input { return newInput(r) })
}

func (s *streams) output(w io.Writer) *output {
	return intern(&s.outputs, w, func() *output { return &output{w: w, pipes: &s.pipes} })
}

// intern returns the stream that is known for end, a reader or a writer. If there is
// none, fresh makes that stream. An end that cannot be a map's key is never shared.
func intern[End comparable, Stream any](known *map[End]*Stream, end End, fresh func() *Stream) *Stream {
	if !reflect.ValueOf(end).Comparable() {
		return fresh()
	}
	if *known == nil {
		*known = make(map[End]*Stream)
	}
	if (*known)[end] == nil {
		(*known)[end] = fresh()
	}
	return (*known)[end]
}

// outputs returns those of the two that are not the process's.
func (env *environment) outputs() []*output {
	return slices.DeleteFunc([]*output{env.stdout, env.stderr}, func(out *output) bool { return out == nil })
}

// release closes the streams that no other environment uses. It is called once for each.
func (s *streams) release(env *environment) {
	var unused []interface{ close() }
	s.mu.Lock()
	if in := env.stdin; in != nil {
		in.users--
		if in.users == 0 {
			forget(s.inputs, in.r)
			unused = append(unused, in)
		}
	}
	for _, out := range env.outputs() {
		out.users--
		if out.users == 0 {
			forget(s.outputs, out.w)
			unused = append(unused, out)
		}
	}
	s.mu.Unlock()

	// Closing an output writes its last text, and the host's writer may take its time.
	for _, stream := range unused {
		stream.close()
	}
}

// forget undoes intern.
func forget[End comparable, Stream any](known map[End]*Stream, end End) {
	if reflect.ValueOf(end).Comparable() {
		delete(known, end)
	}
}
