package lower

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
)

// maxUnrolledEntries is the most static entries of a map literal that each get code of their own.
const maxUnrolledEntries = 8

// mapLiteral makes both passes over a map literal. It adds the static entries first, as
// gc does. That shows if a computed key repeats a constant one.
//
//	m = make(T, number of entries)
//	for i := range keys { m[keys[i]] = elems[i] }    // from two tables, if there are many
//	m[k1] = v1                                       // for each of the others
func (f *function) mapLiteral(e *ast.CompositeLit, t *concrete.Type) value {
	f.at(e.Lbrace)
	m := f.MakeMap(t, f.Int(int64(len(e.Elts))), f.p.process.HasUsualMapGroups())
	static, computed := f.splitEntries(e, t, f.runsOnce)
	if len(computed) > 0 && f.runsOnce {
		// The order may show after all, so only what gc takes for static may go first.
		static, computed = f.splitEntries(e, t, false)
	}
	if len(static) > maxUnrolledEntries {
		f.addFromTables(m, static)
		static = nil
	}
	for _, entry := range append(static, computed...) {
		f.hoistKey(entry.Key, t)
		f.hoist(entry.Value)
		key := f.exprAs(entry.Key, t.Key())
		elem := f.exprAs(entry.Value, t.Elem())
		f.at(entry.Pos())
		f.MapStore(m, key, elem)
	}
	return m
}

// splitEntries sets apart the entries that can be added before the others, from a table.
// See isStatic for once.
func (s *scope) splitEntries(e *ast.CompositeLit, t *concrete.Type, once bool) (static, computed []*ast.KeyValueExpr) {
	// A function is static here but not to gc, which shows only if a key may repeat another.
	mayRepeat := slices.ContainsFunc(e.Elts, func(entry ast.Expr) bool {
		return !s.isConstant(entry.(*ast.KeyValueExpr).Key)
	})
	isFunc := func(n ast.Node) bool {
		id, _ := n.(*ast.Ident)
		_, ok := s.info.Uses[id].(*types.Func)
		return ok
	}
	for _, entry := range e.Elts {
		entry := entry.(*ast.KeyValueExpr)
		isStatic := s.isStatic(entry.Key, t.Key(), once) && s.isStatic(entry.Value, t.Elem(), once)
		if isStatic && (once || !mayRepeat || !contains(entry.Value, isFunc)) {
			static = append(static, entry)
		} else {
			computed = append(computed, entry)
		}
	}
	return static, computed
}

// addFromTables adds static entries to m in a loop.
func (f *function) addFromTables(m value, entries []*ast.KeyValueExpr) {
	keys := make([]ast.Expr, len(entries))
	elems := make([]ast.Expr, len(entries))
	for i, entry := range entries {
		keys[i] = entry.Key
		elems[i] = entry.Value
	}
	keyType, elemType := m.Type.Key(), m.Type.Elem()
	keyTable := staticWriter{f: f}.table(keys, keyType)
	elemTable := staticWriter{f: f}.table(elems, elemType)

	count := f.IntValue(f.Int(int64(len(entries))))
	f.CountTo(count, func(i value, _, _ *ir.Block) {
		key := f.LoadValue(f.ElementAt(keyType, keyTable, i.Scalar()))
		slot := f.MapAssign(m, key)
		elem := f.LoadValue(f.ElementAt(elemType, elemTable, i.Scalar()))
		f.StoreValue(slot, elem)
	})
}
