package lower

import (
	"go/token"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object"
)

// defineHelper returns the symbol of a function that stands for one of the runtime's, or nil.
func (p *Program) defineHelper(r irgen.Routine) *ir.Symbol {
	if !p.Intrinsics || !p.process.HasUsualMapGroups() {
		return nil
	}
	sym := p.define(r.Name, func(sym *ir.Symbol) *ir.Func {
		f, params := p.newScope(nil, nil).newFunction(sym, r.Type, token.NoPos)
		f.F.Wrapper = true // so no traceback has it
		f.F.NoInline = true
		r.Body(&f.Builder, params)
		return f.finish()
	})
	sym.Flags |= ir.Runtime | ir.Leaf | r.Flags
	if p.imports != nil {
		sym.SetDuplicable(describeTypes(object.Describe("routine").Text(r.Name), r.Types))
	}
	return sym
}
