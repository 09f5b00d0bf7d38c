package concrete

import (
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/process/goabi"
)

// findInHost looks for t among the host's descriptors. If the linker has pruned
// the methods of one, calling them through it would be fatal, so it will not do.
// The host never puts a value of such a type in an interface.
func findInHost(t *Type) *goabi.Type {
	if t.loaded { // though one of the host's may print the same
		return nil
	}
	for _, c := range goabi.HostTypes(t.String()) {
		rt := c.Reflect()
		pruned := func(m goabi.Method) bool { return m.Pruned && m.PkgPath == "" }
		if matches(t, rt) && (t.IsInterface() || len(t.Pointer().Methods()) == 0 ||
			!slices.ContainsFunc(slices.Concat(goabi.Methods(rt), goabi.Methods(reflect.PointerTo(rt))), pruned)) {
			return c
		}
	}
	return nil
}

// matches reports whether rt, which prints like t, is t.
func matches(t *Type, rt reflect.Type) bool {
	if rt.Kind() != t.Kind || (rt.Name() == "") != (t.named == nil) {
		return false
	}
	if t.named != nil {
		return rt.PkgPath() == t.named.obj.Pkg().Path()
	}
	for i, f := range t.fields {
		if have := rt.Field(i); have.Name != f.Name || have.Type != f.Type.Reflect() || have.PkgPath != pathOf(f.Pkg) {
			return false
		}
	}
	if t.IsInterface() {
		for i, m := range t.methods {
			if have := rt.Method(i); have.Type != m.typ.Reflect() || have.PkgPath != pathOf(m.Pkg) {
				return false
			}
		}
	}
	return t.Kind != reflect.Func || slices.Equal(slices.AppendSeq(slices.Collect(rt.Ins()), rt.Outs()),
		mapSlice(slices.Concat(t.params, t.results), (*Type).Reflect))
}
