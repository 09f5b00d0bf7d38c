package guard

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
)

func init() {
	Register(Funcs{
		// Parsing flags, which may write to standard error and call the real os.Exit.
		"flag.NewFlagSet":       Bound(func(in *Instance) any { return in.newFlagSet }),
		"(*flag.FlagSet).Parse": Bound(func(in *Instance) any { return in.parseFlags }).Diverted(divertedParse),
		"flag.Parse":            ownFlags.Bind(func(f *flags) any { return f.parse }),

		// What finds the host's flags in an instance's flag.CommandLine.
		"(*flag.FlagSet).Lookup":   ownFlags.Bind(func(f *flags) any { return f.lookup }),
		"(*flag.FlagSet).Set":      ownFlags.Bind(func(f *flags) any { return f.set }),
		"(*flag.FlagSet).VisitAll": ownFlags.Bind(func(f *flags) any { return f.visitAll }),
		"flag.Lookup":              ownFlags.Bind(func(f *flags) any { return f.lookupInCommandLine }),
		"flag.Set":                 ownFlags.Bind(func(f *flags) any { return f.setInCommandLine }),
		"flag.VisitAll":            ownFlags.Bind(func(f *flags) any { return f.visitCommandLine }),
	})

	// The other functions that use flag.CommandLine.
	for _, name := range []string{
		"Arg", "Args", "Bool", "BoolFunc", "BoolVar", "Duration", "DurationVar", "Float64", "Float64Var", "Func",
		"Int", "Int64", "Int64Var", "IntVar", "NArg", "NFlag", "Parsed", "PrintDefaults", "String", "StringVar",
		"TextVar", "Uint", "Uint64", "Uint64Var", "UintVar", "Var", "Visit",
	} {
		funcStandIns["flag."+name] = ownCommandLine(name)
	}
}

// flags holds an instance's os.Args, flag.CommandLine and flag.Usage. They cannot be the
// engine's: each reload defines the same flags again.
//
// The set that flag.CommandLine starts as has only the instance's own flags, which may have the
// names of the host's. An instance that has the process's arguments also sees the flags that go
// with those: where a name is not its own, the stand-ins find a copy of the host's flag.
type flags struct {
	instance *Instance

	// Each points to the instance's own variable, or to one that the host has given.
	args        *[]string
	commandLine **flag.FlagSet
	usage       *func()

	initial *flag.FlagSet
	mu      sync.Mutex
	copies  flag.FlagSet // of those of the host's flags that have been asked for
}

var ownFlags = NewLocal(newFlags)

func newFlags(in *Instance) *flags {
	f := &flags{instance: in}
	args := in.env.args
	if args == nil {
		args = os.Args
	}
	f.args = givenOr(in, "os.Args", slices.Clone(args))

	f.initial = in.newFlagSet(f.program(), flag.ExitOnError)
	f.initial.Usage = func() { (*f.usage)() }
	if in.env.args == nil && flag.Parsed() {
		// The host has parsed these very arguments, so flag.Args has an answer already.
		_ = f.initial.Parse(append([]string{"--"}, flag.Args()...))
	}
	f.commandLine = givenOr(in, "flag.CommandLine", f.initial)
	f.usage = givenOr(in, "flag.Usage", func() {
		fmt.Fprintf((*f.commandLine).Output(), "Usage of %s:\n", f.program())
		(*f.commandLine).PrintDefaults()
	})
	return f
}

// givenOr returns the variable that the host has given for key, or else a new one with value.
func givenOr[T any](in *Instance, key string, value T) *T {
	if given, ok := Given[*T](in, key); ok {
		return given
	}
	return &value
}

func (f *flags) program() string {
	if len(*f.args) == 0 {
		return ""
	}
	return (*f.args)[0]
}

// parse stands in for flag.Parse.
func (f *flags) parse() {
	args := *f.args
	_ = f.instance.parseFlags(*f.commandLine, args[min(1, len(args)):])
}

func (f *flags) showsHost(set *flag.FlagSet) bool {
	return set == f.initial && f.instance.env.args == nil
}

