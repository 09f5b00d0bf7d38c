//go:build unix

package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/tools/txtar"
)

// A watching is the command, running with -watch in a directory of its own.
type watching struct {
	t              testing.TB
	dir            string
	cmd            *exec.Cmd
	stdin          io.Writer
	stdout, stderr chan string // closed once the command and its program have both ended
}

func startWatching(t testing.TB, dir string, args ...string) *watching {
	command, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	w := &watching{t: t, dir: dir, cmd: exec.Command(command, args...)}
	w.cmd.Dir = dir
	w.cmd.Env = append(os.Environ(), asCommand+"=1", "GOFLAGS=", "GOPROXY=off", "XDG_CACHE_HOME="+t.TempDir())
	w.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from any terminal
	w.stdin, _ = w.cmd.StdinPipe()
	lines := func(stream *io.Writer) chan string {
		ours, theirs, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		*stream = theirs
		ch := make(chan string, 1000)
		go func() {
			defer ours.Close()
			for scanner := bufio.NewScanner(ours); scanner.Scan(); {
				ch <- scanner.Text()
			}
			close(ch)
		}()
		return ch
	}
	w.stdout, w.stderr = lines(&w.cmd.Stdout), lines(&w.cmd.Stderr)
	if err := w.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	w.cmd.Stdout.(*os.File).Close()
	w.cmd.Stderr.(*os.File).Close()
	t.Cleanup(func() {
		w.cmd.Process.Kill()
		w.cmd.Wait()
	})
	return w
}

const endOfStream = "(the end)"

// expect takes the next line of a stream. In want, "..." stands for any text.
func (w *watching) expect(stream chan string, want string) string {
	w.t.Helper()
	var got string
	select {
	case line, ok := <-stream:
		got = line
		if !ok {
			got = endOfStream
		}
	case <-time.After(time.Minute):
		w.t.Fatalf("got nothing, want %q", want)
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, ".*") + "$"
	if !regexp.MustCompile(pattern).MatchString(got) || got == endOfStream && want != endOfStream {
		time.Sleep(100 * time.Millisecond)
		for len(w.stderr) > 0 {
			w.t.Log(<-w.stderr)
		}
		w.t.Fatalf("got %q, want %q", got, want)
	}
	return got
}

// edited returns a file with each "OLD => NEW" of a list carried out. The list is separated by " && ", and \n is a line break.
func (w *watching) edited(name, edits string) []byte {
	data, err := os.ReadFile(filepath.Join(w.dir, name))
	if err != nil {
		w.t.Fatal(err)
	}
	text := string(data)
	for edit := range strings.SplitSeq(strings.ReplaceAll(edits, `\n`, "\n"), " && ") {
		old, replacement, _ := strings.Cut(edit, " =>")
		if !strings.Contains(text, old) {
			w.t.Fatalf("%s has no %q", name, old)
		}
		text = strings.Replace(text, old, strings.TrimPrefix(replacement, " "), 1)
	}
	return []byte(text)
}

// save replaces a file in one step, by renaming.
func (w *watching) save(name string, text []byte) {
	name = filepath.Join(w.dir, name)
	w.must(os.MkdirAll(filepath.Dir(name), 0o777))
	temporary := filepath.Join(filepath.Dir(name), ".saving")
	w.must(os.WriteFile(temporary, text, 0o666))
	w.must(os.Rename(temporary, name))
}

// await waits until a file exists.
func (w *watching) await(name string) {
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		_, err := os.Stat(filepath.Join(w.dir, name))
		if err == nil || time.Since(start) > time.Minute {
			w.must(err)
			return
		}
	}
}

func (w *watching) must(err error) {
	if err != nil {
		w.t.Fatal(err)
	}
}

// TestWatch plays the scripts in testdata/watch. After the command line, each line of one is:
//
//	> TEXT             for the program's standard input
//	< TEXT             the next line of standard output
//	! TEXT             the next line of standard error
//	until ! TEXT       a later line of it
//	edit FILE EDITS    see watching.edited
//	write FILE TEXT
//	remove FILE
//	await FILE         until it exists
func TestWatch(t *testing.T) {
	scripts, _ := filepath.Glob("testdata/watch/*.txt")
	for _, script := range scripts {
		t.Run(filepath.Base(script), func(t *testing.T) {
			t.Parallel()
			archive, err := os.ReadFile(script)
			if err != nil {
				t.Fatal(err)
			}
			dir := unpack(t, string(archive)+watchModule)
			var w *watching
			for line := range strings.SplitSeq(string(txtar.Parse(archive).Comment), "\n") {
				t.Log(line)
				verb, rest, _ := strings.Cut(line, " ")
				name, text, _ := strings.Cut(rest, " ")
				switch verb {
				case "graft":
					w = startWatching(t, dir, strings.Fields(rest)...)
				case ">":
					io.WriteString(w.stdin, rest+"\n")
				case "<":
					w.expect(w.stdout, rest)
				case "!":
					w.expect(w.stderr, rest)
				case "until":
					for w.expect(w.stderr, "...") != text {
					}
				case "edit":
					w.save(name, w.edited(name, text))
				case "write":
					w.save(name, []byte(strings.ReplaceAll(text, `\n`, "\n")))
				case "remove":
					w.must(os.RemoveAll(filepath.Join(dir, name)))
				case "await":
					w.await(name)
				case "#", "":
				default:
					t.Fatalf("unknown verb %q", verb)
				}
			}
		})
	}
}

