package guard

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"unsafe"
)

// flags holds an instance's own os.Args, flag.CommandLine and flag.Usage. They
// cannot be the engine's: each reload defines the same flags again.
type flags struct {
	args        []string
	commandLine *flag.FlagSet
	usage       func()
}

// ownFlags returns the instance's flags, or nil if it shares the host's.
func (in *Instance) ownFlags() *flags {
	if in.flags != nil || in.env.args == nil {
		return in.flags
	}
	f := &flags{args: slices.Clone(in.env.args)}
	f.commandLine = in.newFlagSet(f.program(), flag.ExitOnError)
	f.commandLine.Usage = func() { f.usage() }
	f.usage = func() {
		fmt.Fprintf(f.commandLine.Output(), "Usage of %s:\n", f.program())
		f.commandLine.PrintDefaults()
	}
	in.flags = f
	return f
}

func (f *flags) program() string {
	if len(f.args) == 0 {
		return ""
	}
	return f.args[0]
}

// flagsField returns the stand-in for a variable that is a field of an instance's flags.
func flagsField(field func(*flags) unsafe.Pointer) func(*Instance) unsafe.Pointer {
	return func(in *Instance) unsafe.Pointer {
		f := in.ownFlags()
		if f == nil {
			return nil
		}
		return field(f)
	}
}

// bindFlagParse returns the stand-in for flag.Parse. Even an instance that shares the
// host's flags needs one, or a bad argument would end the process.
func bindFlagParse(in *Instance) any {
	f := in.ownFlags()
	if f == nil {
		return func() { _ = in.parseFlags(flag.CommandLine, afterProgram(os.Args)) }
	}
	return func() { _ = in.parseFlags(f.commandLine, afterProgram(f.args)) }
}

// afterProgram returns args without the name of the program.
func afterProgram(args []string) []string { return args[min(1, len(args)):] }

// ownCommandLine returns the stand-in that calls the named method of an instance's
// flag.CommandLine. It reads that variable at each call, as loaded code may assign to it.
func ownCommandLine(name string) standIn {
	return standIn{bind: func(in *Instance) any {
		f := in.ownFlags()
		if f == nil {
			return nil
		}
		method := func() reflect.Value { return reflect.ValueOf(f.commandLine).MethodByName(name) }
		call := func(args []reflect.Value) []reflect.Value { return method().Call(args) }
		return reflect.MakeFunc(method().Type(), call).Interface()
	}}
}

// newFlagSet stands in for flag.NewFlagSet.
func (in *Instance) newFlagSet(name string, handling flag.ErrorHandling) *flag.FlagSet {
	set := flag.NewFlagSet(name, handling)
	in.redirectFlags(set)
	return set
}

// redirectFlags keeps the messages of a set from the process's standard error.
func (in *Instance) redirectFlags(set *flag.FlagSet) {
	if in.env.stderr != nil && set != flag.CommandLine && set.Output() == os.Stderr {
		set.SetOutput(writerFunc(func(b []byte) (int, error) { return in.stderr().Write(b) }))
	}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }

// parseFlags stands in for FlagSet.Parse, which may call the real os.Exit.
func (in *Instance) parseFlags(set *flag.FlagSet, args []string) error {
	in.redirectFlags(set)
	if set.ErrorHandling() != flag.ExitOnError {
		return set.Parse(args)
	}
	// Have the set return its error, and then exit with the status that it would have used.
	set.Init(set.Name(), flag.ContinueOnError)
	defer set.Init(set.Name(), flag.ExitOnError)
	err := set.Parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		exit(0)
	case err != nil:
		exit(2)
	}
	return nil
}
