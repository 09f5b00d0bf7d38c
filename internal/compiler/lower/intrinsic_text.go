package lower

import (
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// These are the intrinsics for bytes and strings.

// binaryIntrinsic serves the fixed-size accesses of the two byte orders. Every
// target is little-endian and allows any alignment.
func binaryIntrinsic(name string) intrinsic {
	order, method, _ := strings.Cut(name, ".")
	isPut := strings.HasPrefix(method, "PutUint")
	if order != "littleEndian" && order != "bigEndian" || !isPut && !strings.HasPrefix(method, "Uint") {
		return nil
	}
	return func(f *function, c callee, args []value) ([]*ir.Value, bool) {
		bytes, t := args[1], args[len(args)-1].t
		if !isPut {
			t = c.typ.Results()[0]
		}
		inOrder := func(x value) *ir.Value {
			if order == "bigEndian" {
				return f.swapBytes(x.scalar(), t.Size())
			}
			return x.scalar()
		}
		f.checkBounds(abi.BoundsIndex, f.integer(f.Int(t.Size()-1)), bytes.len())
		if isPut {
			f.store(memory(t, bytes.ptr()), f.of(t, inOrder(args[2])))
			return nil, true
		}
		return []*ir.Value{inOrder(f.load(memory(t, bytes.ptr())))}, true
	}
}

// textIntrinsic serves packages strings and bytes.
func textIntrinsic(name string) intrinsic {
	switch name {
	case "Equal":
		return func(f *function, _ callee, args []value) ([]*ir.Value, bool) {
			return []*ir.Value{f.truth(func(yes, no *ir.Block) {
				f.requireEqualStrings(args[0], args[1], no)
				f.Jump(yes)
			})}, true
		}
	case "HasPrefix", "HasSuffix":
		return func(f *function, _ callee, args []value) ([]*ir.Value, bool) {
			s, affix := args[0], args[1]
			return []*ir.Value{f.truth(func(yes, no *ir.Block) {
				f.unless(ir.Lt, s.len(), affix.len(), no)
				start := s.ptr()
				if name == "HasSuffix" {
					start = f.advance(s.t.Elem(), start, f.Op(ir.OpSub, s.len(), affix.len()), affix.len())
				}
				f.requireEqualBytes(start, affix.ptr(), affix.len(), no)
				f.Jump(yes)
			})}, true
		}
	case "(*Builder).WriteByte", "(*Builder).WriteRune":
		return writeByte
	}
	return nil
}

// orCall runs fast, which either leaves for slow or returns the results of c. From slow, c is called.
func (f *function) orCall(c callee, args []value, fast func(slow *ir.Block) []*ir.Value) []*ir.Value {
	slow, done := f.coldBlock(), f.newBlock()
	results := fast(slow)
	f.Jump(done)
	f.Block, c.intrinsic = slow, nil
	called := flatten(nil, f.invoke(c, args))
	f.enter(done)
	for i := range results {
		results[i] = f.Phi(results[i], called[i])
	}
	return results
}

// writeByte appends a byte, or a rune of one byte, to a strings.Builder that is in use and has room.
func writeByte(f *function, c callee, args []value) ([]*ir.Value, bool) {
	b, x := args[0], args[1]
	self, ok1 := fieldOffset(b.t.Elem(), "addr", reflect.Pointer)
	off, ok2 := fieldOffset(b.t.Elem(), "buf", reflect.Slice)
	if !ok1 || !ok2 {
		return nil, false
	}
	return f.orCall(c, args, func(slow *ir.Block) []*ir.Value {
		results := []*ir.Value{f.Int(0), f.Nil()} // no error
		if x.t.IsSigned() {
			f.unless(ir.GeU, x.scalar(), f.F.Const(ir.I32, utf8.RuneSelf), slow)
			results = append([]*ir.Value{f.Int(1)}, results...)
		}
		base, bytes := f.deref(b).addr, f.basic(reflect.Uint8).Slice()
		f.unless(ir.Ne, f.Load(ir.Ptr, ir.Full, base, self), base, slow)
		buf := f.load(memory(bytes, base).plus(off))
		f.unless(ir.GeU, buf.len(), buf.cap(), slow)
		f.store(f.elementAt(bytes.Elem(), buf.ptr(), buf.len()), x)
		f.Store(ir.Full, base, off+bytes.Parts()[1].Offset, f.OpConst(ir.OpAdd, buf.len(), 1))
		return results
	}), true
}

// utf8Intrinsic serves the ASCII case of decoding.
func utf8Intrinsic(name string) intrinsic {
	if name != "DecodeRune" && name != "DecodeRuneInString" {
		return nil
	}
	return func(f *function, c callee, args []value) ([]*ir.Value, bool) {
		return f.orCall(c, args, func(slow *ir.Block) []*ir.Value {
			f.unless(ir.Eq, args[0].len(), f.Int(0), slow)
			first := f.Load(ir.I32, ir.U8, args[0].ptr(), 0)
			f.unless(ir.GeU, first, f.F.Const(ir.I32, utf8.RuneSelf), slow)
			return []*ir.Value{first, f.Int(1)}
		}), true
	}
}

// unicodeIntrinsic serves the ASCII case of some classes of rune.
func unicodeIntrinsic(name string) intrinsic {
	var ranges string // each as its first and last rune
	switch name {
	case "IsDigit":
		ranges = "09"
	case "IsUpper":
		ranges = "AZ"
	case "IsLower":
		ranges = "az"
	case "IsLetter":
		ranges = "AZaz"
	case "IsSpace":
		ranges = "\t\r  "
	default:
		return nil
	}
	return func(f *function, c callee, args []value) ([]*ir.Value, bool) {
		return f.orCall(c, args, func(slow *ir.Block) []*ir.Value {
			r, is := args[0].scalar(), f.Bool(false)
			f.unless(ir.GeU, r, f.F.Const(ir.I32, utf8.RuneSelf), slow)
			for i := 0; i < len(ranges); i += 2 {
				first, last := int64(ranges[i]), int64(ranges[i+1])
				is = f.Op(ir.OpOr, is, f.Cmp(ir.LeU, f.OpConst(ir.OpSub, r, first), f.F.Const(ir.I32, last-first)))
			}
			return []*ir.Value{is}
		}), true
	}
}
