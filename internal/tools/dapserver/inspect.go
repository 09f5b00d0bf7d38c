package dapserver

// This file answers the requests that look at a stopped program.

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-dap"

	"github.com/graftgo/graft/internal/tools/debugger"
)

// handles numbers the things that a client refers to, from 1. No number is used twice.
type handles[T any] struct {
	forgotten int
	items     []T
}

func (h *handles[T]) add(item T) int {
	h.items = append(h.items, item)
	return h.forgotten + len(h.items)
}

func (h *handles[T]) get(handle int) (item T, ok bool) {
	i := handle - h.forgotten - 1
	if i < 0 || i >= len(h.items) {
		return item, false
	}
	return h.items[i], true
}

func (h *handles[T]) forget() {
	h.forgotten += len(h.items)
	h.items = nil
}

// A container is a scope, or a variable that has parts.
type container struct {
	frame debugger.Frame
	// children returns all of them, unless they are elements; see debugger.Variable.Children.
	children func(start, count int) ([]debugger.Variable, error)
	indexed  bool
}

// placeholderThread is listed when no goroutine is in loaded code, as an editor needs one in order to pause.
const placeholderThread = 1

func (s *Session) threads() dap.ResponseMessage {
	response := new(dap.ThreadsResponse)
	for _, t := range s.Debugger.Threads() {
		name := fmt.Sprintf("[Go %d] %s", t.ID, t.Function)
		response.Body.Threads = append(response.Body.Threads, dap.Thread{Id: int(t.ID), Name: name})
	}
	if response.Body.Threads == nil {
		response.Body.Threads = []dap.Thread{{Id: placeholderThread, Name: "No goroutine is in loaded code"}}
	}
	return response
}

func (s *Session) stackTrace(args dap.StackTraceArguments) (dap.ResponseMessage, error) {
	if s.Debugger.Stopped() == nil {
		return nil, debugger.ErrRunning
	}
	frames := s.Debugger.Stack(debugger.ThreadID(args.ThreadId))
	response := new(dap.StackTraceResponse)
	response.Body.TotalFrames = len(frames)
	frames = frames[min(max(args.StartFrame, 0), len(frames)):]
	if args.Levels > 0 {
		frames = frames[:min(args.Levels, len(frames))]
	}
	response.Body.StackFrames = make([]dap.StackFrame, len(frames))
	for i, f := range frames {
		source, line := f.Location()
		response.Body.StackFrames[i] = dap.StackFrame{
			Id:     s.frames.add(f),
			Name:   f.Function(),
			Source: s.describeSource(source),
			Line:   line,
			Column: 1,
		}
	}
	return response, nil
}

// describeSource names a file as the client does, which may be through a link. If
// the client cannot have the file, it gets a number by which to ask for the text.
func (s *Session) describeSource(source *debugger.Source) *dap.Source {
	described := &dap.Source{Name: filepath.Base(source.Path), Path: source.Path}
	if i := slices.IndexFunc(s.paths, source.HasPath); i >= 0 {
		described.Path = s.paths[i]
	} else if source.Text != "" {
		described.SourceReference = slices.Index(s.sources.items, source) + 1
		if described.SourceReference == 0 {
			described.SourceReference = s.sources.add(source)
		}
	}
	return described
}

func (s *Session) source(args dap.SourceArguments) (dap.ResponseMessage, error) {
	if args.Source != nil && args.Source.SourceReference != 0 {
		args.SourceReference = args.Source.SourceReference
	}
	source, ok := s.sources.get(args.SourceReference)
	if !ok {
		return nil, errors.New("the text of this file is not known")
	}
	return &dap.SourceResponse{Body: dap.SourceResponseBody{Content: source.Text, MimeType: "text/x-go"}}, nil
}

// frame returns the frame with the given number. Without one, it is that in which the program has stopped.
func (s *Session) frame(id int) (debugger.Frame, error) {
	stop := s.Debugger.Stopped()
	if stop == nil {
		return debugger.Frame{}, debugger.ErrRunning
	}
	if f, ok := s.frames.get(id); ok {
		return f, nil
	}
	if id == 0 {
		if stack := s.Debugger.Stack(stop.Thread); stack != nil {
			return stack[0], nil
		}
	}
	return debugger.Frame{}, fmt.Errorf("there is no frame %d", id)
}

func (s *Session) scopes(args dap.ScopesArguments) (dap.ResponseMessage, error) {
	f, err := s.frame(args.FrameId)
	if err != nil {
		return nil, err
	}
	add := func(list func() ([]debugger.Variable, error)) int {
		return s.variables.add(container{frame: f, children: func(int, int) ([]debugger.Variable, error) { return list() }})
	}
	locals := func() ([]debugger.Variable, error) { return f.Locals(), nil }
	scopes := []dap.Scope{
		{Name: "Locals", PresentationHint: "locals", VariablesReference: add(locals)},
		{Name: "Globals", VariablesReference: add(f.Globals), Expensive: true},
	}
	if stop := s.Debugger.Stopped(); stop != nil && stop.Reason == debugger.Panicked {
		value := func() ([]debugger.Variable, error) {
			return []debugger.Variable{debugger.PanicVariable(stop.Panic)}, nil
		}
		scopes = append(scopes, dap.Scope{Name: "Panic", VariablesReference: add(value)})
	}
	return &dap.ScopesResponse{Body: dap.ScopesResponseBody{Scopes: scopes}}, nil
}

