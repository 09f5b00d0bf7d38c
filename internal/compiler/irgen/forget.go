package irgen

import "github.com/graftgo/graft/internal/compiler/ir"

// ForgetStrings lets go of the string constants so far. One that is used again gets another datum.
func (u *Unit) ForgetStrings() { u.strings = make(map[string]*ir.Symbol) }
