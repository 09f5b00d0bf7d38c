package main

import (
	"bufio"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-dap"

	"github.com/graftgo/graft/internal/testing/dapclient"
)

// A debugging is a client of "graft dap", with one file in a module.
type debugging struct {
	*dapclient.Client
	dir, path, source string
}

func dapCommand(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.Command(self(t), append([]string{"dap"}, args...)...)
	cmd.Env = append(os.Environ(), asCommand+"=1", "GOFLAGS=", "GOPROXY=off", "GRAFTDEBUG=verify", "UNWANTED=1")
	return cmd
}

// newDebugging talks to the command over its standard input and output.
func newDebugging(t *testing.T, name, source, otherFiles string) *debugging {
	t.Parallel()
	near, far := net.Pipe()
	cmd := dapCommand(t)
	cmd.Stdout = far
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		io.Copy(stdin, far)
		stdin.Close()
	}()
	dir := unpack(t, "-- go.mod --\nmodule example.com/m\ngo 1.26\n-- "+name+" --\n"+source+otherFiles)
	t.Cleanup(func() { cmd.Wait() }) // after the client has closed its end
	return &debugging{Client: dapclient.New(t, near), dir: dir, path: filepath.Join(dir, name), source: source}
}

func (d *debugging) launch(args map[string]any) {
	d.LaunchRequestWithArgs(args)
	dapclient.Response[*dap.LaunchResponse](d.Client)
	dapclient.Event[*dap.InitializedEvent](d.Client)
}

func (d *debugging) line(mark string) int { return dapclient.Line(d.source, mark) }

// debugMain runs a program with breakpoints on the marked lines.
func debugMain(t *testing.T, source string, marks ...string) *debugging {
	d := newDebugging(t, "main.go", source, "")
	d.launch(map[string]any{"mode": "debug", "program": d.dir})
	var lines []int
	for _, mark := range marks {
		lines = append(lines, d.line(mark))
	}
	d.Break(d.path, nil, lines...)
	d.Start()
	return d
}

func TestDebuggerSteps(t *testing.T) {
	d := debugMain(t, `package main
import ("fmt"; "slices")
func double(n int) int {
	m := n * 2 // double
	return m // return
}
func main() {
	fmt.Print("before")
	// comment
	x := double(1) // call
	y := double(x); y++ // two
	for v := range slices.Values([]int{5, 6}) { // range
		if v == 5 { // if
			continue // continue
		}
		y += v // add
	}
	fmt.Print(" ", y) // print
} // end
`, "comment")
	step := func(request func(int), function, mark string) {
		t.Helper()
		d.Resume(request)
		d.Stopped("step", function, d.line(mark))
	}
	d.Stopped("breakpoint", "main.main", d.line("call"))
	if d.Output["stdout"] != "before" || d.Frames[0].Source.Path != d.path {
		t.Errorf("the output is %q and the file %s", d.Output, d.Frames[0].Source.Path)
	}
	step(d.StepInRequest, "main.double", "double")
	if len(d.Frames) != 2 || d.Frames[1].Line != d.line("call") {
		t.Errorf("the stack is %+v", d.Frames)
	}
	step(d.NextRequest, "main.double", "return")
	d.Variables(d.Scope(d.Frames[0], "Locals"), "n=1; m=2")
	step(d.StepOutRequest, "main.main", "call")
	step(d.NextRequest, "main.main", "two")
	step(d.NextRequest, "main.main", "range")
	for _, mark := range []string{"if", "continue", "range", "if", "add"} {
		step(d.NextRequest, "main.main-range1", mark)
	}
	d.Variables(d.Scope(d.Frames[0], "Locals"), "x=2; y=5; v=6")
	step(d.NextRequest, "main.main-range1", "range")
	step(d.NextRequest, "main.main", "print")
	step(d.NextRequest, "main.main", "end")
	d.Resume(d.NextRequest)
	d.Exited(0)
	if d.Output["stdout"] != "before 11" {
		t.Errorf("the output is %q", d.Output)
	}
	d.DisconnectRequest()
	dapclient.Response[*dap.DisconnectResponse](d.Client)
}

