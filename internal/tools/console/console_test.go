package console

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/tools/lineedit"
	"github.com/graftgo/graft/internal/tools/repl"
	"github.com/graftgo/graft/std"
)

var update = flag.Bool("update", false, "rewrite the replies in testdata")

// A screen takes the output of a console and of the code that it runs.
type screen struct {
	mu   sync.Mutex
	text strings.Builder
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(p)
}

func (s *screen) take() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.text.Reset()
	return s.text.String()
}

// newConsole returns a console whose directory has the given files.
func newConsole(t testing.TB, files ...txtar.File) (*Console, *screen) {
	dir := t.TempDir()
	fsys, err := txtar.FS(&txtar.Archive{Files: files})
	if err == nil {
		err = os.CopyFS(dir, fsys)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	t.Setenv("GOROOT", filepath.Join(dir, "goroot")) // for :doc
	return openConsole(t, engine.Config{Cache: t.TempDir()})
}

// openConsole returns a console for the working directory.
func openConsole(t testing.TB, cfg engine.Config) (*Console, *screen) {
	dir, _ := os.Getwd()
	s := new(screen)
	cfg.Imports = std.All()
	cfg.Unsafe = true
	cfg.Runtime = guard.Config{Stdout: s, Stderr: s}
	c, err := New(cfg, repl.Config{Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.engine.Close)
	return c, s
}

// replay types the lines of a transcript that follow a prompt, and returns the
// transcript as it comes out. Comments and blank lines are kept.
func replay(c *Console, s *screen, transcript string) string {
	var got strings.Builder
	for line := range strings.Lines(transcript) {
		switch line = strings.TrimSuffix(line, "\n"); {
		case line == "" || strings.HasPrefix(line, "# "):
			fmt.Fprintln(&got, line)
		case strings.HasPrefix(line, lineedit.FirstPrompt) || strings.HasPrefix(line, lineedit.NextPrompt):
			prompt, typed := lineedit.FirstPrompt, line[len(lineedit.FirstPrompt):]
			if c.pending != "" {
				prompt = lineedit.NextPrompt
			}
			c.feed(typed)
			fmt.Fprint(&got, prompt, typed, "\n", s.take())
		}
	}
	return got.String()
}

func compareLines(t *testing.T, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got+"(end)", "\n"), strings.Split(want+"(end)", "\n")
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Fatalf("line %d:\ngot  %s\nwant %s", i+1, gotLines[i], wantLines[i])
		}
	}
}

// Each file is a transcript, followed in txtar form by the files that it needs.
func TestTranscripts(t *testing.T) {
	dir, err := filepath.Abs("testdata")
	if err != nil {
		t.Fatal(err)
	}
	names, _ := filepath.Glob(filepath.Join(dir, "*.txt"))
	if len(names) == 0 {
		t.Fatal("no transcripts")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			archive, err := txtar.ParseFile(name)
			if err != nil {
				t.Fatal(err)
			}
			c, s := newConsole(t, archive.Files...)
			got := replay(c, s, string(archive.Comment))
			if !*update {
				compareLines(t, got, string(archive.Comment))
				if archive.Files != nil { // the packages are compiled along with the inputs if there is no cache
					c, s = openConsole(t, engine.Config{})
					compareLines(t, replay(c, s, string(archive.Comment)), string(archive.Comment))
				}
				return
			}
			archive.Comment = []byte(got)
			if err := os.WriteFile(name, txtar.Format(archive), 0o666); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestDocumentedTranscripts(t *testing.T) {
	page, err := os.ReadFile("../../../docs/repl.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(blocks) == 0 {
		t.Fatal("no transcripts")
	}
	for _, block := range blocks {
		c, s := newConsole(t)
		compareLines(t, replay(c, s, block[1]), block[1])
	}
}

// These replies have addresses, times or instructions in them.
func TestCommands(t *testing.T) {
	c, s := newConsole(t)
	for _, test := range []struct{ input, want string }{
		{"func counter() func() int { n := 0; return func() int { n++; return n } }", `^$`},
		{":inspect counter()", `(?s)funcval.*&n .*by reference`},
		{":inspect error((*os.PathError)(nil))", `(?s)itab.*fs.PathError.*nil`},
		{":inspect struct{ a byte; b int64 }", `7 bytes of padding`},
		{":inspect strconv.Atoi(`x`)", `(?s)type int.*strconv.NumError`},
		{":inspect nil", `nil`},
		{":asm counter", `(?s)TEXT main.counter.*input1:1.*RET`},
		{":asm counter()", `TEXT main.*func`},
		{":time 6 * 7", `^42 \(int\)\ncompiled in [\d.]+.?s, ran in [\d.]+.?s\n$`},
		{":help", `(?s):type.*:inspect.*:asm.*:time.*:load`},
		{"make(chan int, 2)", `^0x[0-9a-f]+ len 0 cap 2 \(chan int\)\n$`},
		{"strings.Repeat(`a`, -1)", `^panic: .*\n\t.*strings.go:\d+ in strings.Repeat\n\tinput12:1\n$`},
	} {
		if c.feed(test.input); !regexp.MustCompile(test.want).MatchString(s.text.String()) {
			t.Errorf("%s: reply does not match %s:\n%s", test.input, test.want, s.text.String())
		}
		s.take()
	}
}

func TestRead(t *testing.T) {
	for _, test := range []struct {
		name, input, want string
		status            int
	}{
		{"empty", "", "", 0},
		{"no last newline", "x := 1\n\nx", "1 (int)\n", 0},
		{"from Windows", "\uFEFFs := `a\r\nb`\r\n:type s\r\ns\r\n", "string\n\"a\\nb\" (string)\n", 0},
		{"unfinished", "func f() {\n", "input1:1:11: syntax error: unexpected EOF\n", 1},
		{"error, then success", "y\n1\n", "input1:1:1: undefined: y\n1 (int)\n", 0},
		{"exit", "os.Exit(3)\n", "exit status 3\n", 3},
		{"panic", "panic(1)\n", "panic: 1\n\tinput1:1\n", 2},
		{"quit", ":quit\n1\n", "", 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			c, s := newConsole(t)
			status := c.Read(strings.NewReader(test.input))
			if got := s.take(); got != test.want || status != test.status {
				t.Errorf("got %q and status %d, want %q and %d", got, status, test.want, test.status)
			}
		})
	}
}

func TestLoadTakesFilesFromWindows(t *testing.T) {
	c, s := newConsole(t, txtar.File{Name: "a b.go", Data: []byte("\uFEFFpackage main\r\n\r\nfunc f() int {\r\n\treturn 1\r\n}\r\n")})
	c.Read(strings.NewReader(":load a b.go\nf()\n"))
	compareLines(t, s.take(), "1 (int)\n")
}

func TestImportSeesAMendedPackage(t *testing.T) {
	c, s := newConsole(t, txtar.File{Name: "go.mod", Data: []byte("module m\n")}, txtar.File{Name: "p/p.go", Data: []byte("package p; const C = x")})
	for _, test := range []struct{ source, want string }{
		{"const C = x", "undefined: x"},
		{"const D = 1", "undefined: p.C"},
		{"const C = 1; func init() { panic(0) }", "panic: 0"},
		{"const C = 2", "2 (int)"},
	} {
		if err := os.WriteFile("p/p.go", []byte("package p; "+test.source), 0o666); err != nil {
			t.Fatal(err)
		}
		c.feed("p.C")
		if got := s.take(); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.source, got, test.want)
		}
	}
}

