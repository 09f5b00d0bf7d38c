package dapserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/google/go-dap"

	"github.com/graftgo/graft/internal/tools/debugger"
)

// A Session serves one client of a debugger in this process.
type Session struct {
	Debugger *debugger.Debugger
	// Launched says that the process has been started for the client. Otherwise that must ask to attach.
	Launched bool
	// Configured is called when the client has set its first breakpoints.
	Configured func()

	conn     *conn
	attached bool
	paths    []string // of the files in which the client has had breakpoints

	sources   handles[*debugger.Source]
	frames    handles[debugger.Frame] // These two last for one stop.
	variables handles[container]

	// afterResponse is what the present request has yet to do. A client must hear that
	// the program goes on before it hears of the next stop.
	afterResponse func()
}

// Serve answers requests until the client has gone, and then lets all code run on. It closes the stream.
func (s *Session) Serve(stream io.ReadWriteCloser) {
	s.conn = newConn(stream)
	defer stream.Close()
	defer s.detach()
	for {
		request, err := s.conn.receive()
		if err != nil {
			return
		}
		if _, isLast := request.(*dap.DisconnectRequest); isLast {
			s.detach()
			s.conn.respond(request.GetRequest(), nil)
			return
		}
		s.afterResponse = func() {}
		response, err := s.answer(request)
		if err != nil {
			s.conn.refuse(request.GetRequest(), err)
			continue
		}
		s.conn.respond(request.GetRequest(), response)
		s.afterResponse()
	}
}

func (s *Session) detach() {
	if s.attached {
		s.attached = false
		s.Debugger.Detach()
	}
}

