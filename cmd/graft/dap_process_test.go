package main

import (
	"strings"
	"testing"

	"github.com/google/go-dap"

	"github.com/graftgo/graft/internal/testing/dapclient"
)

func TestDebuggerStopsOnADeadlock(t *testing.T) {
	d := debugMain(t, `package main
import ("fmt"; "runtime"; "time")
func main() {
	first, second := make(chan int), make(chan int)
	fmt.Println(runtime.NumGoroutine()) // begin
	<-time.After(600 * time.Millisecond)
	<-first // first
	fmt.Println("woken") // woken
	<-second // second
}
`, "begin", "woken")
	// Neither a stop nor the wait for a timer is a deadlock, however long it takes.
	d.Stopped("breakpoint", "main.main", d.line("begin"))
	d.Eval("time.Sleep(time.Second / 2)", "")
	d.Resume(d.ContinueRequest)
	if stop := d.Stopped("exception", "main.main", d.line("first")); !strings.Contains(stop.Text, "deadlock") {
		t.Errorf("the stop is %+v", stop)
	}
	d.ExceptionInfoRequest(d.Thread)
	dapclient.Response[*dap.ExceptionInfoResponse](d.Client)

	d.Eval("close(first)", "")
	d.Resume(d.ContinueRequest)
	d.Stopped("breakpoint", "main.main", d.line("woken"))
	d.Resume(d.ContinueRequest)
	d.Stopped("exception", "main.main", d.line("second"))
	d.Resume(d.ContinueRequest)
	d.Exited(2)
	const report = "fatal error: all goroutines are asleep - deadlock!\n\ngoroutine 1 [chan receive]:\nmain.main()"
	if d.Output["stdout"] != "1\nwoken\n" || !strings.HasPrefix(d.Output["stderr"], report) {
		t.Errorf("the output is %q", d.Output)
	}
}

func TestDebuggerBreaksWithinALongStatement(t *testing.T) {
	d := newDebugging(t, "main.go", `package main
func main() {
	for i := range 3 {
		if i > 0 && // if
			i < 3 { // condition
			call(i, // call
				i, // argument
				func() {
					// comment
					_ = i // body
				})
		}
	}
}
func call(int, int, func()) {}
`, "")
	d.launch(map[string]any{"program": d.dir, "buildFlags": "-gcflags 'all=-N -l' -tags x -gcflags=-N"})
	for asked, placed := range map[string]string{"condition": "if", "argument": "call", "comment": "body"} {
		if b := d.Break(d.path, nil, d.line(asked))[0]; !b.Verified || b.Line != d.line(placed) {
			t.Errorf("the breakpoint on the %s is %+v", asked, b)
		}
	}
	d.Break(d.path, map[int]string{d.line("argument"): "i == 2"}, d.line("argument"))
	d.Start()
	d.Stopped("breakpoint", "main.main", d.line("call"))
	d.Eval("i", "2")
}
