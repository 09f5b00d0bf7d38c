package compile

import (
	"maps"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/process/link"
	"github.com/graftgo/graft/internal/source/load"
)

// checkDefined reports the functions that nothing defines, among those that the
// initialisers and the exports refer to, directly or through funcs and data.
//
// Like gc's linker, it looks only at what is left after optimising, and does not
// count a method as reached just because a method table has it. Unlike the linker
// it never does: a method that is called only through an interface, and needs
// such a function, panics with the same message.
func (c *compiler) checkDefined(funcs []*link.Func, inits []*ir.Symbol, exports map[string]export) error {
	if len(c.lowered.Undefined) == 0 {
		return nil
	}
	// Nothing looks up the exports of a command that has the process to itself.
	isCommand := c.Instance == nil && exports["main"].sym != nil
	roots := slices.Clone(inits)
	for _, name := range slices.Sorted(maps.Keys(exports)) {
		if name == "main" || !isCommand {
			roots = append(roots, exports[name].sym)
		}
	}
	code := make(map[*ir.Symbol]*link.Func, len(funcs))
	for _, f := range funcs {
		code[f.Sym] = f
	}
	var errs load.ErrorList
	reached := make(map[*ir.Symbol]bool)
	for work := roots; len(work) > 0; work = work[1:] {
		sym := work[0]
		if reached[sym] {
			continue
		}
		reached[sym] = true
		if err := c.lowered.Undefined[sym]; err != nil {
			errs = append(errs, err)
		}
		if f := code[sym]; f != nil {
			for _, r := range f.Relocs {
				work = append(work, r.Sym)
			}
		}
		if sym.Data != nil {
			for _, ref := range sym.Data.Refs {
				work = append(work, ref.Sym)
			}
		}
	}
	if errs == nil {
		return nil
	}
	c.unlinked = funcs // a session links them with its next program
	return errs
}