func TestCompletion(t *testing.T) {
	c, s := newConsole(t, txtar.File{Name: "lib/one.go"}, txtar.File{Name: "lib/one.txt"})
	c.Read(strings.NewReader(`type base struct{ id int }
func (*base) reset() {}
type item struct{ base; label string; sync.Mutex }
func (item) Len() int { return 0 }
items := []item{{}}
func first() item { println("ran"); return items[0] }
import rnd "math/rand/v2"`))
	for _, test := range []struct{ line, want string }{
		{"x := ite", "item items iter"},
		{"fallt", "fallthrough"},
		{"strings.HasP", "HasPrefix"},
		{"f(1, rnd.IntN", "IntN"},
		{"items[0].", "Len Lock Mutex TryLock Unlock base id label reset"},
		{"if x := first().", "Len Mutex base id label"},
		{"items[len(items)-1].base.r", "reset"},
		{"(*item).L", "Len Lock"},
		{"time.Now().Add(1).Yea", "Year YearDay"},
		{"os.Stdout.WriteS", "WriteString"},
		{"unknown.", ""},
		{"1.", ""},
		{").", ""},
		{".", ""},
		{":in", ":inspect "},
		{":type items[0].la", "label"},
		{":sa", ":save "},
		{":doc first().la", "label"},
		{":vars\nif true {\n\tfir", "first"},
		{"x := 1\n:save! li", "lib/"},
		{":load li", "lib/"},
		{":load lib/o", "one.go"},
	} {
		if _, names := c.Complete(t.Context(), test.line); strings.Join(names, " ") != test.want {
			t.Errorf("%s: got %q, want %s", test.line, names, test.want)
		}
	}
	compareLines(t, s.take(), "")
}

// BenchmarkReply measures the time from a line to its reply, in a console that is
// new and in one that has had 999 inputs of all kinds.
func BenchmarkReply(b *testing.B) {
	for _, kind := range []struct{ name, input string }{
		{"expression", "1 + len(os.Args)"},
		{"statement", "for i := range 3 { fmt.Println(i) }"},
		{"function", "func fib(n int) int { if n < 2 { return n }; return fib(n-1) + fib(n-2) }; fib(10)"},
		{"method", "type P struct{ x int }; p := P{1}; func (p P) get() int { return p.x }; p.get()"},
	} {
		for _, nth := range []int{1, 1000} {
			b.Run(fmt.Sprint(kind.name, "/input=", nth), func(b *testing.B) {
				var c *Console
				var times []time.Duration
				for i := 0; b.Loop(); i++ {
					// An old console serves for a while, rather than taking a second to make each time.
					if nth == 1 || i%100 == 0 {
						b.StopTimer()
						c = agedConsole(b, nth-1)
						b.StartTimer()
					}
					start := time.Now()
					if c.feed(kind.input); c.status != 0 {
						b.Fatal("the input failed")
					}
					times = append(times, time.Since(start))
				}
				slices.Sort(times)
				b.ReportMetric(float64(times[len(times)/2].Microseconds()), "median-µs")
			})
		}
	}
}

func agedConsole(b *testing.B, inputs int) *Console {
	c, s := newConsole(b)
	forms := []string{
		"type T%d struct{ n int }",
		"v%d := T%[1]d{%[1]d}",
		"func (t T%d) Get() int { return t.n }",
		"func f%d() string { return fmt.Sprint(v%[1]d.Get()) }",
		"f%d()",
	}
	for i := range inputs {
		if c.feed(fmt.Sprintf(forms[i%len(forms)], i/len(forms))); c.status != 0 {
			b.Fatal(s.take())
		}
	}
	return c
}
