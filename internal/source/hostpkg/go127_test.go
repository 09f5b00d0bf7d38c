//go:build go1.27 && goexperiment.jsonv2

package hostpkg_test

import (
	"go/types"
	"testing"

	"github.com/graftgo/graft/std/base"
)

func TestGenericMethodOfHostType(t *testing.T) {
	e := newEngine(t, base.Packages()...)
	pkg := e.accepts(`import "math/rand/v2"; var _ int8 = rand.New(nil).N(int8(1))`)
	method, _, _ := types.LookupFieldOrMethod(pkg.Scope().Lookup("Rand").Type(), true, pkg, "N")
	if decl, _, ok := e.Decl(method.(*types.Func)); !ok || decl.Recv == nil {
		t.Errorf("Decl = %v, %t", decl, ok)
	}
}
