package guard

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"unsafe"
)

// flags holds an instance's own os.Args, flag.CommandLine and flag.Usage. They
// cannot be the engine's: each reload defines the same flags again.
type flags struct {
	args        []string
	commandLine *flag.FlagSet
	usage       func()
}

// ownFlags returns nil if the instance shares the host's.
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

func (in *Instance) flagVar(name string) unsafe.Pointer {
	if in.env.args == nil {
		return nil
	}
	switch name {
	case "os.Args":
		return unsafe.Pointer(&in.ownFlags().args)
	case "flag.CommandLine":
		return unsafe.Pointer(&in.ownFlags().commandLine)
	case "flag.Usage":
		return unsafe.Pointer(&in.ownFlags().usage)
	}
	return nil
}

func (in *Instance) flagFunc(name string) any {
	switch name {
	case "flag.NewFlagSet":
		return in.newFlagSet
	case "(*flag.FlagSet).Parse":
		return in.parseFlags
	}
	name, ok := strings.CutPrefix(name, "flag.")
	if !ok {
		return nil
	}
	switch f := in.ownFlags(); {
	case f != nil && name == "Parse":
		return func() { _ = in.parseFlags(f.commandLine, afterProgram(f.args)) }
	case f != nil:
		return f.forward(name)
	case name == "Parse":
		return func() { _ = in.parseFlags(flag.CommandLine, afterProgram(os.Args)) }
	}
	return nil
}

func afterProgram(args []string) []string { return args[min(1, len(args)):] }

// forward returns a function that calls the named method of whatever
// flag.CommandLine then holds, or nil if there is no such method.
func (f *flags) forward(name string) any {
	method := reflect.ValueOf(f.commandLine).MethodByName(name)
	if !method.IsValid() {
		return nil
	}
	return reflect.MakeFunc(method.Type(), func(args []reflect.Value) []reflect.Value {
		return reflect.ValueOf(f.commandLine).MethodByName(name).Call(args)
	}).Interface()
}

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
	set.Init(set.Name(), flag.ContinueOnError)
	defer set.Init(set.Name(), flag.ExitOnError)
	switch err := set.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		exit(0)
	case err != nil:
		exit(2)
	}
	return nil
}
