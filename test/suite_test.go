package test

import (
	"flag"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/graftgo/graft/internal/testing/harness"
)

var (
	suiteDir = flag.String("suite", os.Getenv("GRAFT_SUITE"), "`directory` of Go's own tests; also GRAFT_SUITE")
	target   = flag.String("target", runtime.GOOS+"/"+runtime.GOARCH, "`GOOS/GOARCH` of the graft command")
)

// TestSuite runs Go's own test programs. A subtest is named for the program's path and the mode.
func TestSuite(t *testing.T) {
	if *suiteDir == "" {
		t.Skip("needs -suite or GRAFT_SUITE")
	}
	graft, modes := graftCommand(t), selectedModes(t, harness.Default)
	known, err := parseKnownFailures(readFile(t, knownFailuresFile))
	if err != nil {
		t.Fatal(err)
	}
	// Programs are marked in a copy of the whole tree, since some read the files around them.
	root := t.TempDir()
	if err := os.CopyFS(root, os.DirFS(*suiteDir)); err != nil {
		t.Fatal(err)
	}
	platform := targetContext(t)
	programs := selectSuite(t, root, platform)
	if len(programs) == 0 {
		t.Fatalf("no programs in %s", *suiteDir)
	}
	for _, k := range known {
		if !exists(filepath.Join(root, k.path)) {
			t.Errorf("%s lists %s, which is not in the suite", knownFailuresFile, k.path)
		}
	}

	var ran, passed atomic.Int32
	t.Cleanup(func() { t.Logf("%d of %d runs pass", passed.Load(), ran.Load()) })
	for _, p := range programs {
		for _, mode := range modes {
			t.Run(p.path+"/"+mode.Name, func(t *testing.T) {
				t.Parallel()
				fault := p.fault(t, graft, mode, root)
				ran.Add(1)
				if fault == "" {
					passed.Add(1)
				}
				tags := append([]string{platform.GOOS, platform.GOARCH, mode.Name}, platform.ReleaseTags...)
				switch reason, listed := known.lookup(p.path, tags); {
				case listed && fault == "":
					t.Errorf("passes now: remove it from %s", knownFailuresFile)
				case listed:
					t.Skipf("known failure: %s", reason)
				case fault != "":
					t.Error(fault)
				}
			})
		}
	}
}

func targetContext(t *testing.T) *build.Context {
	platform := build.Default
	platform.CgoEnabled = false
	var ok bool
	if platform.GOOS, platform.GOARCH, ok = strings.Cut(*target, "/"); !ok {
		t.Fatalf("-target=%s: want GOOS/GOARCH", *target)
	}
	return &platform
}

// A suiteProgram is one of Go's tests that is a plain program to run.
type suiteProgram struct {
	path   string   // from the suite's root, with slashes
	args   []string // further source files, or the program's arguments
	marked bool     // main prints returnMark when it returns
}

// selectSuite finds the programs under root that suit the platform, and marks them in place.
func selectSuite(t *testing.T, root string, platform *build.Context) []suiteProgram {
	var programs []suiteProgram
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case strings.HasSuffix(path, ".dir"): // the packages of a test with several
			return fs.SkipDir
		case !strings.HasSuffix(path, ".go"):
			return nil
		}
		file := filepath.Join(root, path)
		source := readFile(t, file)
		args, ok := runDirective(source)
		if !ok {
			return nil
		}
		if match, err := platform.MatchFile(filepath.Split(file)); !match {
			return err
		}
		syntax, err := parser.ParseFile(token.NewFileSet(), file, source, parser.SkipObjectResolution)
		if err != nil || needsToolchain(syntax) {
			return err
		}
		source, marked := markReturn(source, syntax)
		programs = append(programs, suiteProgram{path, args, marked})
		return os.WriteFile(file, []byte(source), 0o666)
	})
	if err != nil {
		t.Fatal(err)
	}
	return programs
}