func TestDebuggerVariablesAndExpressions(t *testing.T) {
	d := debugMain(t, `package main
import "fmt"
type point struct{ x, y int8 }
func (p *point) sum() int8 { return p.x + p.y }
func unused(a int) (int, error) { return a + total, nil }
var total = 40
func first[T any](list []T) T {
	return list[0] // generic
}
func main() {
	const k = 3
	n, other := 1, 0
	p := &point{1, 2}
	m := map[string]point{"b": {3, 4}, "a": {}}
	var boxed any = point{5, 6}
	list := []string{"x", "y"}
	{
		n := "inner"
		_ = n // stop
	}
	func() {
		n++ // closure
	}()
	fmt.Print(n, *p, m, boxed, first(list), total, other)
}
`, "stop", "closure", "generic")
	d.Stopped("breakpoint", "main.main", d.line("stop"))
	locals := d.Scope(d.Frames[0], "Locals")
	parts := d.Variables(locals, `(n)=1; other=0; p=&main.point{x: 1, y: 2}; m=map[string]main.point{"a": {x: 0, y: 0}, "b": {x: 3, y: 4}}; `+
		`boxed=main.point{x: 5, y: 6}; list=[]string{"x", "y"}; n="inner"`)
	d.Variables(d.Scope(d.Frames[0], "Globals"), "total=40")

	for expression, want := range map[string]string{
		`n + "!"`:                        `"inner!"`,
		`p.sum() * k`:                    "9",
		`unused(2)`:                      "42, nil",
		`strings.Join(list, "+")`:        `"x+y"`,
		`fmt.Sprintf("%03d", m["b"].y)`:  `"004"`,
		`slices.Index(list, "y")`:        "1",
		`first([]float64{1.5})`:          "1.5",
		`boxed.(point) == point{5, 6}`:   "true",
		`func() int { return len(n) }()`: "5",
		`1 << 63`:                        "9223372036854775808",
		`nil`:                            "nil",
	} {
		d.Eval(expression, want)
	}
	for expression, want := range map[string]string{
		"missing":  "undefined: missing",
		"n + 1":    "mismatched types",
		"list[7]":  "index out of range [7]",
		"point":    "not an expression",
		"first":    "without instantiation",
		"1 << 100": "overflows",
		"p.":       "expected",
	} {
		d.EvaluateRequest(expression, d.Frames[0].Id, "watch")
		d.Refused(want)
	}

	d.Set(locals, "(n)", "len(n) * 2")
	d.Set(parts["p"], "y", "-7")
	d.Set(d.Variables(parts["m"], `"a"=main.point{x: 0, y: 0}; "b"=main.point{x: 3, y: 4}`)[`"a"`], "x", "8")
	d.Set(parts["boxed"], "x", "p.x")
	d.Set(parts["list"], "[0]", "n")
	d.Eval("total += 2", "")
	d.SetVariableRequest(parts["p"], "x", "300")
	d.Refused("cannot use 300")

	d.Resume(d.ContinueRequest)
	d.Stopped("breakpoint", "main.main.func1", d.line("closure"))
	d.Eval("n", "10")
	d.EvaluateRequest("other", d.Frames[0].Id, "watch")
	d.Refused("not captured")
	d.Resume(d.ContinueRequest)
	d.Stopped("breakpoint", "main.first[string]", d.line("generic"))
	d.Eval("append(list[:1:1], *new(T))", `[]string{"inner", ""}`)
	d.Resume(d.ContinueRequest)
	d.Exited(0)
	if got, want := d.Output["stdout"], "11 {1 -7} map[a:{8 0} b:{3 4}] {1 6}inner42 0"; got != want {
		t.Errorf("the output is %q, want %q", got, want)
	}
}

