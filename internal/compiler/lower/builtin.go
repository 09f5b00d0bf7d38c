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

// builtinName returns the name of the built-in function that e calls, or "".
func (f *function) builtinName(e ast.Expr) string {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok {
		return ""
	}
	fun := ast.Unparen(call.Fun)
	if sel, ok := fun.(*ast.SelectorExpr); ok {
		fun = sel.Sel
	}
	if id, ok := fun.(*ast.Ident); ok {
		if b, ok := f.info.Uses[id].(*types.Builtin); ok {
			return b.Name()
		}
	}
	return ""
}

// builtin lowers the built-in functions that do more than take their operands' values.
func (f *function) builtin(e *ast.CallExpr) []value {
	size := func(n int64) []value { return []value{f.of(f.typeOf(e), f.Int(n))} }
	switch name := f.builtinName(e); name {
	case "append":
		return []value{f.appendCall(e, nil)}
	case "make":
		return []value{f.makeCall(e)}
	case "new":
		return []value{f.newCall(e)}
	case "Sizeof": // these three are constants except in generic code
		return size(f.typeOf(e.Args[0]).Size())
	case "Alignof":
		return size(f.typeOf(e.Args[0]).Align())
	case "Offsetof":
		sel := ast.Unparen(e.Args[0]).(*ast.SelectorExpr)
		t, off := f.typeOf(sel.X), int64(0)
		for _, i := range f.info.Selections[sel].Index() {
			if t.Kind == reflect.Pointer {
				t = t.Elem()
			}
			t, off = t.Fields()[i].Type, off+t.Offset(i)
		}
		return size(off)
	case "len":
		if s := f.convertedFrom(e.Args[0], reflect.String); s != nil && f.typeOf(e.Args[0]).Elem().Kind == reflect.Int32 {
			return []value{f.countRunes(f.evaluate(s))}
		}
	case "delete":
		if len(e.Args) == 2 && f.borrowed(e.Args[1]) != nil && f.typeOf(e.Args[0]).Key().Kind == reflect.String {
			f.hoist(e.Args...)
			m, key := f.expr(e.Args[0]), f.borrow(e.Args[1])
			f.at(e.Lparen)
			f.mapDelete(m, key)
			return nil
		}
	}
	return f.applyBuiltin(e, f.builtinOperands(e))
}

// builtinOperands evaluates the arguments of any other built-in function.
func (f *function) builtinOperands(e *ast.CallExpr) (args []value) {
	if f.isTuple(e.Args) {
		args = f.tuple(e.Args[0])
	} else {
		f.hoist(e.Args...)
		for _, arg := range e.Args {
			args = append(args, f.expr(arg))
		}
	}
	convertLast := func(t *concrete.Type) {
		if last := len(args) - 1; f.isNil(e.Args[len(e.Args)-1]) {
			args[last] = f.zero(t)
		} else {
			args[last] = f.convert(args[last], t)
		}
	}
	switch f.at(e.Lparen); f.builtinName(e) {
	case "panic":
		convertLast(f.p.Types.Any())
	case "delete":
		convertLast(args[0].t.Key())
	}
	return args
}

func (f *function) applyBuiltin(e *ast.CallExpr, args []value) []value {
	result := func(parts ...*ir.Value) []value { return []value{f.of(f.typeOf(e), parts...)} }
	switch name := f.builtinName(e); name {
	case "len", "cap":
		return result(f.length(args[0], name == "cap"))
	case "min", "max":
		best := args[0]
		for _, x := range args[1:] {
			best = f.extreme(name == "min", best, x)
		}
		return []value{best}
	case "complex":
		return result(args[0].scalar(), args[1].scalar())
	case "real":
		return result(args[0].parts[0])
	case "imag":
		return result(args[0].parts[1])
	case "copy":
		n := f.extreme(true, f.integer(args[0].len()), f.integer(args[1].len()))
		f.copyElements(args[0].t.Elem(), args[0].ptr(), args[1].ptr(), n.scalar())
		return []value{n}
	case "clear":
		if x := args[0]; x.t.Kind == reflect.Map {
			f.callHelper(abi.MapClear, none, f.descriptor(x.t.Under()), x.ptr())
		} else {
			f.clearElements(x.t.Elem(), x.ptr(), x.len())
		}
	case "delete":
		f.mapDelete(args[0], args[1])
	case "close":
		f.callHelper(abi.ChanClose, none, args[0].ptr())
	case "panic":
		f.escape(args[0])
		f.fail(abi.Panic, args[0].parts...)
	case "recover":
		return []value{f.recover()}
	case "print", "println":
		f.print(args, name == "println")
	case "Add":
		return result(f.Op(ir.OpAdd, args[0].ptr(), f.widen(args[1])))
	case "SliceData", "StringData":
		return result(args[0].ptr())
	case "Slice":
		n := f.checkUnsafeLength(args[0], args[1], abi.PanicUnsafeSliceLen, abi.PanicUnsafeSliceNil)
		return result(args[0].ptr(), n, n)
	case "String":
		p := args[0].as(f.basic(reflect.Uint8).Pointer()) // it may be nil
		return result(p.ptr(), f.checkUnsafeLength(p, args[1], abi.PanicUnsafeStringLen, abi.PanicUnsafeStringNil))
	default:
		panic("unexpected built-in function " + name)
	}
	return nil
}