// answer carries out a request. The response is nil if it has no body.
func (s *Session) answer(request dap.RequestMessage) (_ dap.ResponseMessage, err error) {
	defer func() {
		if cause := recover(); cause != nil { // A fault of the debugger's must not end a host.
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	switch r := request.(type) {
	case *dap.InitializeRequest:
		return initialize(r.Arguments)
	case *dap.LaunchRequest:
		if !s.Launched {
			return nil, errors.New(`this server is part of a running program: use the request "attach"`)
		}
		return nil, s.attach(r.Arguments)
	case *dap.AttachRequest:
		return nil, s.attach(r.Arguments)
	}
	if !s.attached {
		return nil, errors.New("the client has not attached")
	}

	switch r := request.(type) {
	case *dap.SetBreakpointsRequest:
		return s.setBreakpoints(r.Arguments)
	case *dap.SetFunctionBreakpointsRequest:
		return s.setFunctionBreakpoints(r.Arguments), nil
	case *dap.SetExceptionBreakpointsRequest:
		s.Debugger.StopOnAllPanics(slices.Contains(r.Arguments.Filters, allPanics))
		return nil, nil
	case *dap.ConfigurationDoneRequest:
		s.afterResponse = s.Configured
		return nil, nil

	case *dap.ContinueRequest:
		s.afterResponse = s.resume
		return &dap.ContinueResponse{Body: dap.ContinueResponseBody{AllThreadsContinued: true}}, nil
	case *dap.NextRequest:
		return nil, s.step(r.Arguments.ThreadId, debugger.StepOver)
	case *dap.StepInRequest:
		return nil, s.step(r.Arguments.ThreadId, debugger.StepIn)
	case *dap.StepOutRequest:
		return nil, s.step(r.Arguments.ThreadId, debugger.StepOut)
	case *dap.PauseRequest:
		s.afterResponse = func() { s.Debugger.Pause(debugger.ThreadID(r.Arguments.ThreadId)) }
		return nil, nil

	case *dap.ThreadsRequest:
		return s.threads(), nil
	case *dap.StackTraceRequest:
		return s.stackTrace(r.Arguments)
	case *dap.SourceRequest:
		return s.source(r.Arguments)
	case *dap.ScopesRequest:
		return s.scopes(r.Arguments)
	case *dap.VariablesRequest:
		return s.listVariables(r.Arguments)
	case *dap.SetVariableRequest:
		return s.setVariable(r.Arguments)
	case *dap.EvaluateRequest:
		return s.evaluate(r.Arguments)
	case *dap.SetExpressionRequest:
		return s.setExpression(r.Arguments)
	case *dap.ExceptionInfoRequest:
		return s.exceptionInfo()
	}
	return nil, unsupported(request.GetRequest())
}

// whichPlugins is for the user of a host, who cannot see why a breakpoint is never reached.
const whichPlugins = "A plugin can be debugged only if the host has loaded it after dap.Listen, from one of Config.Dirs if those are given."

// attach makes the client that of the debugger.
func (s *Session) attach(arguments json.RawMessage) error {
	var args struct{ StopOnEntry bool }
	if len(arguments) > 0 {
		if err := json.Unmarshal(arguments, &args); err != nil {
			return err
		}
	}
	if err := s.Debugger.Attach(events{s}); err != nil {
		return err
	}
	s.attached = true
	if args.StopOnEntry {
		s.Debugger.StopOnEntry()
	}
	if !s.Debugger.HasPrograms() {
		s.conn.output("console", "There is nothing to debug yet. "+whichPlugins+"\n")
	}
	s.conn.send(&dap.InitializedEvent{Event: event("initialized")})
	return nil
}

func (s *Session) step(thread int, kind debugger.StepKind) error {
	s.afterResponse = s.resume
	return s.Debugger.PlanStep(debugger.ThreadID(thread), kind)
}

func (s *Session) resume() {
	s.frames.forget()
	s.variables.forget()
	s.Debugger.Continue()
}

func (s *Session) setBreakpoints(args dap.SetBreakpointsArguments) (dap.ResponseMessage, error) {
	path := args.Source.Path
	if source, ok := s.sources.get(args.Source.SourceReference); ok {
		path = source.Path
	} else if path == "" {
		return nil, errors.New("the source has no path")
	} else if !slices.Contains(s.paths, path) {
		s.paths = append(s.paths, path)
	}
	wanted := make([]debugger.Breakpoint, len(args.Breakpoints))
	for i, b := range args.Breakpoints {
		wanted[i] = debugger.Breakpoint{Line: b.Line, Condition: b.Condition, Hits: b.HitCondition, Message: b.LogMessage}
	}
	response := new(dap.SetBreakpointsResponse)
	response.Body.Breakpoints = s.describePlacements(s.Debugger.SetBreakpoints(path, wanted))
	for i := range response.Body.Breakpoints {
		response.Body.Breakpoints[i].Source = &args.Source
	}
	return response, nil
}

func (s *Session) setFunctionBreakpoints(args dap.SetFunctionBreakpointsArguments) dap.ResponseMessage {
	wanted := make([]debugger.Breakpoint, len(args.Breakpoints))
	for i, b := range args.Breakpoints {
		wanted[i] = debugger.Breakpoint{Function: b.Name, Condition: b.Condition, Hits: b.HitCondition}
	}
	response := new(dap.SetFunctionBreakpointsResponse)
	response.Body.Breakpoints = s.describePlacements(s.Debugger.SetBreakpoints("", wanted))
	return response
}

func (s *Session) describePlacements(placements []debugger.Placement) []dap.Breakpoint {
	described := make([]dap.Breakpoint, len(placements))
	for i, p := range placements {
		described[i] = s.describePlacement(p)
	}
	return described
}

func (s *Session) describePlacement(p debugger.Placement) dap.Breakpoint {
	described := dap.Breakpoint{Id: int(p.ID), Line: p.Line, Verified: p.Err == nil}
	if p.Err != nil {
		described.Message = p.Err.Error()
	}
	if p.Err == debugger.ErrNoCode && !s.Launched {
		described.Message += ". " + whichPlugins
	}
	return described
}
