package compile

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/objwriter"
	"github.com/graftgo/graft/internal/source/load"
)

// checkDefined reports the functions that nothing defines, among those that the
// initialisers and the exports refer to, directly or through code and data.
//
// Like gc's linker, it looks only at what is left after optimising, and does not
// count a method as reached just because a method table has it. Unlike the linker
// it never does: a method that is called only through an interface, and needs
// such a function, panics with the same message.
func (c *compiler) checkDefined(r roots) error {
	// What a package reaches, the program may not. Package join finds out.
	if len(c.lowered.Undefined) == 0 || c.prog.Prefixes != nil {
		return nil
	}
	work := slices.Clone(r.Inits)
	// Nothing looks up the exports of a command that has the process to itself.
	isMain := func(e objwriter.Export) bool { return e.Name.Name == "main" }
	isCommand := c.Guards == nil && slices.ContainsFunc(r.Exports, isMain)
	for _, e := range r.Exports {
		if isMain(e) || !isCommand {
			work = append(work, e.Value)
		}
	}

	var errs load.ErrorList
	reached := make(map[*ir.Symbol]bool)
	for ; len(work) > 0; work = work[1:] {
		sym := c.lowered.Definition(work[0])
		if reached[sym] {
			continue
		}
		reached[sym] = true
		if err := c.lowered.Undefined[sym]; err != nil {
			errs = append(errs, err)
		}
		code := c.lowered.Assembly(sym)
		if t := c.back.done[sym]; t != nil {
			code = t.code
		}
		if code != nil {
			for _, reloc := range code.Relocs {
				work = append(work, reloc.Sym)
			}
		}
		if sym.Data != nil {
			for _, ref := range sym.Data.Refs {
				work = append(work, ref.Sym)
			}
		}
	}
	if errs != nil {
		return errs
	}
	return nil
}
