package lower

import (
	"github.com/graftgo/graft/internal/ir"
)

// intrinsic does in line what c would, if c is a function of the standard library
// that the compiler knows.
func (f *function) intrinsic(c callee, args []value) (results []value, ok bool) {
	if c.obj == nil || c.obj.FullName() != "runtime.KeepAlive" {
		return nil, false
	}
	f.Emit(ir.OpKeepAlive, ir.Void, args[0].data())
	return nil, true
}
