package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/compiler/escape"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// A story tells the values that carry an address to the heap as steps in the source:
//
//	v2 = closure f.func1, v1      line 4: &n is captured by the func literal
//	return v2                     line 4: the func literal is returned
//
// Phis, loads and the compiler's temporaries have no counterpart there.
type story struct {
	*explainer
	f        *ir.Func
	steps    []Step
	carriers []string // what holds the address, the outermost last
}

// why returns the reasons that the object which v makes is on the heap.
func (e *explainer) why(f *ir.Func, r escape.Result, v *ir.Value) []Step {
	s := &story{explainer: e, f: f}
	// One object may escape only because it is in another.
	for told := []*ir.Value{}; v != nil && !slices.Contains(told, v); {
		told = append(told, v)
		v = s.tell(r, v)
	}
	return s.steps
}

// tell adds the steps for one object, and returns the next to account for, if any.
func (s *story) tell(r escape.Result, object *ir.Value) (next *ir.Value) {
	s.carriers = []string{s.name(object)}
	if o := s.f.Objects[object.Index]; o.Placement == ir.Declared && !isMadeUp(o.Name) && len(s.steps) == 0 {
		s.carriers[0] = "&" + o.Name
	}
	values, cause := r.Why(object)
	for i, v := range values {
		last := i == len(values)-1 && cause == escape.Stored
		if last && (v.Op == ir.OpAlloc || v.Op.Allocates() && i > 0 && v == values[i-1]) {
			return v
		}
		s.step(v, last)
	}
	switch cause {
	case escape.TooLarge:
		s.say(object, "%s is too large for the frame", s.name(object))
	case escape.TooComplex:
		s.say(object, "%s is made in a loop of a function that is too complex to analyse", s.name(object))
	case escape.OutlivesIt:
		s.say(object, "%s is kept after the iteration of the loop that makes it", s.subject())
	}
	return nil
}

func (s *story) subject() string { return s.carriers[len(s.carriers)-1] }

func (s *story) name(object *ir.Value) string {
	name := s.f.Objects[object.Index].Name
	if strings.HasSuffix(name, " in an interface") {
		return "the interface"
	}
	return describe(s.local(name))
}

func (s *story) say(at *ir.Value, format string, args ...any) {
	step := Step{s.relative(s.f.Sites[at.Pos.Site].File), int(at.Pos.Line), fmt.Sprintf(format, args...)}
	if !slices.Contains(s.steps, step) {
		s.steps = append(s.steps, step)
	}
}

// step tells what v does with the address. If it is the last, it loses sight of it.
func (s *story) step(v *ir.Value, last bool) {
	if (v.Op == ir.OpLoad || v.Op == ir.OpMove) && len(s.carriers) > 1 {
		s.carriers = s.carriers[:len(s.carriers)-1]
	}
	subject := s.subject()
	switch {
	case v.Op == ir.OpClosure && last:
		s.say(v, "%s is captured by %s, whose body lets it escape", subject, s.name(v))
	case v.Op == ir.OpClosure:
		s.say(v, "%s is captured by %s", subject, s.name(v))
		s.carriers = append(s.carriers, s.name(v))
	case v.Op == ir.OpBox:
		s.say(v, "%s is put in an interface", subject)
		s.carriers = append(s.carriers, s.name(v))
	case v.Op == ir.OpReturn:
		s.say(v, "%s is returned from %s", subject, s.local(s.f.Sym.Name))
	case v.Op == ir.OpEscape:
		s.say(v, "%s is %s", subject, handedOver(v))
	case v.Op == ir.OpCall && !last && strings.HasPrefix(v.Sym.Name, "runtime."):
		// A concatenation or a conversion, which goes on with the same bytes.
	case v.Op.IsCall():
		s.say(v, "%s is passed to %s", subject, s.callee(v, last))
	case v.Op.Writes() && v.Op != ir.OpAtomicLoad:
		s.store(v, last)
	}
}

func (s *story) store(v *ir.Value, last bool) {
	subject, into := s.subject(), escape.Origin(v.Args[0])
	switch {
	case into.Op == ir.OpAlloc && !isMadeUp(s.f.Objects[into.Index].Name):
		s.say(v, "%s is stored in %s", subject, s.name(into))
		s.carriers = append(s.carriers, s.name(into))
	case !last:
		s.carriers = append(s.carriers, subject)
	case into.Op == ir.OpAddr:
		s.say(v, "%s is stored in the package-level variable %s", subject, s.local(into.Sym.Name))
	case madeBy(into, abi.GrowSlice.String()):
		s.say(v, "%s is appended to a slice", subject)
	case madeBy(into, abi.MapAssign.String()):
		s.say(v, "%s is stored in a map", subject)
	default:
		s.say(v, "%s is stored through a pointer or in a slice, which may lead to the heap", subject)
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
func (s *story) callee(call *ir.Value, last bool) string {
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
		return s.local(fn.Name) + ", and comes back in its result"
	case fn.Leaks == nil:
		return s.local(fn.Name) + ", which may keep it"
	}
	return s.local(fn.Name) + ", which lets it escape"
}

// handedOver says why the runtime is about to get a pointer that v marks as escaping.
func handedOver(v *ir.Value) string {
	for _, next := range v.Block.Values[slices.Index(v.Block.Values, v):] {
		if next.Op != ir.OpCall {
			continue
		}
		switch name := next.Sym.Name; {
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