// watchModule is in each script's directory. Its package answers the lines of standard input.
const watchModule = `
-- go.mod --
module m
go 1.26
require example.com/lib v1.0.0
-- vendor/modules.txt --
# example.com/lib v1.0.0
## explicit; go 1.26
example.com/lib
-- vendor/example.com/lib/lib.go --
package lib
var Log []string
func init() { Log = append(Log, "lib") }
func Twice(s string) string { return s + s }
func Unused() string { return "unused" }
type Box[T any] struct{ V T }
func (b Box[T]) Apply(f func(T) T) T { return f(b.V) }
-- serve/serve.go --
package serve
import ("bufio"; "fmt"; "os")
func Lines(commands map[string]func() any) {
	fmt.Println("started")
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		fmt.Println(commands[in.Text()]())
	}
}
`

const watchedCounter = `
-- main.go --
package main
import ("fmt"; "m/serve")
var n int
func next() any { n++; return fmt.Sprint("a", n) }
func main() { serve.Lines(map[string]func() any{"": next}) }
` + watchModule

func TestWatchTakesEachWayOfSaving(t *testing.T) {
	t.Parallel()
	w := startWatching(t, unpack(t, watchedCounter), "run", "-watch", ".")
	w.expect(w.stdout, "started")
	name := filepath.Join(w.dir, "main.go")
	ways := []func(text []byte){
		func(text []byte) { w.must(os.WriteFile(name, text, 0o666)) },
		func(text []byte) { // in two parts, of which the first is a file that lacks a function
			half := strings.Index(string(text), "func main")
			f, err := os.Create(name)
			w.must(err)
			f.Write(text[:half])
			time.Sleep(20 * time.Millisecond)
			f.Write(text[half:])
			w.must(f.Close())
		},
		func(text []byte) { // with a swap file and a backup
			for _, junk := range []string{".main.go.swp", ".#main.go", "4913"} {
				w.must(os.WriteFile(filepath.Join(w.dir, junk), []byte("junk"), 0o666))
			}
			w.must(os.Rename(name, name+"~"))
			time.Sleep(20 * time.Millisecond)
			w.must(os.WriteFile(name, text, 0o666))
		},
	}
	for i, save := range ways {
		old, next := string(rune('a'+i)), string(rune('b'+i))
		save(w.edited("main.go", `"`+old+`" => "`+next+`"`))
		// On a slow machine the half may be reported, but it never costs the state.
		for !strings.HasPrefix(w.expect(w.stderr, "..."), "graft: patched next") {
		}
		io.WriteString(w.stdin, "\n")
		w.expect(w.stdout, next+string(rune('1'+i)))
	}
}

const watchedSignals = `
-- main.go --
package main
import ("fmt"; "os"; "os/exec"; "os/signal"; "syscall")
func main() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1)
	inherited := exec.Command("sh", "-c", "true <&3 || true >&4 || env | grep GRAFT_WATCH").Run() == nil
	fmt.Println(os.Args[1:], inherited, 1)
	for sig := range signals {
		fmt.Println(sig)
		if sig != syscall.SIGUSR1 {
			os.Exit(7)
		}
	}
}
`

// Such a function is patched without the optional passes.
func TestWatchPatchesAHugeFunction(t *testing.T) {
	t.Parallel()
	steps := strings.Repeat("if n%2 == 1 { n += 2 }\n", 2000)
	w := startWatching(t, unpack(t, strings.Replace(watchedCounter, "n++;", "n++\n"+steps, 1)), "run", "-watch", ".")
	w.expect(w.stdout, "started")
	w.save("main.go", w.edited("main.go", `"a" => "b"`))
	w.expect(w.stderr, "graft: patched next in ... ms")
	io.WriteString(w.stdin, "\n")
	w.expect(w.stdout, "b4001")
}

func TestWatchLeavesSignalsToTheProgram(t *testing.T) {
	t.Parallel()
	w := startWatching(t, unpack(t, watchedSignals), "run", "-watch", "main.go", "-x", "y")
	w.expect(w.stdout, "[-x y] false 1")
	w.cmd.Process.Signal(syscall.SIGUSR1)
	w.expect(w.stdout, "user defined signal 1")

	w.save("main.go", w.edited("main.go", "inherited, 1 => inherited, 2"))
	w.expect(w.stdout, "terminated")
	w.expect(w.stdout, "[-x y] false 2")

	w.cmd.Process.Signal(syscall.SIGINT)
	w.expect(w.stdout, "interrupt")
	w.expect(w.stdout, endOfStream)
	w.cmd.Wait()
	if status := w.cmd.ProcessState.ExitCode(); status != 7 {
		t.Errorf("exit status %d, want the program's", status)
	}
}

func TestWatchLeavesNoOrphan(t *testing.T) {
	t.Parallel()
	w := startWatching(t, unpack(t, watchedSignals), "run", "-watch", "main.go")
	w.expect(w.stdout, "[] false 1")
	w.cmd.Process.Kill()
	w.expect(w.stdout, endOfStream)
}

func TestWatchKeepsTheStateOfTheExample(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("../../examples/counter")); err != nil {
		t.Fatal(err)
	}
	w := startWatching(t, dir, "run", "-watch", ".", "-addr", "127.0.0.1:0")
	_, url, _ := strings.Cut(w.expect(w.stderr, "... listening on http://..."), "on ")
	visit := func(want string) {
		response, err := http.Get(url + "/gopher")
		w.must(err)
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); string(body) != want {
			t.Errorf("got %q, want %q", body, want)
		}
	}
	visit("Hello, gopher. This is visit 1.\n")
	w.save("main.go", w.edited("main.go", "Hello => Welcome back"))
	w.expect(w.stderr, "graft: patched main in ... ms")
	visit("Welcome back, gopher. This is visit 2.\n")
}
