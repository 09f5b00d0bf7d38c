package debugger

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"
)

// evaluationLimit is how long the client waits for an expression, which may need a lock that a stopped goroutine holds.
const evaluationLimit = 5 * time.Second

// Evaluate runs an expression, or statements, in the frame.
func (f Frame) Evaluate(text string) (Variable, error) {
	e, results, err := f.evaluate(text)
	if err != nil {
		return Variable{}, err
	}
	v := e.variable(results)
	v.pkgPath = f.site.fn.Package.Path()
	return v, nil
}

func (f Frame) evaluate(text string) (*expression, []reflect.Value, error) {
	e, err := f.site.fn.program.compile(f.site, text)
	if err != nil {
		return nil, nil, err
	}
	results, err := f.runApart(e)
	return e, results, err
}

// variable returns the results of e as one variable.
func (e *expression) variable(results []reflect.Value) Variable {
	switch {
	case e.typed.IsNil():
		return Variable{value: reflect.New(reflect.TypeFor[any]()).Elem()}
	case len(results) == 1:
		return Variable{Expression: e.text, value: results[0]}
	}
	tuple := Variable{isTuple: true}
	for i, result := range results {
		tuple.results = append(tuple.results, Variable{Name: fmt.Sprintf("~r%d", i), value: result})
	}
	return tuple
}

// runApart runs e on a goroutine of its own, since that of the frame may be blocked anywhere.
func (f Frame) runApart(e *expression) ([]reflect.Value, error) {
	in := f.frame.instance
	ctx, cancel := context.WithTimeout(context.Background(), evaluationLimit)
	defer cancel()

	var results []reflect.Value
	err := errors.New("the expression has called runtime.Goexit")
	done := make(chan struct{})
	go func() {
		defer close(done)
		t := in.debugger.currentThread()
		t.evaluating = true
		defer in.debugger.endThread(t)
		if stopped := in.Do(ctx, func() { results, err = f.run(e) }); stopped != nil {
			err = stopped
		}
	}()
	select {
	case <-done:
		return results, err
	case <-ctx.Done():
		return nil, fmt.Errorf("the expression has not finished after %v; it may be waiting for a stopped goroutine", evaluationLimit)
	}
}

// runHere runs e on the goroutine of the frame, which is the caller's.
func (f Frame) runHere(e *expression) ([]reflect.Value, error) {
	t := f.frame.thread
	t.evaluating = true
	defer func() {
		t.evaluating = false
		t.top.Store(f.frame)
	}()
	return f.run(e)
}

// run calls the code of e, and returns its values, which are addressable.
func (f Frame) run(e *expression) (results []reflect.Value, err error) {
	addresses := make([]unsafe.Pointer, len(e.vars))
	locals := f.locals()
	for i, obj := range e.vars {
		at := slices.IndexFunc(locals, func(l local) bool { return l.obj == obj })
		if at < 0 {
			return nil, fmt.Errorf("%s is not captured by this function; look at it in the frame that declares it", obj.Name())
		}
		addresses[i] = locals[at].pointer.UnsafePointer()
	}
	code, err := f.frame.instance.Export(e.extension)
	if err != nil {
		return nil, err
	}

	defer func() {
		if cause := recover(); cause != nil {
			err = errors.New("panic: " + DescribePanic(cause))
		}
	}()
	for _, pointer := range code.Interface().(func([]unsafe.Pointer) []any)(addresses) {
		result := reflect.ValueOf(pointer).Elem()
		if e.isAddress {
			result = result.Elem()
		}
		results = append(results, result)
	}
	return results, nil
}

// DescribePanic returns the text for the value of a panic. It runs no loaded code.
func DescribePanic(value any) string {
	if text, ok := value.(string); ok {
		return text
	}
	if err, ok := value.(error); ok && hasPlainText(reflect.TypeOf(err)) {
		return err.Error()
	}
	return PanicVariable(value).Summary()
}

// hasPlainText reports whether t is one of the runtime's errors, or one whose method only returns a field.
func hasPlainText(t reflect.Type) bool {
	name := strings.TrimPrefix(t.String(), "*")
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.PkgPath() == "runtime" || t.PkgPath() == "fmt" || name == "errors.errorString"
}

// PanicVariable returns the value of a panic, to be looked at.
func PanicVariable(value any) Variable {
	return Variable{Name: "(panic)", value: reflect.ValueOf(&value).Elem()}
}
