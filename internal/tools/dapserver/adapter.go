package dapserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"

	"github.com/google/go-dap"
)

// An adapter launches a program for a client, and then passes messages between the two.
type adapter struct {
	client *conn
	child  *child   // nil unless there is a process
	stream net.Conn // to its session; nil unless there is one

	launched bool
	noDebug  bool
	// unanswered has the requests that are for the session. Until that has connected, none has been sent.
	unanswered []dap.RequestMessage
}

// Adapt serves one client of the command until that has gone, and ends the program if it is still running. It closes the stream.
func Adapt(stream io.ReadWriteCloser) {
	a := &adapter{client: newConn(stream)}
	defer stream.Close()
	requests := make(chan dap.RequestMessage)
	done := make(chan struct{})
	defer close(done)
	go func() {
		defer close(requests)
		for {
			request, err := a.client.receive()
			if err != nil {
				return
			}
			select {
			case requests <- request:
			case <-done:
				return
			}
		}
	}()

	for {
		request := a.followChild(requests)
		if _, isLast := request.(*dap.DisconnectRequest); isLast || request == nil {
			a.kill()
			if isLast {
				a.client.respond(request.GetRequest(), nil)
			}
			return
		}
		a.handle(request)
	}
}

// followChild passes on what the child does, until there is a request. It returns nil if there
// will be no more. Without a channel of requests, it returns when the child has ended.
func (a *adapter) followChild(requests <-chan dap.RequestMessage) dap.RequestMessage {
	for a.child != nil {
		select {
		case request := <-requests:
			return request
		case a.stream = <-a.child.connected:
			for _, request := range a.unanswered {
				a.forward(request)
			}
		case message, isAlive := <-a.child.messages:
			if isAlive {
				a.relay(message)
			} else {
				a.reportExit()
			}
		}
	}
	if requests == nil {
		return nil
	}
	return <-requests
}

func (a *adapter) handle(request dap.RequestMessage) {
	var response dap.ResponseMessage
	var err error
	switch r := request.(type) {
	case *dap.InitializeRequest:
		var initialized *dap.InitializeResponse
		initialized, err = initialize(r.Arguments)
		if err == nil {
			initialized.Body.SupportsTerminateRequest = true
		}
		response = initialized
	case *dap.AttachRequest:
		err = errors.New(`graft dap can only launch a program; to attach, connect to the host's own server`)
	case *dap.TerminateRequest:
		defer a.kill()
	case *dap.LaunchRequest:
		err = a.launch(r.Arguments)
		if err == nil && !a.noDebug {
			a.ask(request)
			return
		}
	default:
		if a.child != nil && !a.noDebug {
			a.ask(request)
			return
		}
		response, err = answerAlone(request)
	}
	if err != nil {
		a.client.refuse(request.GetRequest(), err)
		return
	}
	a.client.respond(request.GetRequest(), response)
}

// answerAlone answers a request when there is no session to ask.
func answerAlone(request dap.RequestMessage) (dap.ResponseMessage, error) {
	switch request.(type) {
	case *dap.ThreadsRequest:
		return &dap.ThreadsResponse{Body: dap.ThreadsResponseBody{Threads: []dap.Thread{}}}, nil
	case *dap.ConfigurationDoneRequest:
		return nil, nil
	}
	return nil, errors.New("no program is being debugged")
}

func (a *adapter) launch(arguments json.RawMessage) error {
	if a.launched {
		return errors.New("a program has been launched already")
	}
	args := new(launchArguments)
	if err := json.Unmarshal(arguments, args); err != nil {
		return fmt.Errorf("the launch configuration: %w", err)
	}
	child, err := startChild(args, a.client)
	if err != nil {
		return err
	}
	a.child = child
	a.launched = true
	a.noDebug = args.NoDebug
	return nil
}

// ask leaves a request to the session.
func (a *adapter) ask(request dap.RequestMessage) {
	a.unanswered = append(a.unanswered, request)
	if a.stream != nil {
		a.forward(request)
	}
}

func (a *adapter) forward(request dap.RequestMessage) {
	_ = dap.WriteProtocolMessage(a.stream, request) // If the child has ended, reportExit answers.
}

// relay sends the client a message of the session's, after what the program has printed before it.
func (a *adapter) relay(message dap.Message) {
	a.child.flushOutput()
	if response, ok := message.(dap.ResponseMessage); ok {
		a.unanswered = slices.DeleteFunc(a.unanswered, func(r dap.RequestMessage) bool {
			return r.GetSeq() == response.GetResponse().RequestSeq
		})
	}
	a.client.send(message)
}

// reportExit tells the client that the child has ended.
func (a *adapter) reportExit() {
	child := a.child
	child.flushOutput()
	child.closeOutput()
	hasRun := a.stream != nil || a.noDebug
	a.child = nil
	a.stream = nil

	why := errors.New("the program has ended")
	if !hasRun {
		why = fmt.Errorf("cannot launch the program: %s", child.complaint())
		a.launched = false
	}
	for _, request := range a.unanswered {
		a.client.refuse(request.GetRequest(), why)
	}
	a.unanswered = nil
	if hasRun {
		status := child.cmd.ProcessState.ExitCode()
		a.client.send(&dap.ExitedEvent{Event: event("exited"), Body: dap.ExitedEventBody{ExitCode: status}})
		a.client.send(&dap.TerminatedEvent{Event: event("terminated")})
	}
}

// kill ends the child, if there is one, with the processes that it has started. It waits for the child.
func (a *adapter) kill() {
	if a.child != nil {
		_ = killAll(a.child.cmd) // It may have ended by itself.
		a.followChild(nil)
	}
}
