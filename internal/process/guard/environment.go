package guard

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
)

// A Config says what loaded code has in place of the process's own streams and
// arguments. In an instance's, nil means the engine's. In an engine's, it means the process's.
type Config struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Args           []string

	// OnError is told how a goroutine of loaded code failed. Without one, the
	// error goes to standard error.
	OnError func(error)
}

// An environment is a Config in effect. A nil field stands for the process's own.
type environment struct {
	stdin          *input
	stdout, stderr *output
	args           []string
	onError        func(error)
}

func (env *environment) flush() {
	env.stdout.flush()
	if env.stderr != env.stdout {
		env.stderr.flush()
	}
}

// report passes on the failure of a goroutine, which has no caller to tell.
func (env *environment) report(err error) {
	env.flush()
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

	// piped lists the outputs that have a pipe. It is replaced, never changed, so
	// that the end of a call can read it without a lock.
	piped atomic.Pointer[[]*output]
}

// environment returns the environment for cfg. What that leaves unset comes from base.
func (s *streams) environment(cfg Config, base *environment) *environment {
	s.mu.Lock()
	defer s.mu.Unlock()
	env := &environment{
		stdin:   cmp.Or(streamFor(&s.inputs, cfg.Stdin, func() *input { return &input{r: cfg.Stdin} }), base.stdin),
		stdout:  cmp.Or(s.output(cfg.Stdout), base.stdout),
		stderr:  cmp.Or(s.output(cfg.Stderr), base.stderr),
		args:    slices.Clone(cfg.Args),
		onError: cfg.OnError,
	}
	if env.args == nil {
		env.args = base.args
	}
	if env.onError == nil {
		env.onError = base.onError
	}
	if env.stdin != nil {
		env.stdin.users++
	}
	for _, out := range env.outputs() {
		out.users++
	}
	return env
}

func (s *streams) output(w io.Writer) *output {
	return streamFor(&s.outputs, w, func() *output { return &output{w: w, owner: s} })
}

// streamFor returns the stream for a reader or a writer, or nil if that is nil.
func streamFor[End comparable, Stream any](known *map[End]*Stream, end End, open func() *Stream) *Stream {
	switch v := reflect.ValueOf(end); {
	case !v.IsValid():
		return nil
	case !v.Comparable():
		return open()
	case *known == nil:
		*known = make(map[End]*Stream)
	}
	if (*known)[end] == nil {
		(*known)[end] = open()
	}
	return (*known)[end]
}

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
			s.setPiped(s.pipedExcept(out))
			unused = append(unused, out)
		}
	}
	s.mu.Unlock()

	// Closing an output writes its last text, and the host's writer may take its time.
	for _, stream := range unused {
		stream.close()
	}
}

func forget[End comparable, Stream any](known map[End]*Stream, end End) {
	if reflect.ValueOf(end).Comparable() {
		delete(known, end)
	}
}

// notePipe records that out has a pipe from now on.
func (s *streams) notePipe(out *output) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.setPiped(append(s.pipedExcept(out), out))
}

func (s *streams) pipedExcept(out *output) []*output {
	list := s.piped.Load()
	if list == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(*list), func(other *output) bool { return other == out })
}

func (s *streams) setPiped(list []*output) { s.piped.Store(&list) }

// flush passes on what has been written to any pipe. A call may have entered any instance.
func (s *streams) flush() {
	if list := s.piped.Load(); list != nil {
		for _, out := range *list {
			out.flush()
		}
	}
}