// hostFlag returns the instance's copy of a flag of the host, if set is to show one by that name.
func (f *flags) hostFlag(set *flag.FlagSet, name string) *flag.Flag {
	if !f.showsHost(set) || set.Lookup(name) != nil {
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if original := flag.Lookup(name); original != nil && f.copies.Lookup(name) == nil {
		f.copies.Var(copyFlagValue(original.Value), name, original.Usage)
		f.copies.Lookup(name).DefValue = original.DefValue
	}
	return f.copies.Lookup(name)
}

// lookup stands in for FlagSet.Lookup.
func (f *flags) lookup(set *flag.FlagSet, name string) *flag.Flag {
	return cmp.Or(set.Lookup(name), f.hostFlag(set, name))
}

// set stands in for FlagSet.Set.
func (f *flags) set(set *flag.FlagSet, name, value string) error {
	if copied := f.hostFlag(set, name); copied != nil {
		return copied.Value.Set(value)
	}
	return set.Set(name, value)
}

// visitAll stands in for FlagSet.VisitAll.
func (f *flags) visitAll(set *flag.FlagSet, fn func(*flag.Flag)) {
	var all []*flag.Flag
	set.VisitAll(func(own *flag.Flag) { all = append(all, own) })
	if f.showsHost(set) {
		flag.VisitAll(func(original *flag.Flag) {
			if copied := f.hostFlag(set, original.Name); copied != nil {
				all = append(all, copied)
			}
		})
	}
	slices.SortFunc(all, func(a, b *flag.Flag) int { return cmp.Compare(a.Name, b.Name) })
	for _, each := range all {
		fn(each)
	}
}

func (f *flags) lookupInCommandLine(name string) *flag.Flag { return f.lookup(*f.commandLine, name) }
func (f *flags) setInCommandLine(name, value string) error  { return f.set(*f.commandLine, name, value) }
func (f *flags) visitCommandLine(fn func(*flag.Flag))       { f.visitAll(*f.commandLine, fn) }

// defineHostFlags defines in set the copies of the host's flags that args mention, so that it can parse those.
func (f *flags) defineHostFlags(set *flag.FlagSet, args []string) {
	for _, arg := range args {
		if !strings.HasPrefix(arg, "-") {
			continue
		}
		name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if copied := f.hostFlag(set, name); copied != nil {
			set.Var(copied.Value, name, copied.Usage)
		}
	}
}

// copyFlagValue returns a value like v, whose Set does not change v.
func copyFlagValue(v flag.Value) flag.Value {
	pointer := reflect.ValueOf(v)
	if pointer.Kind() == reflect.Pointer && !pointer.IsNil() {
		// The values of package flag itself point to a boolean, a number or a string.
		if kind := pointer.Elem().Kind(); kind <= reflect.Float64 || kind == reflect.String {
			return reflect.NewAt(pointer.Type().Elem(), copyVar(pointer.Elem())).Interface().(flag.Value)
		}
	}
	boolean, ok := v.(interface{ IsBoolFlag() bool })
	return &flagText{text: v.String(), isBool: ok && boolean.IsBoolFlag()}
}

// A flagText is the copy of a value whose insides are unknown.
type flagText struct {
	text   string
	isBool bool
}

func (v *flagText) String() string   { return v.text }
func (v *flagText) Get() any         { return v.text }
func (v *flagText) IsBoolFlag() bool { return v.isBool }

func (v *flagText) Set(text string) error {
	v.text = text
	return nil
}

// ownCommandLine returns the stand-in that calls the named method of an instance's
// flag.CommandLine. It reads that variable at each call, as loaded code may assign to it.
func ownCommandLine(name string) StandIn {
	return ownFlags.Bind(func(f *flags) any {
		method := func() reflect.Value { return reflect.ValueOf(*f.commandLine).MethodByName(name) }
		call := func(args []reflect.Value) []reflect.Value { return method().Call(args) }
		return reflect.MakeFunc(method().Type(), call).Interface()
	})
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
	ownFlags.Of(in).defineHostFlags(set, args)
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
