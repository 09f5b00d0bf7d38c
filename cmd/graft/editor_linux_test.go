package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestREPLEditsInputsWhole(t *testing.T) {
	history := "GRAFT_HISTORY=" + filepath.Join(t.TempDir(), "history")
	s := sit(t, t.TempDir(), history)
	s.see("for i := range 30 { println(i) }\r", "28", "29", ">") // the rest happens in the screen's last rows
	sign := []string{
		"> func sign(n int) int {",
		".      switch {",
		".      case n < 0:",
		".           return -1",
		".      }",
		".      return 1",
		". }",
	}
	s.see("func sign(n int) int {\rswitch {\rcase n < 0:\rreturn -1\r}\rreturn 1\r}", append([]string{"29"}, sign...)...)
	s.see("\r", ". }", ">")
	s.leave()

	// Enter starts a line in the middle of an input, and Alt-Enter runs it from there.
	s = sit(t, t.TempDir(), history)
	s.see(up, sign...)
	s.see(up+up+"\x05\rn *= 7"+down+"\x05"+backspace+"n", ".      }", ".      n *= 7", ".      return n", ". }")
	s.see(altEnter, ". }", ">")
	s.see("sign(6)\r", "42 (int)", ">")
	s.see(up+up, ".      return n", ". }")
	s.press(ctrlC, prompt)

	// Nothing is indented inside a raw string, and a paste keeps its tabs.
	s.press("len([]string{`a\rb`}[0])\r", "3 (int)", prompt)
	s.press("\x1b[200~`\r\tb\t`\r\x1b[201~", `"\n\tb\t" (string)`, prompt)
	s.press("\x1b[200~x := 5\r:type x\rx + 1\r\x1b[201~", "int\r\n6 (int)", prompt)
	s.leave()
}

func TestREPLSearchesTheHistory(t *testing.T) {
	history := filepath.Join(t.TempDir(), "history")
	must(t, os.WriteFile(history, []byte("max(1,\n\t2)\nmax(3, 4)\nmin(5, 6)\n"), 0o600))
	s := sit(t, t.TempDir(), "GRAFT_HISTORY="+history)
	s.see("typed"+ctrlR+"ax(", "> max(3, 4)", "search: ax(")
	s.see(ctrlR, "> max(1,", ". 2)", "search: ax(")
	s.see("z", "not found: ax(z")
	s.see(ctrlC, "> typed")
	s.see("\x15"+ctrlR+"mix"+backspace+left+"0\r", "> min(5, 60)", "5 (int)", ">")
	s.see(ctrlR+"(1\r", "2 (int)", ">")
	s.leave()
}

func TestREPLTakesWideCharacters(t *testing.T) {
	s := sit(t, t.TempDir())
	// Two columns for the prompt, one for the quote and two for each character.
	s.press(`"世界"`+left+left+"日", "\x1b[7C\x1b[?25h")
	s.press("e\u0301ß\r", "\"世日e\u0301ß界\" (string)", prompt)
	s.leave()
}

func TestREPLSurvivesAFailingKey(t *testing.T) {
	s := sit(t, t.TempDir())
	s.see("x := 6\r", ">")
	// The library's Alt-T panics at some of these places.
	s.press("( x ,\r世 ) "+strings.Repeat("\x1bt"+left, 12), "that key has failed")
	s.press(ctrlC, prompt)
	s.press("x * 7\r", "42 (int)", prompt)
	s.leave()
}

func TestREPLColours(t *testing.T) {
	s := sit(t, t.TempDir())
	s.press(`if len("a") > 0 {} // b`, "\x1b[35mif\x1b[0m \x1b[36mlen\x1b[0m(\x1b[32m\"a\"\x1b[0m) > \x1b[33m0\x1b[0m {} \x1b[2m// b")

	s = sit(t, t.TempDir(), "NO_COLOR=1")
	s.press("max(len(\"a #b\"),\r2) // c\r", "4 (int)", prompt)
	s.press("strings.Has\t"+ctrlR+"max", "HasSuffix", "search: max")
	for _, style := range regexp.MustCompile("\x1b\\[[0-9;]*m").FindAllString(s.all, -1) {
		if style != "\x1b[0m" && style != "\x1b[49m" { // these two only reset
			t.Fatalf("with NO_COLOR, the editor writes %q", style)
		}
	}

	s = start(t, t.TempDir(), "TERM=dumb")
	s.press("", "> ")
	s.press("max(1,\r", ". ")
	s.press("2)\r", "2 (int)", "> ")
	s.press("\x04")
	must(t, s.cmd.Wait())
	if strings.Contains(s.all, "\x1b") {
		t.Errorf("a dumb terminal got %q", s.all)
	}
}

