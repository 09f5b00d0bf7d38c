package lower

import (
	"go/ast"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// Most built-in functions are lowered in two steps, builtinOperands and applyBuiltin,
// because a go or defer statement takes the first at once and the second later.

// builtinCall makes both passes over a call of a built-in function.
// The cases here do more than take the values of their operands.
func (f *function) builtinCall(e *ast.CallExpr) []value {
	size := func(n int64) []value { return []value{f.ValueOf(f.typeOf(e), f.Int(n))} }
	switch f.builtinName(e) {
	case "append":
		return []value{f.appendCall(e)}
	case "make":
		return []value{f.makeCall(e)}
	case "new":
		return []value{f.newCall(e)}

	// These three are constants except in generic code.
	case "Sizeof":
		return size(f.typeOf(e.Args[0]).Size())
	case "Alignof":
		return size(f.typeOf(e.Args[0]).Align())
	case "Offsetof":
		return size(f.offsetOf(ast.Unparen(e.Args[0]).(*ast.SelectorExpr)))

	case "len":
		// len([]rune(s)) need not make the slice.
		text := f.convertedFrom(e.Args[0], reflect.String)
		if text != nil && f.typeOf(e.Args[0]).Elem().Kind == reflect.Int32 {
			count := f.CallSupport(object.CountRunes, irgen.ReturnsInt, f.evaluate(text).Parts...)[0]
			return []value{f.IntValue(count)}
		}
	case "delete":
		// delete(m, string(bytes)) need not make the string.
		if len(e.Args) == 2 && f.borrowable(e.Args[1]) != nil && f.typeOf(e.Args[0]).Key().Kind == reflect.String {
			f.hoist(e.Args...)
			m := f.expr(e.Args[0])
			key := f.borrow(e.Args[1])
			f.at(e.Lparen)
			f.p.policy.maps(f).Delete(m, key)
			return nil
		}
	}
	return f.applyBuiltin(e, f.builtinOperands(e))
}

// offsetOf returns unsafe.Offsetof(e).
func (s *scope) offsetOf(e *ast.SelectorExpr) (offset int64) {
	t := s.typeOf(e.X)
	for _, i := range s.info.Selections[e].Index() {
		if t.Kind == reflect.Pointer {
			t = t.Elem()
		}
		offset += t.Offset(i)
		t = t.Fields()[i].Type
	}
	return offset
}

// builtinOperands makes both passes over the arguments of a built-in function.
func (f *function) builtinOperands(e *ast.CallExpr) (args []value) {
	if f.isTuple(e.Args) {
		args = f.tuple(e.Args[0])
	} else {
		f.hoist(e.Args...)
		for _, arg := range e.Args {
			args = append(args, f.expr(arg))
		}
	}
	f.at(e.Lparen)

	// Two of the functions convert their last argument.
	var t *concrete.Type
	switch f.builtinName(e) {
	case "panic":
		t = f.p.Types.Any()
	case "delete":
		t = args[0].Type.Key()
	default:
		return args
	}
	last := len(args) - 1
	if f.isNil(e.Args[len(e.Args)-1]) {
		args[last] = f.ZeroValue(t)
	} else {
		args[last] = f.Convert(args[last], t)
	}
	return args
}

// applyBuiltin does what the built-in function of e does with the given arguments.
func (f *function) applyBuiltin(e *ast.CallExpr, args []value) []value {
	result := func(parts ...*ir.Value) []value { return []value{f.ValueOf(f.typeOf(e), parts...)} }
	switch name := f.builtinName(e); name {
	case "len":
		return result(f.Length(args[0]))
	case "cap":
		return result(f.Capacity(args[0]))
	case "min":
		least := args[0]
		for _, x := range args[1:] {
			least = f.Min(least, x)
		}
		return []value{least}
	case "max":
		greatest := args[0]
		for _, x := range args[1:] {
			greatest = f.Max(greatest, x)
		}
		return []value{greatest}
	case "complex":
		return result(args[0].Scalar(), args[1].Scalar())
	case "real":
		return result(args[0].Parts[0])
	case "imag":
		return result(args[0].Parts[1])
	case "copy":
		dst, src := args[0], args[1]
		n := f.Min(f.IntValue(dst.Len()), f.IntValue(src.Len()))
		f.CopyElements(dst.Type.Elem(), dst.Ptr(), src.Ptr(), n.Scalar())
		return []value{n}
	case "clear":
		x := args[0]
		if x.Type.Kind == reflect.Map {
			f.p.policy.maps(f).Clear(x)
		} else {
			f.ClearElements(x.Type.Elem(), x.Ptr(), x.Len())
		}
	case "delete":
		f.p.policy.maps(f).Delete(args[0], args[1])
	case "close":
		f.CallHelper(abi.ChanClose, nil, args[0].Ptr())
	case "panic":
		f.Escape(args[0])
		f.CallNoReturn(abi.Panic, args[0].Parts...)
	case "recover":
		return []value{f.recover()}
	case "print", "println":
		operands := make([]printOperand, len(args))
		for i, x := range args {
			operands[i] = f.printOperand(x)
		}
		f.p.policy.print(f, operands, name == "println")

	// The rest are of package unsafe.
	case "Add":
		return result(f.Op(ir.OpAdd, args[0].Ptr(), f.Widen(args[1])))
	case "SliceData", "StringData":
		return result(args[0].Ptr())
	case "Slice":
		n := f.CheckUnsafeLength(args[0], args[1], abi.PanicUnsafeSliceLen, abi.PanicUnsafeSliceNil)
		return result(args[0].Ptr(), n, n)
	case "String":
		bytes := args[0].As(f.Basic(reflect.Uint8).Pointer()) // it may be an untyped nil
		n := f.CheckUnsafeLength(bytes, args[1], abi.PanicUnsafeStringLen, abi.PanicUnsafeStringNil)
		return result(bytes.Ptr(), n)
	default:
		panic("unexpected built-in function " + name)
	}
	return nil
}

// newCall lowers new(T) and new(x).
func (f *function) newCall(e *ast.CallExpr) value {
	t := f.typeOf(e)
	hasValue := !f.info.Types[e.Args[0]].IsType()
	var x value
	if hasValue {
		x = f.evaluate(e.Args[0])
	}
	f.at(e.Lparen)
	addr := f.NewObject(t.Elem(), "new("+t.Elem().String()+")", ir.Implicit)
	if hasValue {
		f.StoreValue(irgen.Memory(t.Elem(), addr), x)
	}
	return f.ValueOf(t, addr)
}

func (f *function) makeCall(e *ast.CallExpr) value {
	t := f.typeOf(e.Args[0])
	f.hoist(e.Args[1:]...)
	size := f.Int(0)
	if len(e.Args) > 1 {
		size = f.Widen(f.expr(e.Args[1]))
	}
	capacity := size
	if len(e.Args) > 2 {
		capacity = f.Widen(f.expr(e.Args[2]))
	}
	f.at(e.Lparen)
	switch t.Kind {
	case reflect.Map:
		return f.MakeMap(t, size, f.p.process.HasUsualMapGroups())
	case reflect.Chan:
		ch := f.CallHelper(abi.MakeChan, irgen.ReturnsPointer, f.Descriptor(t.Under()), size)[0]
		return f.ValueOf(t, ch)
	}
	return f.MakeSlice(t, size, capacity)
}

// A printOperand is a value of one of the few types that print tells apart, and the runtime's function for it.
type printOperand struct {
	value  value
	helper abi.Helper
}

func (f *function) printOperand(x value) printOperand {
	switch kind := x.Type.Kind; {
	case x.Type.IsSigned():
		return printOperand{f.ConvertNumber(x, f.Basic(reflect.Int64)), abi.PrintInt}
	case x.Type.IsInteger():
		return printOperand{f.ConvertNumber(x, f.Basic(reflect.Uint64)), abi.PrintUint}
	case x.Type.IsFloat() || x.Type.IsComplex():
		helper := abi.PrintFloat32 + abi.Helper(kind-reflect.Float32) // the four are in the order of the kinds
		return printOperand{x.As(f.Basic(kind)), helper}
	case kind == reflect.Bool:
		return printOperand{x.As(f.Basic(kind)), abi.PrintBool}
	case kind == reflect.String:
		return printOperand{x.As(f.Basic(kind)), abi.PrintString}
	case kind == reflect.Slice:
		return printOperand{x, abi.PrintSlice}
	case kind == reflect.Interface:
		return printOperand{x, abi.PrintEface}
	case kind == reflect.Struct || kind == reflect.Array:
		f.p.errorf(f.p.At, "illegal types for operand: print\n\t%v", x.Type)
	}
	return printOperand{x, abi.PrintPointer}
}
