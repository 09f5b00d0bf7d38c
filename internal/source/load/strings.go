package load

import (
	"go/types"
	"slices"
	"strings"
)

// setStrings does for the unit what the linker's -X flag does: it gives a string
// variable its first value. An initialiser that is not constant still runs and
// overwrites that, and a name that the package lacks is no error.
func (c checker) setStrings() {
	for symbol, value := range c.cfg.Linker.Strings {
		name, ok := strings.CutPrefix(symbol, c.Path+".")
		if !ok {
			continue
		}
		v, ok := c.Types.Scope().Lookup(name).(*types.Var)
		if !ok {
			continue
		}
		if !types.Identical(v.Type(), types.Typ[types.String]) {
			c.errorAt(v.Pos(), "%s: cannot set with -X: not a var of type string", symbol)
			continue
		}
		// A constant initialiser must not run, or it would overwrite the value.
		c.Info.InitOrder = slices.DeleteFunc(c.Info.InitOrder, func(init *types.Initializer) bool {
			return init.Lhs[0] == v && c.Info.Types[init.Rhs].Value != nil
		})
		c.setEmbed(v, []EmbedFile{{Data: value}})
	}
}