func TestREPLCommandsOnATerminal(t *testing.T) {
	dir := unpack(t, `
-- go.mod --
module example.com/m
-- unit/unit.go --
package unit

// Double doubles.
func Double(n int) int { return 2 * n }
-- kept.go --
the user's
`)
	cache := "GRAFTCACHE=" + t.TempDir()
	for range 2 { // the second time, the package comes from the cache
		s := sit(t, dir, cache)
		s.see("unit.Double(21)\r", "42 (int)", ">")
		s.see(":doc unit.Double\r", "func Double(n int) int", "    Double doubles.", ">")
		s.see("n := it + 1; type T int; old := T(1); type T string\r:vars\r", "n    int  43", "old  T    1", ">")
		s.press("var _ T = old\r", "type T@input3) as T value", prompt)
		s.see(":save kept.go\r", `kept.go exists; ":save! kept.go" replaces it`, ">")
		s.see(":save! saved.go\r", "wrote saved.go", ">")
		s.leave()
	}
	if text, _ := os.ReadFile(filepath.Join(dir, "kept.go")); string(text) != "the user's\n" {
		t.Errorf("kept.go has become %q", text)
	}
	if got := execute(t, dir, self(t), "run", "saved.go"); got != (result{stdout: "42\n"}) {
		t.Errorf("the saved program gives %+v", got)
	}
}

func TestREPLGetsModules(t *testing.T) {
	proxy, _ := publish(t, os.DirFS(unpack(t, `
-- published/example.com/greet@v1.2.0/go.mod --
module example.com/greet
-- published/example.com/greet@v1.2.0/greet.go --
package greet

// Hello greets.
func Hello() string { return "hello" }
`)))
	must(t, os.WriteFile(filepath.Join(proxy, "example.com/greet/@v/list"), []byte("v1.2.0\n"), 0o666))
	server := httptest.NewServer(http.FileServer(http.Dir(proxy)))
	defer server.Close()
	scratch := t.TempDir()
	env := []string{asCommand + "=1", "GOENV=off", "GOFLAGS=", "GOWORK=", "GOSUMDB=off", "GOAUTH=off", "GOPRIVATE=", "GONOPROXY=",
		"GOPROXY=" + server.URL, "GOMODCACHE=" + scratchCache(t), "GRAFTCACHE=" + t.TempDir(), "TMPDIR=" + scratch}

	// The first directory is in no module.
	for _, dir := range []string{t.TempDir(), unpack(t, "-- go.mod --\nmodule m\n\ngo 1.26\n")} {
		s := sit(t, dir, env...)
		s.press(":get example.com/missing\r", "example.com/missing: ", prompt)
		s.press(":get example.com/greet\r", "added example.com/greet v1.2.0", prompt)
		s.see("greet.Hello()\r", `"hello" (string)`, ">")
		s.see(":doc greet.Hello\r", "    Hello greets.", ">")
		s.press(":save saved.go\r", "wrote saved.go", prompt)
		s.leave()
		if left, _ := os.ReadDir(scratch); len(left) > 0 {
			t.Errorf("the session has left %v behind", left)
		}
		runStep(t, dir, env, "graft run saved.go", "hello")
	}
}

// The same executable runs scripts, and hands them the process.
func TestEditorIsIdleOutsideTheREPL(t *testing.T) {
	dir := unpack(t, `
-- main.go --
package main

import (
	"runtime"
	"strings"
)

func main() {
	stacks := make([]byte, 1<<20)
	stacks = stacks[:runtime.Stack(stacks, true)]
	println(strings.Contains(string(stacks), "readline"), strings.Contains(string(stacks), "os/signal"))
}
`)
	master, slave := openPseudoTerminal(t)
	cmd := exec.Command(self(t), "run", "main.go")
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, slave, slave, slave
	cmd.Env = append(os.Environ(), asCommand+"=1", "PATH=", "TERM=dumb") // dumb, for no progress line
	must(t, cmd.Run())
	slave.Close()
	if written, _ := io.ReadAll(master); string(written) != "false false\r\n" {
		t.Errorf("the terminal got %q", written)
	}
}
