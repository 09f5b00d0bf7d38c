package lower

import (
	"go/ast"
	"go/types"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// mapHelpers are the runtime's functions for one class of key.
type mapHelpers struct{ access, assign, delete abi.Helper }

var (
	anyKeys     = mapHelpers{abi.MapAccess, abi.MapAssign, abi.MapDelete}
	keys32      = mapHelpers{abi.MapAccess32, abi.MapAssign32, abi.MapDelete32}
	keys64      = mapHelpers{abi.MapAccess64, abi.MapAssign64, abi.MapDelete64}
	pointerKeys = mapHelpers{abi.MapAccess64, abi.MapAssignPtr, abi.MapDelete64}
	stringKeys  = mapHelpers{abi.MapAccessStr, abi.MapAssignStr, abi.MapDeleteStr}
)

// mapOperands returns the functions for m, and the arguments that they take for key.
func (f *function) mapOperands(m, key value) (mapHelpers, []*ir.Value) {
	args := []*ir.Value{f.descriptor(m.t.Under()), m.ptr()}
	word := func(t ir.Type) []*ir.Value {
		if len(key.parts) == 1 {
			return append(args, key.scalar())
		}
		return append(args, f.Load(t, ir.Full, f.inMemory(key), 0))
	}
	switch t := key.t; {
	case m.t.Elem().Size() > abi.MapMaxInline:
	case hasStructLiteral(t): // reflect.StructOf does not see that one is plain bytes, and may have made the map
	case t.Kind == reflect.String:
		return stringKeys, append(args, key.parts...)
	case t.IsRegular() && t.Size() == 4:
		return keys32, word(ir.I32)
	case t.IsRegular() && t.IsDirect():
		return pointerKeys, word(ir.Ptr)
	case t.IsRegular() && t.Size() == 8:
		return keys64, word(ir.I64)
	}
	return anyKeys, append(args, f.inMemory(key))
}

func hasStructLiteral(t *concrete.Type) bool {
	return t.Object() == nil && (t.Kind == reflect.Struct || t.Kind == reflect.Array && hasStructLiteral(t.Elem()))
}

func (f *function) makeMap(t *concrete.Type, hint *ir.Value) value {
	isSmall := hint.Op == ir.OpConst && uint64(hint.Aux) <= abi.MapGroupSlots
	onHeap := func() *ir.Value {
		if isSmall {
			return f.callHelper(abi.MakeMapSmall, onePointer)[0]
		}
		return f.callHelper(abi.MakeMap, onePointer, f.descriptor(t.Under()), hint, f.Nil())[0]
	}
	if hint.Op == ir.OpConst && !isSmall || max(t.Key().Size(), t.Elem().Size()) > abi.MapMaxInline || !f.p.process.HasUsualMapGroups() {
		return f.of(t, onHeap())
	}
	// A small map that does not escape starts out in the frame, with its one group.
	slots := f.p.Types.Tuple(t.Key(), t.Elem()).Array(abi.MapGroupSlots)
	small := f.p.Types.Tuple(f.words(abi.MapWords), f.basic(reflect.Uint64), slots)
	m, group := f.object(small, "make("+t.String()+")", ir.Optional), small.Offset(1)
	return f.of(t, f.orElse(m, func(giveUp *ir.Block) {
		f.unless(ir.GtU, hint, f.Int(abi.MapGroupSlots), giveUp)
		f.Store(ir.Full, m, abi.MapSeed, f.callHelper(abi.Rand, oneInt)[0])
		f.Store(ir.Full, m, abi.MapDirPtr, f.Offset(m, group))
		f.Store(ir.Full, m, group, f.Int(abi.MapCtrlEmpty))
	}, onHeap))
}

// mapIndex evaluates the key of e and looks it up in m.
func (f *function) mapIndex(m value, e *ast.IndexExpr) (elem place, ok *ir.Value) {
	var key value
	if t := m.t.Key(); t.Kind == reflect.String {
		key = f.borrow(e.Index).as(t)
	} else {
		key = f.exprAs(e.Index, t)
	}
	f.at(e.Lbrack)
	return f.mapAccess(m, key)
}

// mapAccess returns a place from which m[key] can be read until m changes.
func (f *function) mapAccess(m, key value) (elem place, ok *ir.Value) {
	helpers, args := f.mapOperands(m, key)
	results := f.callHelper(helpers.access, []ir.Type{ir.Ptr, ir.I32}, args...)
	addr, ok := results[0], f.flag(results[1])
	if t := m.t.Elem(); t.Size() > abi.MapZeroSize {
		addr = f.Select(ir.Ne, ok, f.Bool(false), addr, f.temp(t))
	}
	return memory(m.t.Elem(), addr), ok
}

// mapAssign returns the place of m[key], which it adds if need be.
func (f *function) mapAssign(m, key value) place {
	f.escape(key)
	helpers, args := f.mapOperands(m, key)
	return memory(m.t.Elem(), f.callHelper(helpers.assign, onePointer, args...)[0])
}

// mapStore does m[key] = x.
func (f *function) mapStore(m, key, x value) {
	x = f.snapshot(x) // it may be an element that the assignment moves
	f.store(f.mapAssign(m, key), x)
}

func (f *function) mapDelete(m, key value) {
	helpers, args := f.mapOperands(m, key)
	f.callHelper(helpers.delete, none, args...)
}

// words returns a type whose words are pointers where the list says.
func (f *function) words(pointers []bool) *concrete.Type {
	words := make([]*concrete.Type, len(pointers))
	for i, isPointer := range pointers {
		if words[i] = f.basic(reflect.Uintptr); isPointer {
			words[i] = f.basic(reflect.UnsafePointer)
		}
	}
	return f.p.Types.Tuple(words...)
}

// mapLiteral adds the static entries first, as gc does. That shows if a computed key repeats a constant one.
func (f *function) mapLiteral(e *ast.CompositeLit, t *concrete.Type) value {
	f.at(e.Lbrace)
	m := f.makeMap(t, f.Int(int64(len(e.Elts))))
	static, computed := f.splitEntries(e, t, f.runsOnce)
	if len(computed) > 0 && f.runsOnce {
		static, computed = f.splitEntries(e, t, false)
	}
	const unrolled = 8
	if len(static) > unrolled {
		f.addFromTables(m, static)
		static = nil
	}
	for _, entry := range append(static, computed...) {
		f.hoistKey(entry.Key, t)
		f.hoist(entry.Value)
		key := f.exprAs(entry.Key, t.Key())
		elem := f.exprAs(entry.Value, t.Elem())
		f.at(entry.Pos())
		f.mapStore(m, key, elem)
	}
	return m
}

// splitEntries sets apart the entries that can be added before the others, from a table.
func (f *function) splitEntries(e *ast.CompositeLit, t *concrete.Type, once bool) (static, computed []*ast.KeyValueExpr) {
	// A function is static here but not to gc, which shows only if a key may repeat another.
	mayRepeat := slices.ContainsFunc(e.Elts, func(entry ast.Expr) bool {
		return f.info.Types[entry.(*ast.KeyValueExpr).Key].Value == nil
	})
	for _, entry := range e.Elts {
		entry := entry.(*ast.KeyValueExpr)
		isStatic := f.isStatic(entry.Key, t.Key(), once) && f.isStatic(entry.Value, t.Elem(), once)
		if isStatic && (once || !mayRepeat || !f.mentionsFunc(entry.Value)) {
			static = append(static, entry)
		} else {
			computed = append(computed, entry)
		}
	}
	return static, computed
}

func (f *function) mentionsFunc(e ast.Expr) bool {
	for n := range ast.Preorder(e) {
		id, _ := n.(*ast.Ident)
		if _, ok := f.info.Uses[id].(*types.Func); ok {
			return true
		}
	}
	return false
}

// addFromTables adds static entries to m in a loop.
func (f *function) addFromTables(m value, entries []*ast.KeyValueExpr) {
	keys, elems := make([]ast.Expr, len(entries)), make([]ast.Expr, len(entries))
	for i, entry := range entries {
		keys[i], elems[i] = entry.Key, entry.Value
	}
	keyTable, elemTable := f.staticTable(keys, m.t.Key()), f.staticTable(elems, m.t.Elem())
	f.count(f.integer(f.Int(int64(len(keys)))), func(i value, _, _ *ir.Block) {
		key := f.load(f.elementAt(m.t.Key(), keyTable, i.scalar()))
		f.store(f.mapAssign(m, key), f.load(f.elementAt(m.t.Elem(), elemTable, i.scalar())))
	})
}
