package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

var checkGC = flag.Bool("gc", false, "check the expectations in testdata against the go command")

// TestProcess runs the modules in testdata/process.txtar. Each has a file "want",
// with arguments of the go command after a "$", and then all that this prints.
// The command must print the same; with -gc the go command is checked instead.
func TestProcess(t *testing.T) {
	text, err := os.ReadFile("testdata/process.txtar")
	if err != nil {
		t.Fatal(err)
	}
	root := unpack(t, string(text))
	for _, file := range txtar.Parse(text).Files {
		dir, ok := strings.CutSuffix(file.Name, "/want")
		if !ok {
			continue
		}
		t.Run(dir, func(t *testing.T) {
			t.Parallel()
			for _, run := range strings.Split("\n"+string(file.Data), "\n$ ")[1:] {
				line, want, _ := strings.Cut(run, "\n")
				got := runLine(t, filepath.Join(root, dir), line)
				if !matches(got, strings.TrimSpace(want)) {
					t.Errorf("%s printed:\n%s\nwant:\n%s", line, got, want)
				}
			}
		})
	}
}

// runLine runs arguments that may follow settings of the environment, and returns the output.
func runLine(t *testing.T, dir, line string) string {
	env := []string{asCommand + "=1", "GOFLAGS=", "GOPROXY=off"}
	args := strings.Fields(line)
	for strings.Contains(args[0], "=") {
		env, args = append(env, args[0]), args[1:]
	}
	cmd := exec.CommandContext(t.Context(), self(t), args...)
	if *checkGC {
		cmd, env = exec.Command("go", args...), append(env, "CGO_ENABLED=0")
	} else {
		env = append(env, privateCache(t.TempDir())...)
	}
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(out))
}

// privateCache returns settings that move the user's cache directory into dir.
func privateCache(dir string) []string {
	return []string{"XDG_CACHE_HOME=" + dir, "HOME=" + dir, "LocalAppData=" + dir}
}

// matches reports whether got is want, in which "..." stands for any text.
func matches(got, want string) bool {
	first, rest, wild := strings.Cut(want, "...")
	if !wild {
		return got == want
	}
	got, ok := strings.CutPrefix(got, first)
	for i := 0; ok && i <= len(got); i++ {
		if matches(got[i:], rest) {
			return true
		}
	}
	return false
}

func TestCompilerLeavesNoGarbage(t *testing.T) {
	var source strings.Builder
	source.WriteString(`-- m.go --
package main
import ("fmt"; "runtime")
func main() {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	profiled, _ := runtime.MemProfile(nil, true)
	fmt.Print(stats.TotalAlloc>>20, stats.HeapAlloc>>20, profiled, runtime.NumGoroutine(), len(funcs))
}
var funcs = []func(string) string{
`)
	for i := range 3000 {
		fmt.Fprintf(&source, "func(s string) string { for i := range %d { s = fmt.Sprint(s, i) }; return s },\n", i)
	}
	source.WriteString("}\n")
	got := execute(t, unpack(t, source.String()), self(t), "run", "m.go")

	var allocated, kept, profiled, goroutines int
	if _, err := fmt.Sscan(got.stdout, &allocated, &kept, &profiled, &goroutines); err != nil {
		t.Fatalf("%v: %+v", err, got)
	}
	if allocated < 20 || kept > 3 || profiled > 8 || goroutines != 1 {
		t.Errorf("of %d MB allocated, %d are left, with %d records in the profile and %d goroutines", allocated, kept, profiled, goroutines)
	}
}

func TestLaunchersLeaveNoLitter(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("knows where the cache is on Linux")
	}
	dir := unpack(t, `
-- plain.go --
package main
import "os"
func main() { println(len(os.Args)) }
-- self.go --
package main
import "os"
func main() { os.Executable() }
`)
	cache, temp := t.TempDir(), t.TempDir()
	t.Setenv("XDG_CACHE_HOME", cache)
	t.Setenv("TMPDIR", temp)
	for i, name := range []string{"plain.go", "self.go", "self.go"} {
		execute(t, dir, self(t), "run", name)
		launchers, _ := filepath.Glob(filepath.Join(cache, "graft", "run", "*"))
		temporary, _ := os.ReadDir(temp)
		if len(launchers) != min(i, 1) || len(temporary) > 0 {
			t.Errorf("run %d, of %s, left %v and %v", i, name, launchers, temporary)
		}
	}
}
