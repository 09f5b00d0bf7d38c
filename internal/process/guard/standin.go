package guard

import (
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"reflect"
	"slices"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
)

// A stand-in is what guarded code uses in place of a function or a variable of the host,
// such as os.Exit or os.Stdout. The two tables here list them all. The compiler asks
// [Policy] whether a name is in them, and the linker asks an [Instance] for its value.
//
// This file has the rows that need a task or an instance's streams. The packages under
// process/standin add the rest with [Register], so a host links only those that it grants.

// A StandIn replaces a function. It has the type of that function, or takes the
// receiver first if it replaces a method. It may keep its arguments: the compiler
// assumes that they escape, unless it is told otherwise.
type StandIn struct {
	// One of these two is set.
	//
	// fixed is the same for all instances. It captures nothing, so code may call it directly.
	fixed any
	// bind returns the stand-in of an instance, or nil if that one uses the host's function.
	bind func(*Instance) any

	// diverted, if set, replaces a method in calls through an interface. See [Divert].
	diverted any
	// receiver is that of the method, if it is a private type that diverted cannot name.
	receiver reflect.Type

	// keepsNoMore says that the stand-in keeps only those of its arguments that the host's function does.
	keepsNoMore bool
}

// Fixed returns the stand-in that is fn in all instances. Fn must capture nothing.
func Fixed(fn any) StandIn { return StandIn{fixed: fn} }

// Bound returns the stand-in that bind makes for each instance.
func Bound(bind func(*Instance) any) StandIn { return StandIn{bind: bind} }

// Diverted returns s with fn for calls of the method through an interface. Fn must capture
// nothing, but can ask for its [Caller].
func (s StandIn) Diverted(fn any) StandIn {
	s.diverted = fn
	return s
}

// KeepingNoMore returns s with the promise that it keeps only what the host's function
// does of its arguments, so that the others may stay in the caller's frame.
func (s StandIn) KeepingNoMore() StandIn {
	s.keepsNoMore = true
	return s
}

// Funcs has stand-ins by the names of what they replace, in the form of types.Func.FullName.
type Funcs map[string]StandIn

// Register adds to the stand-ins for functions. It is for the initialisers of packages.
func Register(funcs Funcs) {
	maps.Copy(funcStandIns, funcs)
	diversions.Store(nil)
}

// RegisterVar says how an instance gets its own variable, where a copy of the host's will
// not do. Make is called once for each, and returns nil if that is to use the host's.
func RegisterVar[T any](key string, make func(*Instance) *T) {
	varStandIns[key] = func(in *Instance) unsafe.Pointer { return unsafe.Pointer(make(in)) }
}

