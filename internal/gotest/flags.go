package gotest

import (
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// options are a parsed command line.
type options struct {
	patterns []string
	args     []string // for each test binary

	bench, list, mod, outputDir, tags string
	failFast, json                    bool
	verbose                           verbosity
	jobs                              int
	timeout                           time.Duration

	flags   *flag.FlagSet
	forward map[string]bool // the flags that the testing package takes, as -test.NAME
}

// A verbosity is the value of -v.
type verbosity string

func (v *verbosity) IsBoolFlag() bool { return true }
func (v *verbosity) String() string   { return string(*v) }

func (v *verbosity) Set(s string) error {
	if s != "true" && s != "false" && s != "test2json" {
		return errors.New("must be true, false or test2json")
	}
	*v = verbosity(s)
	return nil
}

// refused are the flags of "go test" that Graft cannot honour. To ignore them
// would be to claim a check that was not made.
var refused = strings.Fields(`asan c cover covermode coverpkg coverprofile exec fuzz fuzzminimizetime
	fuzztime gcflags ldflags modfile msan o overlay race toolexec`)

func newOptions() *options {
	f := flag.NewFlagSet("graft test", flag.ContinueOnError)
	o := &options{flags: f, forward: make(map[string]bool)}

	f.Bool("artifacts", false, "keep the files that tests put in their ArtifactDir")
	f.StringVar(&o.bench, "bench", "", "run the benchmarks that match `regexp`")
	f.Bool("benchmem", false, "report the allocations of benchmarks")
	f.String("benchtime", "", "run each benchmark for `duration`, or N times if it is Nx")
	f.String("blockprofile", "", "write a blocking profile to `file`")
	f.Int("blockprofilerate", 0, "sample a blocking event every `n` nanoseconds")
	f.Uint("count", 0, "run everything `n` times")
	f.String("cpu", "", "run everything with each GOMAXPROCS in `list`")
	f.String("cpuprofile", "", "write a CPU profile to `file`")
	f.BoolVar(&o.failFast, "failfast", false, "start no more tests after a failure")
	f.Bool("fullpath", false, "show whole file names in messages")
	f.StringVar(&o.list, "list", "", "list what matches `regexp` and run nothing")
	f.String("memprofile", "", "write an allocation profile to `file`")
	f.Int("memprofilerate", 0, "sample an allocation every `n` bytes")
	f.String("mutexprofile", "", "write a contention profile to `file`")
	f.Int("mutexprofilefraction", 0, "sample one in `n` contended locks")
	f.Int("parallel", 0, "run at most `n` parallel tests at once")
	f.String("run", "", "run only what matches `regexp`")
	f.Bool("short", false, "tell long tests to do less")
	f.String("shuffle", "", "run in random order: off, on or a `seed`")
	f.String("skip", "", "skip what matches `regexp`")
	f.DurationVar(&o.timeout, "timeout", 10*time.Minute, "panic after `duration`; 0 means never")
	f.String("trace", "", "write an execution trace to `file`")
	f.Var(&o.verbose, "v", "show every test as it runs")
	f.VisitAll(func(f *flag.Flag) { o.forward[f.Name] = true })

	f.BoolVar(&o.json, "json", false, "print events in JSON, as go test does")
	f.StringVar(&o.mod, "mod", "", "module `mode`: readonly, vendor or mod")
	f.StringVar(&o.outputDir, "outputdir", ".", "put profiles and artifacts in `dir`")
	f.IntVar(&o.jobs, "p", runtime.GOMAXPROCS(0), "test `n` packages at once")
	f.StringVar(&o.tags, "tags", "", "a comma-separated `list` of build tags")

	const moot = "has no effect"
	f.Bool("a", false, moot)
	f.Bool("buildvcs", false, moot)
	f.Bool("trimpath", false, moot)
	f.String("vet", "", moot)
	return o
}

// parse reads GOFLAGS and then the command line. As in "go test", flags may
// stand on both sides of the packages, and what it does not know is left for
// the test binary.
func (o *options) parse(goflags, args []string) error {
	for _, word := range goflags {
		// GOFLAGS serves all commands, so it may hold flags of others.
		name, value, hasValue := splitFlag(word)
		if f := o.flags.Lookup(name); f != nil && (hasValue || isBool(f)) && name != "buildvcs" {
			if err := o.set(name, value); err != nil {
				return fmt.Errorf("GOFLAGS: %w", err)
			}
		}
	}

	var others []string
	closed := false // no more packages may follow
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		name, value, hasValue := splitFlag(arg)
		f := o.flags.Lookup(name)
		switch {
		case name == "" && arg != "--" && !closed:
			o.patterns = append(o.patterns, arg)
			continue
		case name == "":
			others, args = append(append(others, arg), args...), nil
		case name == "args":
			others, args = append(others, args...), nil
		case name == "h" || name == "help":
			return flag.ErrHelp
		case slices.Contains(refused, name):
			return fmt.Errorf("-%s is not supported", name)
		case f == nil:
			others, closed = append(others, arg), true
			if !hasValue && len(args) > 0 && !strings.HasPrefix(args[0], "-") {
				others, args = append(others, args[0]), args[1:] // perhaps its value
			}
		default:
			if !hasValue && !isBool(f) {
				if len(args) == 0 {
					return fmt.Errorf("flag needs an argument: -%s", name)
				}
				value, args = args[0], args[1:]
			}
			if err := o.set(name, value); err != nil {
				return err
			}
		}
		closed = closed || o.patterns != nil
	}
	if o.jobs < 1 {
		return fmt.Errorf("-p must be a positive integer: %d", o.jobs)
	}
	return o.makeArgs(others)
}

// splitFlag takes a flag apart. The name is empty if arg is not a flag, and the
// value is "true" if it has none.
func splitFlag(arg string) (name, value string, hasValue bool) {
	if !strings.HasPrefix(arg, "-") {
		return "", "", false
	}
	name, value, hasValue = strings.Cut(strings.TrimPrefix(arg[1:], "-"), "=")
	if !hasValue {
		value = "true"
	}
	return strings.TrimPrefix(name, "test."), value, hasValue
}

func isBool(f *flag.Flag) bool {
	_, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok
}

func (o *options) set(name, value string) error {
	if err := o.flags.Set(name, value); err != nil {
		return fmt.Errorf("invalid value %q for flag -%s: %w", value, name, err)
	}
	return nil
}

// makeArgs sets the arguments of the test binary, ending with others.
func (o *options) makeArgs(others []string) error {
	// The binary runs in another directory.
	dir, err := filepath.Abs(o.outputDir)
	o.args = []string{"-test.paniconexit0", "-test.timeout=" + o.timeout.String(), "-test.outputdir=" + dir}
	if o.json {
		o.flags.Set("v", "test2json")
	}
	o.flags.Visit(func(f *flag.Flag) {
		if o.forward[f.Name] && f.Name != "timeout" {
			o.args = append(o.args, "-test."+f.Name+"="+f.Value.String())
		}
	})
	o.args = append(o.args, others...)
	return err
}

// direct reports whether a binary's output goes out unseen, as it does for the
// package of the working directory and for benchmarks.
func (o *options) direct() bool { return o.patterns == nil || o.bench != "" }

// showPass reports whether to show the output of a package that passes.
func (o *options) showPass() bool {
	return o.direct() || o.list != "" || o.verbose != "" && o.verbose != "false"
}