func TestDebuggerConditions(t *testing.T) {
	d := newDebugging(t, "main.go", `package main
func work(n int) {
	_ = n // work
}
func main() {
	for i := range 100 {
		_ = i // condition
		_ = i // hits
		_ = i // log
		_ = i // wrong
	}
	work(1)
}
`, "")
	d.launch(map[string]any{"program": d.path})
	condition, hits, log, wrong := d.line("condition"), d.line("hits"), d.line("log"), d.line("wrong")
	d.SetBreakpointsRequestWithArgs(d.path, []int{condition, hits, log, wrong, 1},
		map[int]string{condition: "i*i == 49", log: "i > 97", wrong: "j > 0"},
		map[int]string{hits: "== 20"},
		map[int]string{log: "i is {i}, {[]int{i}}"})
	for i, b := range dapclient.Response[*dap.SetBreakpointsResponse](d.Client).Body.Breakpoints {
		if b.Verified != (i < 3) {
			t.Errorf("breakpoint %d is %+v", i, b)
		}
	}
	d.SetFunctionBreakpointsRequest([]dap.FunctionBreakpoint{{Name: "work"}})
	dapclient.Response[*dap.SetFunctionBreakpointsResponse](d.Client)
	d.Start()
	d.Stopped("breakpoint", "main.main", condition)
	d.Eval("i", "7")
	d.Resume(d.ContinueRequest)
	d.Stopped("breakpoint", "main.main", hits)
	d.Eval("i", "19")
	d.Resume(d.ContinueRequest)
	d.Stopped("breakpoint", "main.work", d.line("work"))
	if got, want := d.Output["console"], "i is 98, []int{98}\ni is 99, []int{99}\n"; got != want {
		t.Errorf("the log is %q, want %q", got, want)
	}
}

func TestDebuggerFollowsLineDirectives(t *testing.T) {
	d := newDebugging(t, "main.go", "package main\nfunc main() {\n//line /grammar.y:40\n\tprintln()\n}\n", "")
	d.launch(map[string]any{"program": d.dir})
	d.Break("/grammar.y", nil, 40)
	d.Start()
	d.Stopped("breakpoint", "main.main", 40)
}

const panicking = `package main
func index(list []int, i int) int {
	return list[i] // fault
}
func try() {
	defer func() { recover() }()
	index(nil, 1)
}
func main() {
	try()
	index(nil, 2) // fatal
}
`

func TestDebuggerStopsOnAPanic(t *testing.T) {
	d := debugMain(t, panicking)
	stop := d.Stopped("exception", "main.index", d.line("fault"))
	if !strings.Contains(stop.Text, "index out of range [2]") || len(d.Frames) != 2 || d.Frames[1].Line != d.line("fatal") {
		t.Errorf("the stop is %+v, in %+v", stop, d.Frames)
	}
	d.Eval("i", "2")
	d.Resume(d.ContinueRequest)
	d.Exited(2)
	if !strings.HasPrefix(d.Output["stderr"], "panic: runtime error: index out of range [2]") {
		t.Errorf("the output is %q", d.Output)
	}
}

func TestDebuggerStopsOnAllPanics(t *testing.T) {
	d := newDebugging(t, "main.go", panicking, "")
	d.launch(map[string]any{"program": d.dir})
	d.SetExceptionBreakpointsRequest([]string{"all-panics"})
	dapclient.Response[*dap.SetExceptionBreakpointsResponse](d.Client)
	d.Start()
	for _, i := range []string{"1", "2"} {
		d.Stopped("exception", "main.index", d.line("fault"))
		d.Eval("i", i)
		d.Resume(d.ContinueRequest)
	}
	d.Exited(2)
}

func TestDebuggerPausesGoroutines(t *testing.T) {
	d := debugMain(t, `package main
func blocked(name string, ready chan int) {
	close(ready); select {} // blocked
}
func main() {
	ready := make(chan int)
	go blocked("worker", ready)
	<-ready
	done := false
	println("spinning") // before
	for !done {} // spin
}
`, "before")
	d.Stopped("breakpoint", "main.main", d.line("before"))
	d.Resume(d.NextRequest)
	d.Stopped("step", "main.main", d.line("spin"))
	d.Resume(d.ContinueRequest)
	d.EvaluateRequest("done", 0, "repl")
	d.Refused("running")
	d.Resume(d.PauseRequest)
	d.Stopped("pause", "main.main", d.line("spin"))

	d.ThreadsRequest()
	threads := dapclient.Response[*dap.ThreadsResponse](d.Client).Body.Threads
	if len(threads) != 2 || threads[0].Id != 1 {
		t.Fatalf("the threads are %+v", threads)
	}
	worker := d.Stack(threads[1].Id)[0]
	d.Variables(d.Scope(worker, "Locals"), `name="worker"; ready=chan int 0/0`)
	d.Eval("done = true", "")
	d.Resume(d.ContinueRequest)
	d.Exited(0)
}

