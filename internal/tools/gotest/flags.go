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

	"github.com/graftgo/graft/internal/source/goenv"
)

// options are a parsed command line.
type options struct {
	patterns []string
	args     []string // for each test binary
	build    goenv.Build
	cover    coverOptions

	bench, list, outputDir string
	failFast, json         bool
	watches                bool
	verbose                verbosity
	jobs                   int
	timeout                time.Duration

	flags   *flag.FlagSet
	forward map[string]bool // the flags that the testing package takes, as -test.NAME
	given   []goenv.Flag    // the build flags on the command line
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

// refused are the flags that only "go test" has and Graft cannot honour. To ignore
// them would be to claim a check that was not made.
var refused = []string{"c", "fuzz", "fuzzminimizetime", "fuzztime", "o"}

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
	// All the flags so far, and none of those below, are passed on to the binary.
	f.VisitAll(func(f *flag.Flag) { o.forward[f.Name] = true })

	f.BoolVar(&o.json, "json", false, "print events in JSON, as go test does")
	f.StringVar(&o.outputDir, "outputdir", ".", "put profiles and artifacts in `dir`")
	f.IntVar(&o.jobs, "p", runtime.GOMAXPROCS(0), "test `n` packages at once")
	f.BoolVar(&o.watches, "watch", false, "follow the source, and test again the packages that an edit reaches")
	f.String("vet", "", "has no effect")
	o.declareCoverFlags()
	return o
}

// parse reads GOFLAGS and then the command line.
func (o *options) parse(env goenv.Env, args []string) error {
	if err := o.parseDefaults(env); err != nil {
		return err
	}
	goenv.DeclareBuildFlags(o.flags, &o.given)
	others, err := o.parseArgs(args)
	if err != nil {
		return err
	}
	o.build, err = env.Build(append(o.given, withoutCover...))
	if err != nil {
		return err
	}
	if o.jobs < 1 {
		return fmt.Errorf("-p must be a positive integer: %d", o.jobs)
	}
	return o.makeArgs(others)
}

// parseDefaults sets the flags that GOFLAGS has for testing, as opposed to building.
func (o *options) parseDefaults(env goenv.Env) error {
	defaults, err := env.Flags()
	if err != nil {
		return err
	}
	for _, f := range defaults {
		f.Name = o.plainName(f.Name)
		known := o.flags.Lookup(f.Name)
		switch {
		case slices.Contains(refused, f.Name):
			return fmt.Errorf("-%s (from GOFLAGS) is not supported", f.Name)
		case known == nil:
			// It is a build flag, or meant for another command.
		case !f.HasValue && !isBool(known):
			return fmt.Errorf("flag needs an argument: -%s (from GOFLAGS)", f.Name)
		default:
			if err := o.set(f); err != nil {
				return fmt.Errorf("GOFLAGS: %w", err)
			}
		}
	}
	return nil
}

// parseArgs reads the command line. As in "go test", flags may stand on both sides of
// the packages. It returns what it does not know, which is left for the test binary.
func (o *options) parseArgs(args []string) (others []string, err error) {
	patternsEnded := false // no more packages may follow
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		f, isFlag := goenv.ParseFlag(arg)
		f.Name = o.plainName(f.Name)
		known := o.flags.Lookup(f.Name)
		switch {
		case !isFlag && arg != "--" && !patternsEnded:
			o.patterns = append(o.patterns, arg)
			continue
		case !isFlag:
			return slices.Concat(others, []string{arg}, args), nil
		case f.Name == "args":
			return append(others, args...), nil
		case f.Name == "h" || f.Name == "help":
			return nil, flag.ErrHelp
		case slices.Contains(refused, f.Name):
			return nil, fmt.Errorf("-%s is not supported", f.Name)
		case known == nil:
			// The test may declare this flag itself.
			others = append(others, arg)
			patternsEnded = true
			if !f.HasValue && len(args) > 0 && !strings.HasPrefix(args[0], "-") {
				others = append(others, args[0]) // perhaps its value
				args = args[1:]
			}
		default:
			if !f.HasValue && !isBool(known) {
				if len(args) == 0 {
					return nil, fmt.Errorf("flag needs an argument: -%s", f.Name)
				}
				f.Value = args[0]
				args = args[1:]
			}
			if err := o.set(f); err != nil {
				return nil, err
			}
		}
		// The packages stand together, so a flag after some of them ends the list.
		if o.patterns != nil {
			patternsEnded = true
		}
	}
	return others, nil
}

// plainName drops the prefix that a flag of the testing package may be written with.
func (o *options) plainName(name string) string {
	plain := strings.TrimPrefix(name, "test.")
	if o.forward[plain] || plain == "outputdir" || plain == "coverprofile" || slices.Contains(refused, plain) {
		return plain
	}
	return name
}

func isBool(f *flag.Flag) bool {
	value, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && value.IsBoolFlag()
}

func (o *options) set(f goenv.Flag) error {
	if err := o.flags.Set(f.Name, f.Value); err != nil {
		return fmt.Errorf("invalid value %q for flag -%s: %w", f.Value, f.Name, err)
	}
	return nil
}

const panicOnExit0 = "-test.paniconexit0"

// makeArgs sets the arguments of the test binary, ending with others.
func (o *options) makeArgs(others []string) error {
	// The binary runs in another directory.
	dir, err := filepath.Abs(o.outputDir)
	if err != nil {
		return err
	}
	o.args = []string{panicOnExit0, "-test.timeout=" + o.timeout.String(), "-test.outputdir=" + dir}
	if o.json {
		o.flags.Set("v", "test2json")
	}
	o.flags.Visit(func(f *flag.Flag) {
		if o.forward[f.Name] && f.Name != "timeout" {
			o.args = append(o.args, "-test."+f.Name+"="+f.Value.String())
		}
	})
	o.args = append(o.args, others...)
	return nil
}

// streams reports whether "go test" would pass a binary's output on without looking at
// it, as it does for the package of the working directory and for benchmarks.
func (o *options) streams() bool { return o.patterns == nil || o.bench != "" }

// showPass reports whether to show the output of a package that passes.
func (o *options) showPass() bool {
	return o.streams() || o.list != "" || o.verbose != "" && o.verbose != "false"
}
