package lower

import (
	"go/ast"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

func (f *function) goStmt(s *ast.GoStmt) {
	// A traceback says "created by" the function whose frame called newproc, and
	// does not look for inlined ones. So gc never inlines a go statement either.
	f.F.NoInline = true

	fn := f.of(f.p.Types.Func(nil, nil, false), f.postponed(s.Call, goWrapper))
	f.escape(fn)
	f.at(s.Go)
	if f.p.guards != nil {
		// The instance wraps fn, so that the goroutine can be stopped and its panic caught.
		fn = f.callInstance(object.GoStatement, []*concrete.Type{fn.t}, fn)[0]
	}
	f.callHelper(abi.NewProc, none, fn.ptr())
}