// length returns len(x) or cap(x).
func (f *function) length(x value, capacity bool) *ir.Value {
	switch x.t.Kind {
	case reflect.Array:
		return f.Int(x.t.Len())
	case reflect.Pointer:
		return f.Int(x.t.Elem().Len())
	case reflect.Map:
		n := f.F.NewVar(ir.I64)
		f.Set(n, f.Int(0))
		f.when(ir.Ne, x.ptr(), f.Nil(), f.newBlock(), func() { f.Set(n, f.Load(ir.I64, ir.Full, x.ptr(), abi.MapLen)) })
		return f.Get(n)
	case reflect.Chan:
		if capacity {
			return f.callHelper(abi.ChanCap, oneInt, x.ptr())[0]
		}
		return f.callHelper(abi.ChanLen, oneInt, x.ptr())[0]
	}
	if capacity {
		return x.cap()
	}
	return x.len()
}

func (f *function) newCall(e *ast.CallExpr) value {
	t, arg := f.typeOf(e), e.Args[0]
	var x value
	if !f.info.Types[arg].IsType() {
		x = f.evaluate(arg)
	}
	f.at(e.Lparen)
	addr := f.object(t.Elem(), "new("+t.Elem().String()+")", ir.Implicit)
	if x.t != nil {
		f.store(memory(t.Elem(), addr), x)
	}
	return f.of(t, addr)
}

func (f *function) makeCall(e *ast.CallExpr) value {
	t := f.typeOf(e.Args[0])
	f.hoist(e.Args[1:]...)
	sizes := []*ir.Value{f.Int(0)}
	for i, arg := range e.Args[1:] {
		sizes = append(sizes[:i], f.widen(f.expr(arg)))
	}
	switch f.at(e.Lparen); t.Kind {
	case reflect.Map:
		return f.makeMap(t, sizes[0])
	case reflect.Chan:
		return f.of(t, f.callHelper(abi.MakeChan, onePointer, f.descriptor(t.Under()), sizes[0])[0])
	}
	return f.makeSlice(t, sizes[0], sizes[len(sizes)-1])
}

// checkUnsafeLength checks that n elements at p lie within the address space.
func (f *function) checkUnsafeLength(p, length value, tooLong, isNil abi.Helper) *ir.Value {
	n, size := f.widen(length), f.Int(p.t.Elem().Size())
	f.PanicIf(ir.Lt, n, f.Int(0), f.helper(tooLong))
	f.PanicIf(ir.Ne, f.Select(ir.Eq, p.ptr(), f.Nil(), n, f.Int(0)), f.Int(0), f.helper(isNil))
	if size.Aux > 1 {
		f.PanicIf(ir.Ne, f.Op(ir.OpMulHiU, n, size), f.Int(0), f.helper(tooLong))
	}
	room := f.Op(ir.OpNeg, f.Emit(ir.OpCast, ir.I64, p.ptr()))
	f.PanicIf(ir.GtU, f.Op(ir.OpMul, n, size), room, f.helper(tooLong))
	return n
}

// printable returns x as one of the few types that print tells apart, and the runtime's function for it.
func (f *function) printable(x value) (value, abi.Helper) {
	switch kind := x.t.Kind; {
	case x.t.IsSigned():
		return f.convertNumber(x, f.basic(reflect.Int64)), abi.PrintInt
	case x.t.IsInteger():
		return f.convertNumber(x, f.basic(reflect.Uint64)), abi.PrintUint
	case x.t.IsFloat() || x.t.IsComplex():
		return x.as(f.basic(kind)), abi.PrintFloat32 + abi.Helper(kind-reflect.Float32)
	case kind == reflect.Bool:
		return x.as(f.basic(kind)), abi.PrintBool
	case kind == reflect.String:
		return x.as(f.basic(kind)), abi.PrintString
	case kind == reflect.Slice:
		return x, abi.PrintSlice
	case kind == reflect.Interface:
		return x, abi.PrintEface
	case kind == reflect.Struct || kind == reflect.Array:
		f.p.errorf(f.p.At, "illegal types for operand: print\n\t%v", x.t)
	}
	return x, abi.PrintPointer
}

func (f *function) print(args []value, newline bool) {
	args = slices.Clone(args)
	helpers := make([]abi.Helper, len(args))
	for i := range args {
		args[i], helpers[i] = f.printable(args[i])
	}
	if f.p.guards != nil {
		f.printToInstance(args, helpers, newline)
		return
	}
	text := func(s string) {
		f.callHelper(abi.PrintString, none, f.stringConstant(f.basic(reflect.String), s).parts...)
	}
	f.callHelper(abi.PrintLock, none)
	for i, x := range args {
		if newline && i > 0 {
			text(" ")
		}
		f.callHelper(helpers[i], none, x.parts...)
	}
	if newline {
		text("\n")
	}
	f.callHelper(abi.PrintUnlock, none)
}
