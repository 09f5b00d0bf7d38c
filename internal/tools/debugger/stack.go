package debugger

import (
	"cmp"
	"go/types"
	"reflect"
	"slices"
	"strings"
)

// A Thread describes a goroutine that is in debugged code.
type Thread struct {
	ID       ThreadID
	Function string // the innermost one
}

// Threads lists the goroutines in order of number. During a stop, they are those that it holds.
func (d *Debugger) Threads() (threads []Thread) {
	stop := d.stop.Load()
	for _, value := range d.threads.Range {
		t := value.(*thread)
		top := t.top.Load()
		if top != nil && (stop == nil || top.isHeldBy(stop)) {
			threads = append(threads, Thread{ID: t.id, Function: top.function().fn.Name})
		}
	}
	slices.SortFunc(threads, func(x, y Thread) int { return cmp.Compare(x.ID, y.ID) })
	return threads
}

// isHeldBy reports whether s holds the code of f, or of one of its callers.
func (f *frame) isHeldBy(s *Stop) bool {
	for f != nil && !s.holds(f.instance) {
		f = f.caller
	}
	return f != nil
}

// top returns the innermost frame of a goroutine, or nil.
func (d *Debugger) top(id ThreadID) *frame {
	t, ok := d.threads.Load(id)
	if !ok {
		return nil
	}
	return t.(*thread).top.Load()
}

// A Frame is a call of debugged code, at the statement that it had reached when it was looked at.
type Frame struct {
	frame *frame
	site  *site
}

// Stack returns the frames of a goroutine, innermost first. It has none of the host's.
func (d *Debugger) Stack(id ThreadID) (frames []Frame) {
	for f := d.top(id); f != nil; f = f.caller {
		if s := f.currentSite(); s != nil { // or else the call has only just begun
			frames = append(frames, Frame{f, s})
		}
	}
	return frames
}

// Function returns the name that a traceback would show.
func (f Frame) Function() string { return f.site.fn.Name }

// Location returns the place of the statement.
func (f Frame) Location() (source *Source, line int) { return f.site.source, f.site.line }

// A local is a variable of a frame.
type local struct {
	obj     *types.Var
	pointer reflect.Value
}

// locals returns the variables that are in scope, shadowed or not, in the order of the source.
func (f Frame) locals() (list []local) {
	seen := make(map[*types.Var]bool)
	for fr := f.frame; fr != nil; fr = fr.outer {
		for i, obj := range fr.fn.Vars {
			pointer, isDeclared := fr.variable(i)
			inScope := obj.Pos() < f.site.Scope && obj.Parent() != nil && obj.Parent().Contains(f.site.Scope)
			if isDeclared && inScope && !seen[obj] {
				seen[obj] = true
				list = append(list, local{obj, pointer})
			}
		}
	}
	slices.SortStableFunc(list, func(x, y local) int { return cmp.Compare(x.obj.Pos(), y.obj.Pos()) })
	return list
}

// Locals returns the parameters, the results and the other variables that are in scope.
// The name of one that is shadowed is in parentheses, a pair for each that hides it.
func (f Frame) Locals() []Variable {
	locals := f.locals()
	variables := make([]Variable, len(locals))
	hiders := make(map[string]int)
	for i, l := range slices.Backward(locals) {
		name := l.obj.Name()
		n := hiders[name]
		hiders[name]++
		variables[i] = f.variable(name, l.pointer)
		if n > 0 {
			variables[i].Name = strings.Repeat("(", n) + name + strings.Repeat(")", n)
			variables[i].Expression = ""
		}
	}
	return variables
}

func (f Frame) variable(name string, pointer reflect.Value) Variable {
	return Variable{Name: name, Expression: name, pkgPath: f.site.fn.Package.Path(), value: pointer.Elem()}
}

// Globals returns the variables of the function's package.
func (f Frame) Globals() ([]Variable, error) {
	names, e, err := f.site.fn.program.compileGlobals(f.site.fn)
	if err != nil {
		return nil, err
	}
	results, err := f.runApart(e)
	if err != nil {
		return nil, err
	}
	variables := make([]Variable, len(names))
	for i, name := range names {
		variables[i] = f.variable(name, results[0].Index(i).Elem())
	}
	return variables, nil
}
