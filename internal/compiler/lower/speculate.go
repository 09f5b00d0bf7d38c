package lower

import (
	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
)

// The likely targets of a call through one of the program's interfaces are the methods
// of the packages that are being compiled. If they are few, a call in a loop tests for the
// small ones and calls them directly, where they can be inlined:
//
//	       code = itab.fun[i]
//	       if code != (*square).area || data == nil goto other
//	       result = square.area(*data)
//	       goto done
//	other: result = code(data)
//	done:
//
// The indirect call stays, as the host, or embedding, may supply other types.

// Past any of these bounds, a call is left as it is.
const (
	maxTargets    = 4              // types that implement the interface
	maxNamesakes  = 4 * maxTargets // methods of that name in the program, which are searched for those
	maxMethods    = 256            // of the interface, all of which are compared at each call
	maxTargetText = 160            // bytes in the body of a method that is likely to be inlined
)

// likelyTargets returns the small methods that a call of m, a method of an interface, may well reach.
func (p *Program) likelyTargets(m *concrete.Method) (targets []*concrete.Method) {
	iface := m.Owner
	namesakes := p.methods[m.Name]
	if !iface.IsLoaded() || len(namesakes) > maxNamesakes || len(iface.Methods()) > maxMethods {
		return nil
	}
	implementers := 0
	for _, obj := range namesakes {
		owner := p.Types.Of(receiverBase(obj), nil)
		if !owner.Pointer().Implements(iface) {
			continue
		}
		implementers++
		// A name that is not exported means another method in another package.
		isSameMethod := m.Pkg == nil || m.Pkg.Path() == obj.Pkg().Path()
		if isSameMethod && p.declaration(obj).isLikelyInlined() {
			targets = append(targets, owner.Declared(obj))
		}
	}
	if implementers > maxTargets {
		return nil
	}
	return targets
}

func (d *declaration) isLikelyInlined() bool {
	body := d.Syntax.Body
	return body != nil && body.End()-body.Pos() <= maxTargetText && d.Pragmas == 0
}

// callThroughItab is emitCall for c, which is a method of an interface.
func (f *function) callThroughItab(c callee, args []value) []value {
	inLoop := f.targets.next != nil
	if !f.p.Speculate || !inLoop {
		return f.emitCall(c, args)
	}
	targets := f.p.likelyTargets(c.method)
	if len(targets) == 0 {
		return f.emitCall(c, args)
	}

	done := f.NewBlock()
	results := make([]place, len(c.typ.Results()))
	for i, t := range c.typ.Results() {
		results[i] = f.NewPlace(t)
	}
	callAndFinish := func(c callee, args []value) {
		for i, x := range f.emitCall(c, args) {
			f.StoreValue(results[i], x)
		}
		f.Jump(done)
	}

	data := args[0].Ptr()
	for _, target := range targets {
		recv := target.Receiver()
		other := f.NewBlock()
		entry := f.p.interfaceEntry(recv, target)
		f.p.want(entry)
		f.JumpIf(ir.Ne, c.target, f.F.Addr(ir.I64, entry), other)
		if !recv.IsDirect() {
			// A *T has the same entry as a T. If it is nil, the entry has the right panic.
			f.JumpIf(ir.Eq, data, f.Nil(), other)
		}
		direct := f.declaredCallee(target.Decl, recv, f.p.withReceiver(recv, target.Type()), nil)
		callAndFinish(direct, append([]value{f.Unbox(recv, data)}, args[1:]...))
		f.Block = other
	}
	callAndFinish(c, args)

	f.Block = done
	values := make([]value, len(results))
	for i, p := range results {
		values[i] = f.LoadPrivate(p)
	}
	return values
}
