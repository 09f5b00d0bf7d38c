// Package dapclient drives a debugger in tests. The messages are written and read by Delve's
// client, so that a misreading of the protocol cannot be shared by both sides.
package dapclient

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/go-delve/delve/service/dap/daptest"
	"github.com/google/go-dap"
)

// A Client fails its test on anything unexpected.
type Client struct {
	*daptest.Client
	t *testing.T

	Output map[string]string // so far, by category
	Thread int               // of the latest stop
	Frames []dap.StackFrame  // of that thread

	events []dap.Message // that have come while a response was awaited
}

// New returns a client that has been through the request "initialize".
func New(t *testing.T, conn net.Conn) *Client {
	conn.SetDeadline(time.Now().Add(3 * time.Minute))
	c := &Client{Client: daptest.NewClientFromConn(conn), t: t, Output: make(map[string]string)}
	t.Cleanup(c.Close)
	c.InitializeRequest()
	Response[*dap.InitializeResponse](c)
	return c
}

// read returns the next message other than output.
func (c *Client) read() dap.Message {
	c.t.Helper()
	for {
		m := c.ExpectMessage(c.t)
		output, ok := m.(*dap.OutputEvent)
		if !ok {
			return m
		}
		c.Output[output.Body.Category] += output.Body.Output
	}
}

// Response returns the next response, which must be a T.
func Response[T dap.ResponseMessage](c *Client) T {
	c.t.Helper()
	for {
		m := c.read()
		if _, isEvent := m.(dap.EventMessage); !isEvent {
			return as[T](c, m)
		}
		c.events = append(c.events, m)
	}
}

// Event returns the next event, which must be a T.
func Event[T dap.EventMessage](c *Client) T {
	c.t.Helper()
	if len(c.events) == 0 {
		return as[T](c, c.read())
	}
	m := c.events[0]
	c.events = c.events[1:]
	return as[T](c, m)
}

func as[T dap.Message](c *Client, m dap.Message) T {
	c.t.Helper()
	typed, ok := m.(T)
	if !ok {
		c.t.Fatalf("got %T %+v, want %T; the output is %q", m, m, typed, c.Output)
	}
	return typed
}

// Refused expects an error that contains want.
func (c *Client) Refused(want string) {
	c.t.Helper()
	if got := Response[*dap.ErrorResponse](c).Message; !strings.Contains(got, want) {
		c.t.Errorf("the error is %q, want %q", got, want)
	}
}

// Line returns the number of the line of source that ends in the comment "// mark".
func Line(source, mark string) int {
	before, _, found := strings.Cut(source, "// "+mark+"\n")
	if !found {
		panic("no line is marked " + mark)
	}
	return strings.Count(before, "\n") + 1
}

// Break replaces the breakpoints of a file.
func (c *Client) Break(path string, conditions map[int]string, lines ...int) []dap.Breakpoint {
	c.t.Helper()
	c.SetBreakpointsRequestWithArgs(path, lines, conditions, nil, nil)
	return Response[*dap.SetBreakpointsResponse](c).Body.Breakpoints
}

// Start ends the configuration.
func (c *Client) Start() {
	c.t.Helper()
	c.ConfigurationDoneRequest()
	Response[*dap.ConfigurationDoneResponse](c)
}

// Resume sends a request such as ContinueRequest for the stopped thread, and expects it to succeed.
func (c *Client) Resume(request func(thread int)) {
	c.t.Helper()
	request(c.Thread)
	if r := Response[dap.ResponseMessage](c).GetResponse(); !r.Success {
		c.t.Fatal(r.Message)
	}
}

// Stopped expects a stop. A line of 0 stands for any.
func (c *Client) Stopped(reason, function string, line int) dap.StoppedEventBody {
	c.t.Helper()
	stop := Event[*dap.StoppedEvent](c).Body
	c.Thread = stop.ThreadId
	c.Frames = c.Stack(c.Thread)
	if len(c.Frames) == 0 {
		c.t.Fatalf("%+v has no frames", stop)
	}
	top := c.Frames[0]
	if stop.Reason != reason || top.Name != function || line != 0 && top.Line != line {
		c.t.Fatalf("stopped for %s in %s:%d, want %s in %s:%d", stop.Reason, top.Name, top.Line, reason, function, line)
	}
	return stop
}

// Stack returns all the frames of a thread.
func (c *Client) Stack(thread int) []dap.StackFrame {
	c.t.Helper()
	c.StackTraceRequest(thread, 0, 0)
	return Response[*dap.StackTraceResponse](c).Body.StackFrames
}

// Exited expects the program to end.
func (c *Client) Exited(status int) {
	c.t.Helper()
	if got := Event[*dap.ExitedEvent](c).Body.ExitCode; got != status {
		c.t.Errorf("the exit status is %d, want %d; the output is %q", got, status, c.Output)
	}
	Event[*dap.TerminatedEvent](c)
}

// Eval expects an expression to have a value in the top frame, and returns the number of its parts.
func (c *Client) Eval(expression, want string) (reference int) {
	c.t.Helper()
	c.EvaluateRequest(expression, c.Frames[0].Id, "repl")
	got := Response[*dap.EvaluateResponse](c).Body
	if got.Result != want {
		c.t.Errorf("%s is %s, want %s", expression, got.Result, want)
	}
	return got.VariablesReference
}

// Scope returns the number of one of a frame's scopes.
func (c *Client) Scope(frame dap.StackFrame, name string) (reference int) {
	c.t.Helper()
	c.ScopesRequest(frame.Id)
	for _, scope := range Response[*dap.ScopesResponse](c).Body.Scopes {
		if scope.Name == name {
			return scope.VariablesReference
		}
	}
	c.t.Fatalf("there is no scope %s", name)
	return 0
}

// Variables expects the children of a scope or a variable, as "a=1; b=2". It returns their numbers by name.
func (c *Client) Variables(reference int, want string) map[string]int {
	c.t.Helper()
	c.VariablesRequest(reference)
	references := make(map[string]int)
	var list []string
	for _, v := range Response[*dap.VariablesResponse](c).Body.Variables {
		references[v.Name] = v.VariablesReference
		list = append(list, fmt.Sprintf("%s=%s", v.Name, v.Value))
	}
	if got := strings.Join(list, "; "); got != want {
		c.t.Errorf("the variables are\n%s\nwant\n%s", got, want)
	}
	return references
}

// Set sets a child of a scope or a variable.
func (c *Client) Set(reference int, name, value string) {
	c.t.Helper()
	c.SetVariableRequest(reference, name, value)
	Response[*dap.SetVariableResponse](c)
}