// describe gives v a number if it has parts.
func (s *Session) describe(f debugger.Frame, v debugger.Variable) dap.Variable {
	hasChildren, elements := v.Shape()
	described := dap.Variable{
		Name:             v.Name,
		Value:            v.Summary(),
		Type:             v.Type(),
		EvaluateName:     v.Expression,
		IndexedVariables: elements,
	}
	if hasChildren {
		described.VariablesReference = s.variables.add(container{frame: f, children: v.Children, indexed: elements > 0})
	}
	return described
}

func (s *Session) container(reference int) (container, error) {
	c, ok := s.variables.get(reference)
	if !ok || s.Debugger.Stopped() == nil {
		return c, fmt.Errorf("variable %d is not one of the present stop", reference)
	}
	return c, nil
}

func (s *Session) listVariables(args dap.VariablesArguments) (dap.ResponseMessage, error) {
	c, err := s.container(args.VariablesReference)
	if err != nil {
		return nil, err
	}
	response := new(dap.VariablesResponse)
	response.Body.Variables = []dap.Variable{}
	if args.Filter == "named" && c.indexed || args.Filter == "indexed" && !c.indexed {
		return response, nil
	}
	children, err := c.children(args.Start, args.Count)
	for _, child := range children {
		response.Body.Variables = append(response.Body.Variables, s.describe(c.frame, child))
	}
	return response, err
}

// child returns the one with the given name.
func (c container) child(name string) (debugger.Variable, error) {
	index, _ := strconv.Atoi(strings.Trim(name, "[]")) // It matters only for an element.
	children, err := c.children(index, 1)
	if err != nil {
		return debugger.Variable{}, err
	}
	i := slices.IndexFunc(children, func(v debugger.Variable) bool { return v.Name == name })
	if i < 0 {
		return debugger.Variable{}, fmt.Errorf("there is no variable %s", name)
	}
	return children[i], nil
}

func (s *Session) setVariable(args dap.SetVariableArguments) (dap.ResponseMessage, error) {
	c, err := s.container(args.VariablesReference)
	if err != nil {
		return nil, err
	}
	v, err := c.child(args.Name)
	if err != nil {
		return nil, err
	}
	if err := c.frame.Set(v, args.Value); err != nil {
		return nil, err
	}
	now := s.describe(c.frame, v)
	return &dap.SetVariableResponse{Body: dap.SetVariableResponseBody{
		Value:              now.Value,
		Type:               now.Type,
		VariablesReference: now.VariablesReference,
		IndexedVariables:   now.IndexedVariables,
	}}, nil
}

// evaluateIn returns the value of an expression in a frame.
func (s *Session) evaluateIn(frameID int, text string) (dap.Variable, error) {
	f, err := s.frame(frameID)
	if err != nil {
		return dap.Variable{}, err
	}
	v, err := f.Evaluate(text)
	if err != nil {
		return dap.Variable{}, err
	}
	return s.describe(f, v), nil
}

func (s *Session) evaluate(args dap.EvaluateArguments) (dap.ResponseMessage, error) {
	// Delve wants this word before a call, and its users type it from habit.
	text := args.Expression
	if rest, ok := strings.CutPrefix(text, "call "); ok && strings.HasSuffix(rest, ")") {
		text = rest
	}
	v, err := s.evaluateIn(args.FrameId, text)
	return &dap.EvaluateResponse{Body: dap.EvaluateResponseBody{
		Result:             v.Value,
		Type:               v.Type,
		VariablesReference: v.VariablesReference,
		IndexedVariables:   v.IndexedVariables,
	}}, err
}

func (s *Session) setExpression(args dap.SetExpressionArguments) (dap.ResponseMessage, error) {
	if _, err := s.evaluateIn(args.FrameId, args.Expression+" = "+args.Value); err != nil {
		return nil, err
	}
	v, err := s.evaluateIn(args.FrameId, args.Expression)
	return &dap.SetExpressionResponse{Body: dap.SetExpressionResponseBody{
		Value:              v.Value,
		Type:               v.Type,
		VariablesReference: v.VariablesReference,
		IndexedVariables:   v.IndexedVariables,
	}}, err
}

func (s *Session) exceptionInfo() (dap.ResponseMessage, error) {
	stop := s.Debugger.Stopped()
	if stop == nil {
		return nil, debugger.ErrRunning
	}
	kind, text := describeException(stop)
	if kind == "" {
		return nil, errors.New("the program has not stopped for a panic or a deadlock")
	}
	return &dap.ExceptionInfoResponse{Body: dap.ExceptionInfoResponseBody{
		ExceptionId: kind,
		Description: text,
		BreakMode:   "always",
	}}, nil
}