func TestDebuggerLaunchArguments(t *testing.T) {
	d := newDebugging(t, "main.go", `package main
import ("fmt"; "os"; "path/filepath")
func init() { fmt.Print("Content-Length: 5\r\n\r\n") }
func main() {
	dir, _ := os.Getwd() // entry
	_, unwanted := os.LookupEnv("UNWANTED")
	fmt.Fprint(os.Stderr, os.Args[1:], filepath.Base(dir), os.Getenv("WANTED"), tagged, unwanted)
	os.Exit(7)
}
`, "-- tagged.go --\n//go:build b\npackage main\nconst tagged = true\n-- sub/file --\n")
	d.LaunchRequestWithArgs(map[string]any{"program": d.dir})
	d.Refused("undefined: tagged")
	d.LaunchRequestWithArgs(map[string]any{"program": d.dir, "mode": "core"})
	d.Refused(`"core" is not supported`)
	clear(d.Output)

	d.launch(map[string]any{
		"program": d.dir, "args": []string{"x.go", "-v"}, "cwd": filepath.Join(d.dir, "sub"),
		"env": map[string]any{"WANTED": "=yes ", "UNWANTED": nil}, "buildFlags": "-tags 'a,b'", "stopOnEntry": true,
	})
	d.Start()
	d.Stopped("entry", "main.main", d.line("entry"))
	d.UnknownRequest()
	d.Refused("not supported")
	d.Resume(d.ContinueRequest)
	d.Exited(7)
	if d.Output["stdout"] != "Content-Length: 5\r\n\r\n" || d.Output["stderr"] != "[x.go -v]sub=yes true false" {
		t.Errorf("the output is %q", d.Output)
	}
}

func TestDebuggerRunsTests(t *testing.T) {
	d := newDebugging(t, "m.go", `package m
func Half(n int) int {
	return n / 2 // half
}
`, `-- m_test.go --
package m
import ("os"; "testing")
func TestOther(t *testing.T) { Half(0) }
func TestHalf(t *testing.T) {
	if _, err := os.Stat("m.go"); err != nil { t.Skip(err) }
	if got := Half(9); got != 4 { t.Fatal("got", got) }
}
`)
	d.launch(map[string]any{"mode": "test", "program": filepath.Join(d.dir, "m_test.go"), "args": []string{"-test.run", "Half"}})
	d.Break(d.path, nil, d.line("half"))
	d.Start()
	d.Stopped("breakpoint", "example.com/m.Half", d.line("half"))
	d.Eval("n = 100", "")
	d.Frames = d.Frames[1:]
	d.Eval("t.Name()", `"TestHalf"`)
	d.Resume(d.ContinueRequest)
	d.Exited(1)
	if !strings.Contains(d.Output["stdout"], "m_test.go:6: got 50") {
		t.Errorf("the output is %q", d.Output)
	}
}

func TestDebuggerListens(t *testing.T) {
	t.Parallel()
	cmd := dapCommand(t, "-listen", "127.0.0.1:0")
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	defer cmd.Wait()
	defer cmd.Process.Kill()
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	addr := strings.TrimSpace(strings.TrimPrefix(line, "DAP server listening at:"))

	dir := unpack(t, "-- main.go --\npackage main\nfunc main() { for {} }\n")
	for _, noDebug := range []bool{false, true} {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			t.Fatal(err)
		}
		c := dapclient.New(t, conn)
		c.LaunchRequestWithArgs(map[string]any{"program": filepath.Join(dir, "main.go"), "noDebug": noDebug})
		dapclient.Response[*dap.LaunchResponse](c)
		if !noDebug {
			dapclient.Event[*dap.InitializedEvent](c)
			c.Start()
		}
		c.TerminateRequest()
		dapclient.Response[*dap.TerminateResponse](c)
		dapclient.Event[*dap.ExitedEvent](c)
	}
}