// runDirective reports whether the first line after any build constraint is "// run", and returns the
// words that follow. A directive with flags tests a setting of gc, and does not count.
func runDirective(source string) (args []string, ok bool) {
	for line := range strings.Lines(source) {
		if strings.TrimSpace(line) == "" || strings.HasPrefix(line, "//go:build") || strings.HasPrefix(line, "// +build") {
			continue
		}
		text, isComment := strings.CutPrefix(line, "//")
		words := strings.Fields(text)
		if !isComment || len(words) == 0 || words[0] != "run" || len(words) > 1 && words[1][0] == '-' {
			break
		}
		return words[1:], true
	}
	return nil, false
}

// needsToolchain reports whether the program uses cgo or starts processes; the latter all run the go command.
func needsToolchain(file *ast.File) bool {
	return slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool {
		return spec.Path.Value == `"C"` || spec.Path.Value == `"os/exec"`
	})
}

const returnMark = "main returned"

// markReturn has main announce its return, without moving any line. Most of the programs are silent when
// they pass, so a command that ran nothing would otherwise pass them too.
func markReturn(source string, file *ast.File) (_ string, marked bool) {
	var main *ast.FuncDecl
	for _, decl := range file.Decls {
		if f, ok := decl.(*ast.FuncDecl); ok && f.Recv == nil && f.Name.Name == "main" {
			main = f
		}
	}
	if main == nil || redeclaresPrintln(file) {
		return source, false
	}
	at := main.Body.Lbrace - file.FileStart + 1
	return source[:at] + ` defer println("` + returnMark + `");` + source[at:], true
}

func redeclaresPrintln(file *ast.File) (found bool) {
	isPrintln := func(id *ast.Ident) bool { return id.Name == "println" }
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.ValueSpec:
			found = found || slices.ContainsFunc(node.Names, isPrintln)
		case *ast.FuncDecl:
			found = found || node.Recv == nil && isPrintln(node.Name)
		}
	}
	return found
}

// fault runs the program and says what was wrong, if anything.
func (p suiteProgram) fault(t *testing.T, graft harness.Command, mode harness.Mode, root string) string {
	var want string
	file := filepath.Join(root, p.path)
	if out := strings.TrimSuffix(file, ".go") + ".out"; exists(out) {
		want = readFile(t, out)
	}
	args := slices.Concat([]string{"run"}, mode.Flags, []string{p.path}, p.args)
	r := run(t, graft, harness.Job{Args: args, Dir: root, Env: mode.Env, Limit: *limit, Merge: true})
	if !p.marked {
		return r.Fault(want)
	}
	if r.Fault(want) == "" {
		// Only the mark is missing. A few programs do leave by os.Exit(0), and gc knows which.
		return r.Fault(runNative(t, file, harness.Job{Args: p.args, Dir: root, Limit: *limit, Merge: true}).Stdout)
	}
	return r.Fault(want + returnMark + "\n")
}

func TestRunDirective(t *testing.T) {
	for source, want := range map[string]bool{
		"// run\n":                      true,
		"//run\n":                       true,
		"//go:build linux\n\n// run\n":  true,
		"// run one two\n":              true,
		"// run -gcflags=-l\n":          false,
		"// runoutput\n":                false,
		"// compile\n// run\n":          false,
		"package main\n\n// run this\n": false,
	} {
		if _, got := runDirective(source); got != want {
			t.Errorf("runDirective(%q) = %v, want %v", source, got, want)
		}
	}
}

func TestMarkReturn(t *testing.T) {
	const head = "package main\nfunc (T) main() {}\nfunc main() {"
	for source, want := range map[string]string{
		head + "f()}":                 head + ` defer println("main returned");f()}`,
		head + "}\nfunc println() {}": head + "}\nfunc println() {}",
		head + "}\nconst println = 1": head + "}\nconst println = 1",
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", source, 0)
		if err != nil {
			t.Fatal(err)
		}
		if got, marked := markReturn(source, file); got != want || marked != (want != source) {
			t.Errorf("markReturn(%q) = %q, %v; want %q", source, got, marked, want)
		}
	}
}