var funcStandIns = Funcs{
	// Statements.
	object.GoStatement:         {bind: func(in *Instance) any { return in.Goroutine }},
	object.GoWithLockStatement: {bind: func(in *Instance) any { return in.goroutineWithLock }},
	object.PrintStatement:      {bind: func(in *Instance) any { return in.print }},

	// What would end the host's process or its goroutine.
	"os.Exit":        {fixed: exit},
	"syscall.Exit":   {fixed: exit},
	"runtime.Goexit": {fixed: goexit},

	// A wait that a stop must be able to end. Those of package sync are in sync.go.
	"time.Sleep": {fixed: sleep},

	// The runtime's way to copy a map would get past both its lock and the meter.
	"maps.cloneGroups": {fixed: func(any) any { return nil }},

	// What runs loaded code on another goroutine. Package std implements iter.Pull, iter.Pull2
	// and runtime.AddCleanup, which are generic, with the unexported functions here.
	"(*sync.WaitGroup).Go": {bind: func(in *Instance) any { return in.waitGroupGo }, diverted: divertedGo},
	"iter.pull":            {bind: func(in *Instance) any { return in.pull }},
	"iter.pull2":           {bind: func(in *Instance) any { return in.pull2 }},
	"time.AfterFunc":       {bind: func(in *Instance) any { return in.timeAfterFunc }},
	"context.AfterFunc":    {bind: func(in *Instance) any { return in.contextAfterFunc }},
	"runtime.SetFinalizer": {bind: func(in *Instance) any { return in.setFinalizer }},
	"runtime.addCleanup":   {bind: func(in *Instance) any { return in.addCleanup }},

	// What may call the methods of a loaded context after its package is closed.
	"context.WithCancel":        {fixed: withCancel},
	"context.WithCancelCause":   {fixed: withCancelCause},
	"context.WithDeadline":      {fixed: withDeadline},
	"context.WithDeadlineCause": {fixed: withDeadlineCause},
	"context.WithTimeout":       {fixed: withTimeout},
	"context.WithTimeoutCause":  {fixed: withTimeoutCause},

	// Standard input and output.
	"fmt.Print":   printer(fmt.Fprint).KeepingNoMore(),
	"fmt.Println": printer(fmt.Fprintln).KeepingNoMore(),
	"fmt.Printf":  Bound(bindPrintf).KeepingNoMore(),
	"fmt.Scan":    scanner(fmt.Fscan),
	"fmt.Scanln":  scanner(fmt.Fscanln),
	"fmt.Scanf":   {bind: bindScanf},

	// The Fatal of any logger, which would call the real os.Exit.
	"log.New":                 {fixed: newLogger},
	"(*log.Logger).SetOutput": {fixed: setLoggerOutput},
	"(*log.Logger).Writer":    {fixed: loggerWriter},
	"(*log.Logger).Fatal":     {fixed: loggerFatal, diverted: loggerFatal},
	"(*log.Logger).Fatalln":   {fixed: loggerFatalln, diverted: loggerFatalln},
	"(*log.Logger).Fatalf":    {fixed: loggerFatalf, diverted: loggerFatalf},
	"log.Fatal":               {bind: bindLogFatal},
	"log.Fatalln":             {bind: bindLogFatalln},
	"log.Fatalf":              {bind: bindLogFatalf},

	// The standard logger. A method value adds no frame that it would count to find its caller.
	"log.Print":     ownLogger(func(l *log.Logger) any { return l.Print }).KeepingNoMore(),
	"log.Println":   ownLogger(func(l *log.Logger) any { return l.Println }).KeepingNoMore(),
	"log.Printf":    ownLogger(func(l *log.Logger) any { return l.Printf }).KeepingNoMore(),
	"log.Panic":     ownLogger(func(l *log.Logger) any { return l.Panic }),
	"log.Panicln":   ownLogger(func(l *log.Logger) any { return l.Panicln }),
	"log.Panicf":    ownLogger(func(l *log.Logger) any { return l.Panicf }),
	"log.Flags":     ownLogger(func(l *log.Logger) any { return l.Flags }),
	"log.SetFlags":  ownLogger(func(l *log.Logger) any { return l.SetFlags }),
	"log.Prefix":    ownLogger(func(l *log.Logger) any { return l.Prefix }),
	"log.SetPrefix": ownLogger(func(l *log.Logger) any { return l.SetPrefix }),
	"log.Output":    ownLogger(func(l *log.Logger) any { return l.Output }),
	"log.Default":   ownLogger(func(l *log.Logger) any { return func() *log.Logger { return l } }),
	"log.Writer":    ownLogger(func(l *log.Logger) any { return func() io.Writer { return loggerWriter(l) } }),
	"log.SetOutput": ownLogger(func(l *log.Logger) any { return func(w io.Writer) { setLoggerOutput(l, w) } }),

	// Parsing flags, which may write to standard error and call the real os.Exit.
	"flag.NewFlagSet":       {bind: func(in *Instance) any { return in.newFlagSet }},
	"(*flag.FlagSet).Parse": {bind: func(in *Instance) any { return in.parseFlags }, diverted: divertedParse},
	"flag.Parse":            ownFlags.Bind(func(f *flags) any { return f.parse }),

	// What finds the host's flags in an instance's flag.CommandLine.
	"(*flag.FlagSet).Lookup":   ownFlags.Bind(func(f *flags) any { return f.lookup }),
	"(*flag.FlagSet).Set":      ownFlags.Bind(func(f *flags) any { return f.set }),
	"(*flag.FlagSet).VisitAll": ownFlags.Bind(func(f *flags) any { return f.visitAll }),
	"flag.Lookup":              ownFlags.Bind(func(f *flags) any { return func(name string) *flag.Flag { return f.lookup(*f.commandLine, name) } }),
	"flag.Set": ownFlags.Bind(func(f *flags) any {
		return func(name, value string) error { return f.set(*f.commandLine, name, value) }
	}),
	"flag.VisitAll": ownFlags.Bind(func(f *flags) any { return func(fn func(*flag.Flag)) { f.visitAll(*f.commandLine, fn) } }),

	// The other functions that use flag.CommandLine.
	"flag.Arg":           ownCommandLine("Arg"),
	"flag.Args":          ownCommandLine("Args"),
	"flag.Bool":          ownCommandLine("Bool"),
	"flag.BoolFunc":      ownCommandLine("BoolFunc"),
	"flag.BoolVar":       ownCommandLine("BoolVar"),
	"flag.Duration":      ownCommandLine("Duration"),
	"flag.DurationVar":   ownCommandLine("DurationVar"),
	"flag.Float64":       ownCommandLine("Float64"),
	"flag.Float64Var":    ownCommandLine("Float64Var"),
	"flag.Func":          ownCommandLine("Func"),
	"flag.Int":           ownCommandLine("Int"),
	"flag.Int64":         ownCommandLine("Int64"),
	"flag.Int64Var":      ownCommandLine("Int64Var"),
	"flag.IntVar":        ownCommandLine("IntVar"),
	"flag.NArg":          ownCommandLine("NArg"),
	"flag.NFlag":         ownCommandLine("NFlag"),
	"flag.Parsed":        ownCommandLine("Parsed"),
	"flag.PrintDefaults": ownCommandLine("PrintDefaults"),
	"flag.String":        ownCommandLine("String"),
	"flag.StringVar":     ownCommandLine("StringVar"),
	"flag.TextVar":       ownCommandLine("TextVar"),
	"flag.Uint":          ownCommandLine("Uint"),
	"flag.Uint64":        ownCommandLine("Uint64"),
	"flag.Uint64Var":     ownCommandLine("Uint64Var"),
	"flag.UintVar":       ownCommandLine("UintVar"),
	"flag.Var":           ownCommandLine("Var"),
	"flag.Visit":         ownCommandLine("Visit"),
}

