package lower

import (
	"go/ast"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/process/goabi"
)

func (f *function) goStmt(s *ast.GoStmt) {
	// A traceback says "created by" the function whose frame called newproc, and
	// does not look for inlined ones. So gc never inlines a go statement either.
	f.F.NoInline = true

	fn := f.of(f.p.Types.Func(nil, nil, false), f.postponed(s.Call, goWrapper))
	f.escape(fn)
	f.at(s.Go)
	if f.p.guards != nil {
		fn = f.guardedGoroutine(fn)
	}
	f.callHelper(goabi.NewProc, none, fn.ptr())
}

// guardedGoroutine returns a function that calls fn as a goroutine of the instance.
func (f *function) guardedGoroutine(fn value) value {
	const name = "rt.Goroutine"
	if f.p.hooks[name] == nil {
		f.p.hooks[name] = f.p.hostValue(name, reflect.ValueOf(f.p.guards.Goroutine))
	}
	one := []*concrete.Type{fn.t}
	return f.invoke(f.hostCallee(f.p.hooks[name], f.p.Types.Func(one, one, false)), []value{fn})[0]
}
