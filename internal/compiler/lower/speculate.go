package lower

import (
	"go/types"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
)

// The whole program is at hand, so the likely targets of a call through one of
// its own interfaces are known. If they are few, a call in a loop tests for the
// small ones and calls them directly, where they can be inlined:
//
//	code := itab.fun[i]
//	if code == (*square).area && data != nil { r = square.area(*data) } else { r = code(data) }
//
// The indirect call stays, as the host, or embedding, may supply other types.

const (
	maxTargets    = 4
	maxTargetText = 160 // bytes in the body of a method that is likely to be inlined
	maxMethods    = 256 // of the interface, all of which are compared at each call
)

// likelyTargets returns the small methods that a call of m, a method of an interface, may well reach.
func (p *Program) likelyTargets(m *concrete.Method) (targets []*concrete.Method) {
	if !m.Owner.IsLoaded() || len(p.methods[m.Name]) > 4*maxTargets || len(m.Owner.Methods()) > maxMethods {
		return nil
	}
	all := 0
	for _, obj := range p.methods[m.Name] {
		recv := obj.Signature().Recv().Type()
		if pointer, ok := types.Unalias(recv).(*types.Pointer); ok {
			recv = pointer.Elem()
		}
		owner := p.Types.Of(recv, nil)
		if !owner.Pointer().Implements(m.Owner) {
			continue
		}
		all++
		if d := p.decls[obj]; d.syntax.Body != nil && d.syntax.Body.End()-d.syntax.Body.Pos() <= maxTargetText &&
			d.pkg.Directives[d.syntax] == 0 && (m.Pkg == nil || m.Pkg.Path() == obj.Pkg().Path()) {
			targets = append(targets, owner.Declared(obj))
		}
	}
	if all > maxTargets {
		return nil
	}
	return targets
}

// invokeMethod is invoke for c, which is a method of an interface.
func (f *function) invokeMethod(c callee, args []value) []value {
	if !f.p.Speculate || f.targets == nil || f.targets.next == nil {
		return f.invoke(c, args)
	}
	targets := f.p.likelyTargets(c.method)
	if len(targets) == 0 {
		return f.invoke(c, args)
	}
	results, done := make([]place, len(c.typ.Results())), f.newBlock()
	for i, t := range c.typ.Results() {
		results[i] = f.newPlace(t)
	}
	finish := func(c callee, args []value) {
		for i, x := range f.invoke(c, args) {
			f.store(results[i], x)
		}
		f.Jump(done)
	}
	for _, target := range targets {
		recv, data, other := target.Receiver(), args[0].ptr(), f.newBlock()
		entry := f.p.interfaceEntry(recv, target)
		f.p.want(entry)
		if f.unless(ir.Ne, c.target, f.F.Addr(ir.I64, entry), other); !recv.IsDirect() {
			f.unless(ir.Eq, data, f.Nil(), other)
		}
		direct := f.declared(target.Decl, recv, f.p.withReceiver(recv, target.Type()), nil)
		finish(direct, append([]value{f.unbox(recv, data)}, args[1:]...))
		f.Block = other
	}
	finish(c, args)
	f.Block = done
	values := make([]value, len(results))
	for i, p := range results {
		values[i] = f.load(p)
		values[i].private = true
	}
	return values
}
