package guard

import (
	"fmt"
	"io"
	"log"
	"reflect"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
)

// A stand-in is what guarded code uses in place of a function or a variable of the host,
// such as os.Exit or os.Stdout. The two tables here list them all. The compiler asks
// [Policy] whether a name is in them, and the linker asks an [Instance] for its value.
// A method also needs an entry in diverted (divert.go), for calls through an interface.

// A standIn replaces a function. It has the type of that function, or takes the
// receiver first if it replaces a method. It may keep its arguments: the compiler
// assumes that they escape. One field is set.
type standIn struct {
	// fixed is the same for all instances. It captures nothing, so code may call it directly.
	fixed any
	// bind returns the stand-in of an instance, or nil if that one uses the host's function.
	bind func(*Instance) any
}

// funcStandIns has its keys in the form of types.Func.FullName.
var funcStandIns = map[string]standIn{
	// Statements.
	object.GoStatement:    {bind: func(in *Instance) any { return in.Goroutine }},
	object.PrintStatement: {bind: func(in *Instance) any { return in.print }},

	// What would end the host's process or its goroutine.
	"os.Exit":        {fixed: exit},
	"syscall.Exit":   {fixed: exit},
	"runtime.Goexit": {fixed: goexit},

	// Waits that a stop must be able to end.
	"time.Sleep":             {fixed: sleep},
	"(*sync.WaitGroup).Wait": {fixed: waitGroupWait},

	// What runs loaded code on another goroutine. Package std implements iter.Pull, iter.Pull2
	// and runtime.AddCleanup, which are generic, with the unexported functions here.
	"(*sync.WaitGroup).Go": {bind: func(in *Instance) any { return in.waitGroupGo }},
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
	"fmt.Print":   printer(fmt.Fprint),
	"fmt.Println": printer(fmt.Fprintln),
	"fmt.Printf":  {bind: bindPrintf},
	"fmt.Scan":    scanner(fmt.Fscan),
	"fmt.Scanln":  scanner(fmt.Fscanln),
	"fmt.Scanf":   {bind: bindScanf},

	// The Fatal of any logger, which would call the real os.Exit.
	"log.New":                 {fixed: newLogger},
	"(*log.Logger).SetOutput": {fixed: setLoggerOutput},
	"(*log.Logger).Writer":    {fixed: loggerWriter},
	"(*log.Logger).Fatal":     {fixed: loggerFatal},
	"(*log.Logger).Fatalln":   {fixed: loggerFatalln},
	"(*log.Logger).Fatalf":    {fixed: loggerFatalf},
	"log.Fatal":               {bind: bindLogFatal},
	"log.Fatalln":             {bind: bindLogFatalln},
	"log.Fatalf":              {bind: bindLogFatalf},

	// The standard logger. A method value adds no frame that it would count to find its caller.
	"log.Print":     ownLogger(func(l *log.Logger) any { return l.Print }),
	"log.Println":   ownLogger(func(l *log.Logger) any { return l.Println }),
	"log.Printf":    ownLogger(func(l *log.Logger) any { return l.Printf }),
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
	"(*flag.FlagSet).Parse": {bind: func(in *Instance) any { return in.parseFlags }},
	"flag.Parse":            {bind: bindFlagParse},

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
	"flag.Lookup":        ownCommandLine("Lookup"),
	"flag.NArg":          ownCommandLine("NArg"),
	"flag.NFlag":         ownCommandLine("NFlag"),
	"flag.Parsed":        ownCommandLine("Parsed"),
	"flag.PrintDefaults": ownCommandLine("PrintDefaults"),
	"flag.Set":           ownCommandLine("Set"),
	"flag.String":        ownCommandLine("String"),
	"flag.StringVar":     ownCommandLine("StringVar"),
	"flag.TextVar":       ownCommandLine("TextVar"),
	"flag.Uint":          ownCommandLine("Uint"),
	"flag.Uint64":        ownCommandLine("Uint64"),
	"flag.Uint64Var":     ownCommandLine("Uint64Var"),
	"flag.UintVar":       ownCommandLine("UintVar"),
	"flag.Var":           ownCommandLine("Var"),
	"flag.Visit":         ownCommandLine("Visit"),
	"flag.VisitAll":      ownCommandLine("VisitAll"),
}

// varStandIns gives the address of an instance's own variable, or nil if it uses the host's.
var varStandIns = map[string]func(*Instance) unsafe.Pointer{
	"os.Stdin":  func(in *Instance) unsafe.Pointer { return unsafe.Pointer(in.stdinVar()) },
	"os.Stdout": func(in *Instance) unsafe.Pointer { return unsafe.Pointer(in.stdoutVar()) },
	"os.Stderr": func(in *Instance) unsafe.Pointer { return unsafe.Pointer(in.stderrVar()) },

	"os.Args":          flagsField(func(f *flags) unsafe.Pointer { return unsafe.Pointer(&f.args) }),
	"flag.CommandLine": flagsField(func(f *flags) unsafe.Pointer { return unsafe.Pointer(&f.commandLine) }),
	"flag.Usage":       flagsField(func(f *flags) unsafe.Pointer { return unsafe.Pointer(&f.usage) }),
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

// Var returns the address of what loaded code uses in place of the host's variable with
// the given key, such as "os.Stdout". It reports false if the code is to use the host's own.
func (in *Instance) Var(key string) (unsafe.Pointer, bool) {
	bind, ok := varStandIns[key]
	if !ok {
		return nil, false
	}
	p := bind(in)
	return p, p != nil
}

// Policy tells the compiler what guarded code may not use as it is. The answers do
// not depend on any instance's Config, so one object serves them all.
type Policy struct{}

// ReplacesFunc reports whether a function or method may have a stand-in, and whether
// that is fixed: the same for all instances, and no closure.
func (Policy) ReplacesFunc(key string) (replaced, fixed bool) {
	s, replaced := funcStandIns[key]
	return replaced, s.fixed != nil
}

// ReplacesVar reports whether a variable may have a stand-in.
func (Policy) ReplacesVar(key string) bool { return varStandIns[key] != nil }

// Diverts reports whether a call of the named method of an interface needs Divert.
func (Policy) Diverts(method string) bool { return diverted[method] != nil }

// MaxDepth returns the bytes of stack past which a recursion is stopped.
func (Policy) MaxDepth() int64 { return MaxDepth }
