package dapserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"unicode"

	"github.com/graftgo/graft/internal/process/goabi/hidden"
	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/tools/debugger"
)

// launchArguments are those of Delve's that apply here. The session reads stopOnEntry.
type launchArguments struct {
	Mode       string
	Program    string
	Args       words
	BuildFlags words
	Cwd        string
	Env        map[string]*string // nil unsets one
	NoDebug    bool
}

// words is a list of arguments, which a client may also give as one string with quotes.
type words []string

func (w *words) UnmarshalJSON(data []byte) error {
	var line string
	if json.Unmarshal(data, &line) != nil {
		return json.Unmarshal(data, (*[]string)(w))
	}
	var quote rune // that is open
	inWord := false
	for _, c := range line {
		if quote == 0 && unicode.IsSpace(c) {
			inWord = false
			continue
		}
		if !inWord {
			inWord = true
			*w = append(*w, "")
		}
		switch {
		case c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		default:
			(*w)[len(*w)-1] += string(c)
		}
	}
	if quote != 0 {
		return fmt.Errorf("a quote is not closed in %s", line)
	}
	return nil
}

// A Job tells a process that the adapter has started what to run.
type Job struct {
	Test       bool
	Program    string // a file, a directory or an import path
	BuildFlags []string
	Args       []string
	Dir        string // in which the program runs; empty for the adapter's or, in a test, the package's
	Socket     string // on which the adapter waits; empty if the program is only to be run
}

// jobVariable is the environment variable that has the Job, in JSON.
const jobVariable = "GRAFT_DEBUG_JOB"

// job checks the arguments.
func (args *launchArguments) job() (*Job, error) {
	if args.Program == "" {
		return nil, errors.New(`the launch configuration has no "program"`)
	}
	job := &Job{Program: args.Program, BuildFlags: withoutGcflags(args.BuildFlags), Args: args.Args}
	switch args.Mode {
	case "", "debug":
	case "test":
		job.Test = true
	case "auto":
		job.Test = strings.HasSuffix(args.Program, "_test.go")
	default:
		return nil, fmt.Errorf(`the mode %q is not supported: use "debug" or "test"`, args.Mode)
	}
	if args.Cwd == "" {
		return job, nil
	}
	var err error
	job.Dir, err = filepath.Abs(args.Cwd)
	return job, err
}

// withoutGcflags drops the flag with which settings that were written for Delve turn off the optimiser.
func withoutGcflags(flags []string) (rest []string) {
	for i := 0; i < len(flags); i++ {
		f, isFlag := goenv.ParseFlag(flags[i])
		switch {
		case !isFlag || f.Name != "gcflags":
			rest = append(rest, flags[i])
		case !f.HasValue:
			i++
		}
	}
	return rest
}

// command returns the command that runs a job. Its arguments are those that would run the
// program without a debugger, which is how that is started again if it runs its own executable.
func (args *launchArguments) command(job *Job) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(job)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, "run")
	cmd.Args = append(cmd.Args, job.BuildFlags...)
	cmd.Args = append(cmd.Args, job.Program)
	cmd.Args = append(cmd.Args, job.Args...)
	for _, entry := range os.Environ() {
		key, _, _ := strings.Cut(entry, "=")
		if _, isSet := args.Env[key]; !isSet {
			cmd.Env = append(cmd.Env, entry)
		}
	}
	for key, value := range args.Env {
		if value != nil {
			cmd.Env = append(cmd.Env, key+"="+*value)
		}
	}
	cmd.Env = append(cmd.Env, jobVariable+"="+string(encoded))
	return cmd, nil
}

// HasJob reports whether an adapter has started this process.
func HasJob() bool { return os.Getenv(jobVariable) != "" }

// TakeJob returns the job of such a process. The program will not see the variable.
func TakeJob() (*Job, error) {
	encoded := os.Getenv(jobVariable)
	os.Unsetenv(jobVariable)
	job := new(Job)
	return job, json.Unmarshal([]byte(encoded), job)
}

// Connect tells the adapter that the program has been compiled, and returns once the client is
// ready for it to start. The process will end with the adapter.
func (job *Job) Connect(d *debugger.Debugger) error {
	stream, err := net.Dial("unix", job.Socket)
	if err != nil {
		return err
	}
	configured := make(chan struct{})
	session := &Session{Debugger: d, Launched: true, Configured: sync.OnceFunc(func() { close(configured) })}
	hidden.Go(func() { session.Serve(fatalStream{stream}) })
	<-configured
	d.StopOnDeadlock()
	return nil
}

// A fatalStream ends the process when the other side has gone, before a stopped program could run on.
type fatalStream struct{ net.Conn }

func (s fatalStream) Read(p []byte) (int, error) {
	n, err := s.Conn.Read(p)
	if err != nil {
		os.Exit(1)
	}
	return n, nil
}
