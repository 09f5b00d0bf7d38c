package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/compiler/escape"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// An escapePath turns the values that carry an address to the heap into steps in the source:
//
//	v2 = closure f.func1, v1      line 4: &n is captured by the func literal
//	return v2                     line 4: the func literal is returned
//
// Phis, loads and the compiler's temporaries have no counterpart there, and add no step.
type escapePath struct {
	*explainer
	f        *ir.Func
	steps    []Step
	carriers []string // the address, and then what holds it, the outermost last
}

// why returns the reasons that the object which v makes is on the heap.
func (e *explainer) why(f *ir.Func, r escape.Result, v *ir.Value) []Step {
	p := &escapePath{explainer: e, f: f}
	// One object may escape only because it is in another.
	var seen []*ir.Value
	for v != nil && !slices.Contains(seen, v) {
		seen = append(seen, v)
		v = p.addObject(r, v)
	}
	return p.steps
}

// addObject adds the steps for one object, and returns the next to account for, if any.
func (p *escapePath) addObject(r escape.Result, object *ir.Value) (next *ir.Value) {
	p.carriers = []string{p.name(object)}
	o := p.f.Objects[object.Index]
	isVariable := o.Placement == ir.Declared && !isGenerated(o.Name)
	if isVariable && len(p.steps) == 0 {
		p.carriers[0] = "&" + o.Name
	}
	values, cause := r.Why(object)
	for i, v := range values {
		last := i == len(values)-1 && cause == escape.Stored
		// The path may end in another object that holds the address and is on the heap.
		isHolder := v.Op == ir.OpAlloc || v.Op.Allocates() && i > 0 && v == values[i-1]
		if last && isHolder {
			return v
		}
		p.step(v, last)
	}
	switch cause {
	case escape.TooLarge:
		p.addStep(object, "%s is too large for the frame", p.name(object))
	case escape.TooComplex:
		p.addStep(object, "%s is made in a loop of a function that is too complex to analyse", p.name(object))
	case escape.OutlivesIt:
		p.addStep(object, "%s is kept after the iteration of the loop that makes it", p.subject())
	}
	return nil
}

// subject returns what the next step is about.
func (p *escapePath) subject() string { return p.carriers[len(p.carriers)-1] }

// name returns what a step calls the object that a value makes.
func (p *escapePath) name(object *ir.Value) string {
	name := p.f.Objects[object.Index].Name
	if strings.HasSuffix(name, " in an interface") {
		return "the interface"
	}
	return describeObject(p.local(name))
}

// addStep adds a step at the line of a value, unless it has been said already.
func (p *escapePath) addStep(at *ir.Value, format string, args ...any) {
	step := Step{
		File: p.relative(p.f.Sites[at.Pos.Site].File),
		Line: int(at.Pos.Line),
		Text: fmt.Sprintf(format, args...),
	}
	if !slices.Contains(p.steps, step) {
		p.steps = append(p.steps, step)
	}
}

// step describes what v does with the address. If v is the last, escape analysis loses
// sight of the address there.
func (p *escapePath) step(v *ir.Value, last bool) {
	// Reading from a carrier takes out what it holds.
	if (v.Op == ir.OpLoad || v.Op == ir.OpMove) && len(p.carriers) > 1 {
		p.carriers = p.carriers[:len(p.carriers)-1]
	}
	subject := p.subject()
	switch {
	case v.Op == ir.OpClosure && last:
		p.addStep(v, "%s is captured by %s, whose body lets it escape", subject, p.name(v))
	case v.Op == ir.OpClosure:
		p.addStep(v, "%s is captured by %s", subject, p.name(v))
		p.carriers = append(p.carriers, p.name(v))
	case v.Op == ir.OpBox:
		p.addStep(v, "%s is put in an interface", subject)
		p.carriers = append(p.carriers, p.name(v))
	case v.Op == ir.OpReturn:
		p.addStep(v, "%s is returned from %s", subject, p.local(p.f.Sym.Name))
	case v.Op == ir.OpEscape:
		p.addStep(v, "%s is %s", subject, runtimeUse(v))
	case v.Op == ir.OpCall && !last && strings.HasPrefix(v.Sym.Name, "runtime."):
		// A concatenation or a conversion, which goes on with the same bytes.
	case v.Op.IsCall():
		p.addStep(v, "%s is passed to %s", subject, p.callee(v, last))
	case v.Op.Writes() && v.Op != ir.OpAtomicLoad:
		p.store(v, last)
	}
}

// store is step for a value that writes the address to memory.
func (p *escapePath) store(v *ir.Value, last bool) {
	subject := p.subject()
	into := escape.Origin(v.Args[0])
	switch {
	case into.Op == ir.OpAlloc && !isGenerated(p.f.Objects[into.Index].Name):
		p.addStep(v, "%s is stored in %s", subject, p.name(into))
		p.carriers = append(p.carriers, p.name(into))
	case !last:
		// A temporary holds it, and goes by the same name.
		p.carriers = append(p.carriers, subject)
	case into.Op == ir.OpAddr:
		p.addStep(v, "%s is stored in the package-level variable %s", subject, p.local(into.Sym.Name))
	case madeBy(into, abi.GrowSlice.String()):
		p.addStep(v, "%s is appended to a slice", subject)
	case madeBy(into, abi.MapAssign.String()):
		p.addStep(v, "%s is stored in a map", subject)
	default:
		p.addStep(v, "%s is stored through a pointer or in a slice, which may lead to the heap", subject)
	}
}

// madeBy reports whether v may be the result of a function whose name starts with prefix.
func madeBy(v *ir.Value, prefix string) bool {
	isResult := func(v *ir.Value) bool {
		return v.Op == ir.OpResult && v.Args[0].Sym != nil && strings.HasPrefix(v.Args[0].Sym.Name, prefix)
	}
	return isResult(v) || v.Op == ir.OpPhi && slices.ContainsFunc(v.Args, isResult)
}

// callee names what a call is of, and what that does with the address.
func (p *escapePath) callee(call *ir.Value, last bool) string {
	fn := call.Sym
	if call.Op == ir.OpCallClosure && call.Args[0].Op == ir.OpClosure {
		fn = call.Args[0].Sym
	}
	switch {
	case call.Op == ir.OpCallCode:
		return "a method of an interface, which could do anything with it"
	case fn == nil:
		return "a func value, which could do anything with it"
	case !last:
		return p.local(fn.Name) + ", and comes back in its result"
	case fn.Leaks == nil:
		return p.local(fn.Name) + ", which may keep it"
	}
	return p.local(fn.Name) + ", which lets it escape"
}

// runtimeUse says why the runtime is about to get a pointer that v marks as escaping.
// The mark itself has no reason, so this looks at the calls that follow it.
func runtimeUse(v *ir.Value) string {
	for _, next := range v.Block.Values[slices.Index(v.Block.Values, v):] {
		if next.Op != ir.OpCall {
			continue
		}
		name := next.Sym.Name
		switch {
		case name == abi.NewProc.String():
			return "given to a new goroutine"
		case name == abi.Panic.String():
			return "the value of a panic"
		case name == abi.DeferProc.String(), name == abi.DeferProcAt.String():
			return "put on the goroutine's list of deferred calls"
		case name == abi.ChanSend.String(), name == abi.SelectSend.String(), name == abi.SelectGo.String():
			return "sent on a channel"
		case name == abi.GrowSlice.String():
			return "copied to a larger array when append runs out of room"
		case strings.HasPrefix(name, abi.MapAssign.String()):
			return "used as the key of a map"
		}
	}
	return "handed to the runtime"
}
