// Package dapserver speaks the Debug Adapter Protocol for package debugger.
//
// A [Session] serves one client from within the process that has the debugged code. A host has nothing
// else. The command starts each program in a process of its own, so that this has its own
// output and can exit, and stands between the two as an adapter (adapter.go):
//
//	editor <-> graft dap <-> the program, with a Session
//	               ^------------- its output and its exit status
package dapserver

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/google/go-dap"
)

// A conn is the server's end of a connection. Any goroutine may send.
type conn struct {
	stream io.ReadWriteCloser
	reader *bufio.Reader

	mu  sync.Mutex
	seq int // of the latest message that was sent
}

func newConn(stream io.ReadWriteCloser) *conn {
	return &conn{stream: stream, reader: bufio.NewReader(stream)}
}

// receive returns the next request. It answers those that cannot be decoded. After
// an error, nothing more can be read.
func (c *conn) receive() (dap.RequestMessage, error) {
	for {
		message, err := dap.ReadProtocolMessage(c.reader)
		request, isRequest := message.(dap.RequestMessage)
		unknown, isUnknown := errors.AsType[*dap.DecodeProtocolMessageFieldError](err)
		switch {
		case isUnknown:
			c.refuse(&dap.Request{ProtocolMessage: dap.ProtocolMessage{Seq: unknown.Seq}, Command: unknown.FieldValue}, err)
		case isRequest && err != nil:
			c.refuse(request.GetRequest(), err)
		case isRequest || err != nil:
			return request, err
		}
	}
}

// send numbers a response or an event, and writes it. If that fails the connection is closed, which its reader notices.
func (c *conn) send(message dap.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seq++
	switch m := message.(type) {
	case dap.ResponseMessage:
		m.GetResponse().ProtocolMessage = dap.ProtocolMessage{Seq: c.seq, Type: "response"}
	case dap.EventMessage:
		m.GetEvent().ProtocolMessage = dap.ProtocolMessage{Seq: c.seq, Type: "event"}
	}
	if err := dap.WriteProtocolMessage(c.stream, message); err != nil {
		c.stream.Close()
	}
}

// respond sends the response to a request that has succeeded. It is nil if it has no body.
func (c *conn) respond(to *dap.Request, response dap.ResponseMessage) {
	if response == nil {
		response = new(dap.Response)
	}
	*response.GetResponse() = dap.Response{RequestSeq: to.Seq, Command: to.Command, Success: true}
	c.send(response)
}

// refuse sends the response to a request that has failed.
func (c *conn) refuse(to *dap.Request, err error) {
	c.send(&dap.ErrorResponse{
		Response: dap.Response{RequestSeq: to.Seq, Command: to.Command, Message: err.Error()},
		Body: dap.ErrorResponseBody{Error: &dap.ErrorMessage{
			Id:       1,
			Format:   err.Error(),
			ShowUser: to.Command == "launch" || to.Command == "attach", // The others have a place in the editor.
		}},
	})
}

func event(name string) dap.Event { return dap.Event{Event: name} }

// output sends text for the editor's console. The category is "stdout", "stderr" or "console".
func (c *conn) output(category, text string) {
	c.send(&dap.OutputEvent{Event: event("output"), Body: dap.OutputEventBody{Category: category, Output: text}})
}

func unsupported(request *dap.Request) error {
	return fmt.Errorf("the request %q is not supported", request.Command)
}

// allPanics is the filter that asks for a stop at each panic.
const allPanics = "all-panics"

// initialize answers the first request.
func initialize(args dap.InitializeRequestArguments) (*dap.InitializeResponse, error) {
	if args.PathFormat != "" && args.PathFormat != "path" {
		return nil, fmt.Errorf("the path format %q is not supported", args.PathFormat)
	}
	return &dap.InitializeResponse{Body: dap.Capabilities{
		SupportsConfigurationDoneRequest:  true,
		SupportsConditionalBreakpoints:    true,
		SupportsHitConditionalBreakpoints: true,
		SupportsFunctionBreakpoints:       true,
		SupportsLogPoints:                 true,
		SupportsEvaluateForHovers:         true,
		SupportsSetVariable:               true,
		SupportsSetExpression:             true,
		SupportsExceptionInfoRequest:      true,
		SupportsDelayedStackTraceLoading:  true,
		ExceptionBreakpointFilters: []dap.ExceptionBreakpointsFilter{{
			Filter:      allPanics,
			Label:       "All panics",
			Description: "Stop also for a panic that will be recovered",
		}},
	}}, nil
}
