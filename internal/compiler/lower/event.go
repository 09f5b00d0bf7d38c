package lower

import (
	"go/token"
	"go/types"

	"github.com/graftgo/graft/internal/compiler/capture"
	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
)

// An Observer is told what lowering decides, for tools that show it. Any of its
// functions may be nil. Generic code is reported once for each instance.
type Observer struct {
	Closure   func(Closure)
	Call      func(Call)
	Boxing    func(Boxing)
	Assertion func(Assertion)
}

// A Site is a position in a function.
type Site struct {
	In  *ir.Symbol
	Pos token.Pos // also the Source of any ir.Object that is made there
}

// siteOf returns the site of the code that b is emitting.
func siteOf(b *irgen.Builder) Site { return Site{In: b.F.Sym, Pos: b.Source} }

// A Closure is a function literal, a method value, the body of a loop over a
// function, or the call of a go or defer statement.
type Closure struct {
	Site
	Func     *ir.Symbol
	What     string    // also the Name of its ir.Object
	Captures []Capture // none if its funcval is static

	PerIteration bool // the loops around it have variables for each iteration
}

// MethodValue is the What of a Closure that is one.
const MethodValue = "method value"

const funcLiteral = "func literal"

// A Capture is a field of a funcval.
type Capture struct {
	Name   string     // starts with # if the compiler made it up
	Var    *types.Var // nil if the source does not declare it
	Type   *concrete.Type
	Offset int64
	ByRef  bool        // the field points to a Type
	Use    capture.Var // what decided that, if the source declares it
}

// A Call is a call in the source.
type Call struct {
	Site
	Callee *types.Func // nil unless it is static
	Sym    *ir.Symbol  // of an ir.OpCall
	Op     ir.Op
	Type   *concrete.Type // with the receiver as its first parameter; its Signature places the arguments
}

// A Boxing is the conversion of a concrete value to an interface.
type Boxing struct {
	Site
	From, To *concrete.Type
	Data     BoxKind
	Object   string // the Name of the copy
}

// A BoxKind says what the data word of an interface is.
type BoxKind uint8

const (
	BoxDirect BoxKind = iota // the value, which is a pointer
	BoxStatic                // the address of a constant, of a table of bytes, or of nothing
	BoxObject                // the address of a copy, in an ir.Object
)

// An Assertion is a type assertion, or a case of a type switch.
type Assertion struct {
	Site
	From, To *concrete.Type
}

// observeClosure reports the closure inner, at the site in its parent that makes it.
func (p *Program) observeClosure(inner *function, what string) {
	if p.Observer.Closure == nil {
		return
	}
	event := Closure{
		Site:         siteOf(&inner.parent.Builder),
		Func:         inner.F.Sym,
		What:         what,
		PerIteration: inner.usage.PerIteration,
	}
	for _, c := range inner.captures {
		field := Capture{Type: c.typ, Offset: c.offset, ByRef: c.byRef}
		switch {
		case c.variable != nil:
			field.Name = c.variable.name
			field.Var = c.variable.obj
		case what == MethodValue:
			field.Name = "#receiver"
		default:
			field.Name = "#operand"
		}
		if use := inner.usage.Vars[field.Var]; use != nil {
			field.Use = *use
		}
		event.Captures = append(event.Captures, field)
	}
	p.Observer.Closure(event)
}

func (p *Program) observeCall(b *irgen.Builder, c callee) {
	if p.Observer.Call != nil {
		p.Observer.Call(Call{Site: siteOf(b), Callee: c.obj, Sym: c.sym, Op: c.op, Type: c.typ})
	}
}

func (p *Program) observeBoxing(b *irgen.Builder, from, to *concrete.Type, data *ir.Value) {
	if p.Observer.Boxing == nil {
		return
	}
	event := Boxing{Site: siteOf(b), From: from, To: to}
	switch {
	case from.IsDirect():
		event.Data = BoxDirect
	case data.Op.Allocates():
		event.Data = BoxObject
		event.Object = b.F.Objects[data.Index].Name
	default:
		event.Data = BoxStatic
	}
	p.Observer.Boxing(event)
}

func (p *Program) observeAssertion(b *irgen.Builder, from, to *concrete.Type) {
	if p.Observer.Assertion != nil {
		p.Observer.Assertion(Assertion{Site: siteOf(b), From: from, To: to})
	}
}
