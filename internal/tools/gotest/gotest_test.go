package gotest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/engine/slot"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/testing/hosttest"
	"github.com/graftgo/graft/internal/tools/gotest/testmain"
	"github.com/graftgo/graft/std"
)

// This executable stands in for the command. It has no compiler: for each
// function that a generated main refers to, it runs the one here of that name.
var standIns = map[string]func(*testing.T){
	"TestPass": func(t *testing.T) {
		if _, err := os.Stat("pass_test.go"); err != nil {
			t.Error(err)
		}
		t.Run("sub", func(t *testing.T) { fmt.Print("unfinished") })
	},
	"TestFail":  func(t *testing.T) { t.Fail() },
	"TestCrash": func(*testing.T) { os.Exit(3) },
	"TestExit":  func(*testing.T) { os.Exit(0) },
	"TestHang":  func(*testing.T) { time.Sleep(time.Hour) },
	"TestAgain": func(t *testing.T) {
		if os.Getenv("AGAIN") != "" {
			os.Exit(7)
		}
		cmd := exec.Command(os.Args[0], "-test.run=Again")
		cmd.Env, cmd.Dir = []string{"AGAIN=1"}, t.TempDir()
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != 7 {
			t.Errorf("%v: %s", cmd.ProcessState, out)
		}
	},
}

func runStandIns(prog *load.Program) (err error) {
	var suite testmain.Suite
	ast.Inspect(prog.Root.Files[0], func(n ast.Node) bool {
		switch id, _ := n.(*ast.Ident); {
		case id == nil:
		case id.Name == "TestRefused":
			err = errors.New("the compiler refuses")
		case id.Name == "TestMain":
			suite.Main = func(m *testing.M) { fmt.Println("set up"); m.Run() }
		case standIns[id.Name] != nil:
			suite.Tests = append(suite.Tests, testing.InternalTest{Name: id.Name, F: standIns[id.Name]})
		}
		return true
	})
	if err == nil {
		testmain.Run(&suite)
	}
	return err
}

func config() Config {
	fset := token.NewFileSet()
	importer, err := hosttest.NewImporter(fset, Imports(std.All()))
	if err != nil {
		panic(err)
	}
	var prog *load.Program
	return Config{
		Load: &load.Config{Host: importer, Fset: fset, Unsafe: true},
		Link: func(_ *slot.Slot, cfg *load.Config, read engine.Reader) (slot.CodeID, error) {
			g, err := read(cfg)
			if err == nil {
				prog, err = g.Check()
			}
			return slot.CodeID{}, err
		},
		Start: func([]string) error { return runStandIns(prog) },
	}
}

func TestMain(m *testing.M) {
	if IsBinary() {
		os.Exit(Main(nil, config()))
	}
	m.Run()
}

// enterModule unpacks testdata/module.txtar and returns the files it holds.
func enterModule(t *testing.T) map[string]string {
	archive, err := txtar.ParseFile("testdata/module.txtar")
	if err != nil {
		t.Fatal(err)
	}
	fsys, _ := txtar.FS(archive)
	dir := t.TempDir()
	if err := os.CopyFS(dir, fsys); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for key, value := range map[string]string{"GOENV": "off", "GOFLAGS": "", "GOPROXY": "off", "GOWORK": "off"} {
		t.Setenv(key, value)
	}
	files := make(map[string]string)
	for _, f := range archive.Files {
		files[f.Name] = string(f.Data)
	}
	return files
}

// graftTest returns the command's output, with durations blanked, and status.
func graftTest(line string) (string, int) {
	var out bytes.Buffer
	cfg := config()
	cfg.Stdout, cfg.Stderr = &out, &out
	status := Main(strings.Fields(line), cfg)
	return regexp.MustCompile(`\d+\.\d+s`).ReplaceAllString(out.String(), "Ns"), status
}

func TestOutput(t *testing.T) {
	files := enterModule(t)
	for name, text := range files {
		if !strings.HasPrefix(name, "want/") {
			continue
		}
		command, want, _ := strings.Cut(text, "\n")
		t.Run(name[len("want/"):], func(t *testing.T) {
			dir, args, _ := strings.Cut(command, "$ graft test")
			t.Chdir("./" + dir)
			got, status := graftTest(args)
			if got = fmt.Sprintf("%s[%d]\n", filepath.ToSlash(got), status); got != want {
				t.Errorf("got:\n%swant:\n%s", got, want)
			}
		})
	}
}

func TestPackagesOfOneNameWithoutModule(t *testing.T) {
	enterModule(t) // for its environment
	t.Chdir(t.TempDir())
	source := &fstest.MapFile{Data: []byte("package p\nimport \"testing\"\nfunc TestFail(*testing.T) {}\n")}
	if err := os.CopyFS(".", fstest.MapFS{"a/p_test.go": source, "b/p_test.go": source}); err != nil {
		t.Fatal(err)
	}
	got, _ := graftTest("./a ./b ./a")
	if n := strings.Count(got, "--- FAIL: TestFail"); n != 2 {
		t.Errorf("%d packages were tested, want 2:\n%s", n, got)
	}
}

func TestPanics(t *testing.T) {
	enterModule(t)
	for line, want := range map[string]string{
		"./panics -run Exit":               "unexpected call to os.Exit(0) during test",
		"./panics -run Hang -timeout 10ms": "test timed out after 10ms",
	} {
		if got, status := graftTest(line); status != 1 || !strings.Contains(got, want) || !strings.HasSuffix(got, "FAIL\tm/panics\tNs\nFAIL\n") {
			t.Errorf("%s: status %d, output:\n%s", line, status, got)
		}
	}
}

func TestJSON(t *testing.T) {
	files := enterModule(t)
	text, _ := graftTest("-json ./pass ./none ./broken ./fail")
	var got strings.Builder
	for line := range strings.Lines(text) {
		var e event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		fmt.Fprintln(&got, strings.Join(strings.Fields(fmt.Sprintln(e.Package, e.Action, e.Test, e.FailedBuild, e.Output)), " "))
	}
	if got := filepath.ToSlash(got.String()); got != files["events"] {
		t.Errorf("got:\n%swant:\n%s", got, files["events"])
	}
}

func TestGenerate(t *testing.T) {
	files := enterModule(t)
	dir, _ := filepath.Abs("kinds")
	tests, err := new(job).config(config(), io.Discard).Tests(t.Context(), load.Target{From: dir})
	if err != nil {
		t.Fatal(err)
	}
	main, err := generate(tests)
	if err != nil || string(main) != files["generated"] {
		t.Fatalf("got %v and:\n%swant:\n%s", err, main, files["generated"])
	}
	g, err := tests.Read(main)
	if err == nil {
		_, err = g.Check()
	}
	if err != nil {
		t.Error(err)
	}
}

func TestTestingIsReplaced(t *testing.T) {
	var found []func() bool
	for _, p := range slices.Concat(Imports(std.All()), std.All()) {
		if p.Path != "testing" {
			continue
		}
		for _, s := range p.Symbols() {
			if s.Name == "Testing" {
				found = append(found, s.Value.(func() bool))
			}
		}
	}
	// The real function is true here too, so tell them apart by address.
	real := fmt.Sprintf("%p", testing.Testing)
	if len(found) != 2 || !found[0]() || fmt.Sprintf("%p", found[0]) == real || fmt.Sprintf("%p", found[1]) != real {
		t.Error("Imports must replace testing.Testing, in a copy of the package")
	}
}