// varStandIns gives the address of an instance's own variable, or nil if it uses the host's.
// Of any other variable of the standard library it has a copy; see hostvar.go.
var varStandIns = map[string]func(*Instance) unsafe.Pointer{
	object.MeterVar: func(in *Instance) unsafe.Pointer { return unsafe.Pointer(in) },

	"os.Stdin":  func(in *Instance) unsafe.Pointer { return unsafe.Pointer(in.stdinVar()) },
	"os.Stdout": func(in *Instance) unsafe.Pointer { return unsafe.Pointer(in.stdoutVar()) },
	"os.Stderr": func(in *Instance) unsafe.Pointer { return unsafe.Pointer(in.stderrVar()) },

	"os.Args":          func(in *Instance) unsafe.Pointer { return unsafe.Pointer(ownFlags.Of(in).args) },
	"flag.CommandLine": func(in *Instance) unsafe.Pointer { return unsafe.Pointer(ownFlags.Of(in).commandLine) },
	"flag.Usage":       func(in *Instance) unsafe.Pointer { return unsafe.Pointer(ownFlags.Of(in).usage) },
}

// Func returns what loaded code calls in place of the host's function or method with
// the given key. It reports false if the code is to call the host's own.
func (in *Instance) Func(key string) (reflect.Value, bool) {
	s := funcStandIns[key]
	fn := s.fixed
	if s.bind != nil {
		fn = s.bind(in)
	}
	return reflect.ValueOf(fn), fn != nil
}

// A Policy tells the compiler what guarded code may not use as it is. The answers do
// not depend on any instance's Config, so one object serves them all.
type Policy struct {
	Imports Imports
}

// ReplacesFunc reports whether a function or method may have a stand-in, and whether
// that is fixed: the same for all instances, and no closure.
func (p Policy) ReplacesFunc(key string) (replaced, fixed bool) {
	s, ok := funcStandIns[key]
	if !ok || p.Imports.IsGiven(key) {
		return false, false
	}
	return true, s.fixed != nil
}

// KeepsNoMore reports whether what escapes from a function's stand-in is what escapes from the function.
func (Policy) KeepsNoMore(key string) bool { return funcStandIns[key].keepsNoMore }

// ReplacesVar reports whether a variable may have a stand-in.
func (p Policy) ReplacesVar(key string) bool {
	_, copied := copiedVar(p.Imports, key)
	return copied || varStandIns[key] != nil && !p.Imports.IsGiven(key)
}

// Diverts reports whether a call of an interface's method needs Divert. Its type has no receiver.
func (Policy) Diverts(method string, typ fmt.Stringer) bool {
	types := loadDiversions().types[method]
	return types != nil && slices.Contains(types, typ.String())
}

// FreeDepth returns the bytes of stack that a goroutine may use before its depth is checked.
func (Policy) FreeDepth() int64 { return freeDepth }
