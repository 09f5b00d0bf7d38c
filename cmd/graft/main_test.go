package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/graftgo/graft/internal/process/launcher"
)

// asCommand, in the environment, makes the test binary act as the command.
const asCommand = "GRAFT_TEST_AS_COMMAND"

func TestMain(m *testing.M) {
	job, _ := launcher.Started(os.Args) // with whatever environment
	if os.Getenv(asCommand) != "" || job != nil {
		main()
		os.Exit(0)
	}
	os.Setenv("GRAFTCACHE", "off") // the user's cache is not for tests to fill
	startTools()                   // the tests use some of the same packages
	os.Exit(m.Run())
}

type result struct {
	stdout, stderr string
	status         int
}

// unpack writes the files of a txtar archive to a new directory.
func unpack(t *testing.T, archive string) string {
	fsys, err := txtar.FS(txtar.Parse([]byte(archive)))
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, fsys); err != nil {
		t.Fatal(err)
	}
	return dir
}

func execute(t *testing.T, dir, name string, args ...string) result {
	var stdout, stderr strings.Builder
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, strings.NewReader("input"), &stdout, &stderr
	cmd.Env = append(os.Environ(), asCommand+"=1", "GOGC=77", "GODEBUG=", "GOFLAGS=", "GOPROXY=off")
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

func self(t *testing.T) string {
	exe, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return exe
}

const programs = `
-- go.mod --
module example.com/m
go 1.26
-- echo.go --
package main
import ("flag"; "fmt"; "io"; "os")
func main() {
	n := flag.Int("n", 0, "")
	flag.Parse()
	in, _ := io.ReadAll(os.Stdin)
	fmt.Println(os.Args[0], flag.CommandLine.Name(), *n, flag.Args(), flag.Lookup("guard") == nil, string(in))
}
-- two/a.go --
package main
func main() { print(b) }
-- two/b.go --
//go:build !other
package main
const b = "b"
-- two/c.go --
//go:build other
package main
const b = "c"
-- exit.go --
package main
import "os"
func main() { os.Exit(7) }
-- panic.go --
package main
func main() {
	panic("boom")
}
-- initpanic.go --
package main
func init() { panic("early") }
func main() {}
-- gopanic.go --
package main
import "time"
func main() { go func() { panic("aside") }(); time.Sleep(time.Hour) }
-- goexit.go --
package main
import ("os"; "runtime")
func main() { done := make(chan int); defer close(done); go func() { <-done; os.Exit(5) }(); runtime.Goexit() }
-- broken.go --
package main
func init() { println("ran") }
func main() { missing() }
-- state.go --
//go:debug panicnil=1
package main
import ("fmt"; "os"; "runtime"; "runtime/debug")
func main() {
	defer func() { fmt.Printf("%v %q %d %d", recover(), os.Getenv("GODEBUG"), debug.SetGCPercent(100), runtime.NumGoroutine()) }()
	panic(nil)
}
-- about/main.go --
package main
import "runtime/debug"
func main() { info, _ := debug.ReadBuildInfo(); println(info.Path, info.Main.Path, info.Main.Version) }
-- lib/lib.go --
package lib
func Double(n int) int { return 2 * n }
-- lib/lib_test.go --
package lib
import "testing"
func TestDouble(t *testing.T) { if Double(2) != 4 { t.Fail() } }
`

func TestCommand(t *testing.T) {
	dir := unpack(t, programs)
	// Each stream must hold the given text, and be empty if that is.
	for line, want := range map[string]result{
		"run echo.go -n 3 x.go":     {"echo.go echo.go 3 [x.go] true input\n", "", 0},
		"run -guard echo.go -guard": {"", "flag provided but not defined: -guard", 2},
		"echo.go x.go":              {"echo.go echo.go 0 [x.go] true input\n", "", 0},
		"run two":                   {"", "b", 0},
		"run -tags other ./two":     {"", "c", 0},
		"run two/a.go two/b.go":     {"", "b", 0},
		"run exit.go":               {"", "", 7},
		"run -guard exit.go":        {"", "", 7},
		"run panic.go":              {"", "panic: boom\n\ngoroutine 1 [running]:\nmain.main()", 2},
		"run -guard panic.go":       {"", "panic.go:3", 2},
		"run initpanic.go":          {"", "panic: early", 2},
		"run -guard initpanic.go":   {"", "panic: early", 2},
		"run gopanic.go":            {"", "panic: aside", 2},
		"run -guard gopanic.go":     {"", "panic: aside", 2},
		"run goexit.go":             {"", "", 5},
		"run -guard goexit.go":      {"", "", 5},
		"run state.go":              {`<nil> "" 77 1`, "", 0},
		"run ./about":               {"", "example.com/m/about example.com/m (devel)", 0},
		"run broken.go":             {"", "broken.go:3:15: undefined: missing\n", 1},
		"run absent.go":             {"", "absent.go", 1},
		"run ./lib":                 {"", "not a main package", 1},
		"test ./lib":                {"ok  \texample.com/m/lib", "", 0},
		"version":                   {runtime.Version(), "", 0},
		"help":                      {"graft run", "", 0},
		"run":                       {"", "usage: graft run", 2},
		"bind":                      {"", "usage: graft bind", 2},
		"frobnicate":                {"", `unknown command "frobnicate"`, 2},
	} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			got := execute(t, dir, self(t), strings.Fields(line)...)
			holds := func(got, want string) bool { return strings.Contains(got, want) && (got == "") == (want == "") }
			if got.status != want.status || !holds(got.stdout, want.stdout) || !holds(got.stderr, want.stderr) {
				t.Errorf("got %+v\nwant %+v", got, want)
			}
		})
	}
}

func TestScript(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs #! and Gettid")
	}
	script := filepath.Join(t.TempDir(), "script")
	text := "#!" + self(t) + `
package main
import ("fmt"; "os"; "runtime"; "syscall")
func init() { runtime.Gosched(); fmt.Print(syscall.Gettid() == os.Getpid()) }
func main() { fmt.Print(os.Args[1:]) }`
	if err := os.WriteFile(script, []byte(text), 0o777); err != nil {
		t.Fatal(err)
	}
	if got := execute(t, t.TempDir(), script, "a", "b.go"); got != (result{stdout: "true[a b.go]"}) {
		t.Errorf("got %+v", got)
	}
}

func TestBind(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip(err)
	}
	dir := unpack(t, programs)
	if got := execute(t, dir, self(t), "bind", "-o", "two/lib.go", "-var", "Library", "./lib"); got != (result{}) {
		t.Fatalf("got %+v", got)
	}
	source, err := os.ReadFile(filepath.Join(dir, "two", "lib.go"))
	for _, want := range []string{"package main", "var Library", "lib.Double"} {
		if !strings.Contains(string(source), want) {
			t.Errorf("no %q in the output (%v):\n%s", want, err, source)
		}
	}
}
