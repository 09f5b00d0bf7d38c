package lower

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/summary"
	"github.com/graftgo/graft/internal/object"
)

// A go:linkname directive can join declarations in packages that are compiled apart, and that
// need not import each other. The package that has the definition offers it under the linker's
// name, and the others pull that name. Nothing is known of what is pulled, so a function leaks
// all its arguments, and a variable may be any other that is pulled.

func (p *Program) isShared(name string) bool { return slices.Contains(p.source.SharedNames, name) }

// pulledName returns the name by which a shared variable is pulled. It has the size, so that
// declarations which disagree on that find no offer, and are left to a compile of the whole.
func (p *Program) pulledName(v *types.Var) string {
	return fmt.Sprintf("%s, of size %d", p.linkerName(v), p.Types.Of(v.Type(), nil).Size())
}

// isDeclaredUnder reports whether a linker name is the one that v has without go:linkname.
func isDeclaredUnder(v *types.Var, name string) bool {
	return name == object.Prefix(v.Pkg().Path())+"."+v.Name()
}

// sharedVar returns a variable whose name is shared. Even the package that has its storage pulls
// it, or else the passes would take it for another variable than an inlined body's.
func (p *Program) sharedVar(v *types.Var) *dataRef {
	r := p.policy.reference(p.unit.External(object.Pulled, p.pulledName(v)))
	if isDeclaredUnder(v, p.linkerName(v)) {
		r.offered = p.newVariable(v).target
	}
	return r
}

// Offered returns what the package defines under the linker names that it shares. It reports
// false if which package is to have the storage of a variable shows only in a compile of the whole.
func (p *Program) Offered() (offered []summary.Public, ok bool) {
	for _, name := range p.source.SharedNames {
		var sym *ir.Symbol
		declarations := p.declarations(name)
		if i := slices.IndexFunc(declarations, isVar); i >= 0 {
			v := declarations[i].(*types.Var)
			givesValue := p.hasInitialiser(v) || p.packages[v.Pkg()].Embeds[v] != nil
			if len(declarations) > 1 || p.assembly.set.Mentions(name) || givesValue && !isDeclaredUnder(v, name) {
				return nil, false
			}
			sym = p.global(v).offered
			name = p.pulledName(v)
		} else {
			sym = p.offeredFunc(name, declarations)
		}
		if sym != nil {
			offered = append(offered, summary.Public{Key: object.LinkerKey(name), Symbol: sym})
		}
	}
	return offered, true
}

func isVar(obj types.Object) bool {
	_, ok := obj.(*types.Var)
	return ok
}

// offeredFunc returns the function that the package defines under a name, in Go or in assembly, or nil.
func (p *Program) offeredFunc(name string, declarations []types.Object) *ir.Symbol {
	fn, _ := p.loadedFunc(name)
	if len(declarations) > 0 && p.assembly.set.DefinesFunc(name) {
		fn = p.function(declarations[0].(*types.Func), nil)
	}
	if fn != nil {
		p.want(fn)
	}
	return fn
}
