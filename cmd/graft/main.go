// Graft runs and tests Go programs without a Go toolchain. It compiles them to
// machine code in its own process.
//
// Usage:
//
//	graft run [-guard | -watch] [BUILD FLAGS] FILE.go... | DIR | PATH@VERSION | - [ARGS]
//	graft FILE.go [ARGS]
//	graft test [FLAGS] [PACKAGES]
//	graft get [-u] [-script FILE] [MODULE[@VERSION]...]
//	graft explain [-html | -json] [-o FILE] [-only KINDS] [-ir FUNC] [-asm FUNC] FILE.go... | PACKAGES
//	graft repl [BUILD FLAGS]
//	graft bind [-o FILE] [-package NAME] [-var NAME] PACKAGE
//	graft dap [-listen ADDR]
//	graft kernel install
//	graft clean
//	graft version, or graft --version
//
// The second form serves a script that starts with "#!/usr/bin/env graft". The
// build flags are the go command's, such as -C, -tags and -mod.
//
// The exit status is the program's own, 2 after a panic or a wrong command line,
// and 1 if the program does not compile.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	_ "github.com/graftgo/graft/asm" // the command assembles .s files
	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/tools/console"
	"github.com/graftgo/graft/internal/tools/dapserver"
	"github.com/graftgo/graft/internal/tools/gotest"
)

// A verb is a subcommand. It returns the exit status.
type verb struct {
	name, args, summary string
	run                 func(v *verb, args []string) int
}

var verbs = []*verb{
	{"run", "[FLAGS] FILE.go... | DIR [ARGS]", "compile and run a program; also PATH@VERSION, or - for standard input", run},
	{"test", "[FLAGS] [PACKAGES]", "test packages, as go test does", test},
	{"get", "[FLAGS] MODULE[@VERSION]...", "add or change a requirement, in go.mod or in a script", get},
	{"explain", "[FLAGS] FILE.go... | PACKAGES", "show what the compiler decides, beside the source", explainSource},
	{"repl", "[FLAGS]", "evaluate Go a line at a time; also plain \"graft\" on a terminal", runREPL},
	{"bind", "[FLAGS] PACKAGE", "write the Go code that exports a package to loaded code", bindPackage},
	{"dap", "[-listen ADDR]", "serve an editor as a debugger", serveDAP},
	{"kernel", "install | [FLAGS] FILE", "register the Jupyter kernel, or serve it", serveKernel},
	{"clean", "", "empty the cache of compiled programs", clean},
	{"version", "", "print the version of Graft and of its Go", version},
}

const (
	exitFailure = 1
	exitUsage   = 2
	exitPanic   = 2
)

// dispatch carries out a command line, and returns the exit status. A program that
// it has compiled has not run yet; see steps.go.
func dispatch(args []string) int {
	if dapserver.HasJob() || gotest.IsBinary() || !isRun(args) {
		startTools()
	}
	if dapserver.HasJob() {
		return debugJob()
	}
	if gotest.IsBinary() {
		return test(nil, nil)
	}
	args, err := changeDir(args)
	if err != nil {
		return fail(err)
	}
	if len(args) == 0 {
		if !console.OnTerminal() {
			usage(os.Stderr)
			return exitUsage
		}
		args = []string{"repl"}
	}
	if args[0] == "--version" || args[0] == "-version" {
		args[0] = "version"
	}
	for _, v := range verbs {
		if v.name == args[0] {
			return v.run(v, args[1:])
		}
	}
	name := args[0]
	switch {
	case name == "help" || name == "-h" || name == "-help" || name == "--help":
		usage(os.Stdout)
		return 0
	case isGoFile(name) || isScript(name):
		return new(runOptions).run(args[:1], args[1:])
	}
	fmt.Fprintf(os.Stderr, "graft: unknown command %q\nRun \"graft help\" for usage.\n", args[0])
	return exitUsage
}

// isRun reports whether a command line starts with "run", or with a program.
func isRun(args []string) bool {
	return len(args) > 0 && (args[0] == "run" || isGoFile(args[0]) || isScript(args[0]))
}

// isScript reports whether name is a file that starts with "#!".
func isScript(name string) bool {
	f, err := os.Open(name)
	if err != nil {
		return false
	}
	defer f.Close()
	const byteOrderMark, shebang = "\uFEFF", "#!"
	var buf [len(byteOrderMark + shebang)]byte
	n, _ := io.ReadFull(f, buf[:])
	start := strings.TrimPrefix(string(buf[:n]), byteOrderMark)
	return strings.HasPrefix(start, shebang)
}

func usage(w io.Writer) {
	fmt.Fprint(w, "Graft runs Go programs without a Go toolchain.\n\nUsage:\n\n")
	for _, v := range verbs {
		fmt.Fprintf(w, "  graft %-39s %s\n", v.name+" "+v.args, v.summary)
	}
	fmt.Fprintf(w, "  graft %-39s %s\n", "FILE.go [ARGS]", "run one file; also as #!/usr/bin/env graft")
	fmt.Fprint(w, "\nRun \"graft COMMAND -h\" for a command's flags.\n")
}

// flags returns a new set, since flag.CommandLine belongs to the loaded program.
func (v *verb) flags() *flag.FlagSet {
	set := flag.NewFlagSet("graft "+v.name, flag.ExitOnError)
	set.Usage = func() {
		fmt.Fprintln(set.Output(), strings.TrimSpace("usage: graft "+v.name+" "+v.args))
		goenv.PrintDefaults(set)
	}
	return set
}

func version(v *verb, args []string) int {
	flags := v.flags()
	flags.Parse(args)
	if flags.NArg() > 0 {
		flags.Usage()
		return exitUsage
	}
	fmt.Printf("graft version %s %s %s/%s\n", release(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return 0
}

// release returns the version of Graft.
func release() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// fail reports err, and returns the exit status for it. Mistakes in the source are
// printed bare, as gc prints them.
func fail(err error) int {
	if _, ok := errors.AsType[load.ErrorList](err); !ok {
		fmt.Fprint(os.Stderr, "graft: ")
	}
	fmt.Fprintln(os.Stderr, err)
	return exitFailure
}
