package intrinsic

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// This file has the expanders for functions whose results can stay in the frame,
// but that need no private field. Something else fills in what the code has made.

// inRoom expands a function that returns a new string or slice. If that does not escape,
// a support function writes it in room for some elements, as the runtime does for a concatenation:
//
//	s = strconv.Itoa(i)    room = the frame's buffer, or nil if s escapes
//	                       if room != nil && (n = write(room, i)) >= 0 { s = room[:n] }
//	                       else { s = strconv.Itoa(i) }
func inRoom(write object.SupportKey, elements int64) Expander {
	return func(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
		t := call.Results[0]
		elem := b.Basic(reflect.Uint8)
		if t.Kind == reflect.Slice {
			elem = t.Elem()
		}
		room := b.NewScratch(elem.Array(elements), "the new "+t.String())
		return call.withPath(b, b.NewBlock(), func(other *ir.Block) []*ir.Value {
			b.JumpIf(ir.Eq, room, b.Nil(), other)
			n := b.CallSupport(write, irgen.ReturnsInt, irgen.Flatten([]*ir.Value{room}, call.Args)...)[0]
			b.JumpIf(ir.Lt, n, b.Int(0), other)
			parts := []*ir.Value{room, n, b.Int(elements)}
			return parts[:len(t.Parts())] // a string has no capacity
		})
	}
}

// newHash expands the constructor of a hash whose methods keep nothing; see Entry.Borrowers.
// If the hash does not escape, a support function copies a new one into the frame.
func newHash(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	room := b.NewScratch(b.Basic(reflect.Uint64).Array(abi.HashRoomWords), "the new hash")
	return call.withPath(b, b.NewBlock(), func(other *ir.Block) []*ir.Value {
		b.JumpIf(ir.Eq, room, b.Nil(), other)
		tab := b.CallSupport(object.CopyHash, irgen.ReturnsInt, room, call.Funcval())[0]
		b.JumpIf(ir.Eq, tab, b.Int(0), other)
		return []*ir.Value{tab, room}
	})
}

// newAndSet expands a constructor that is new(T).Method(args), for a method that returns its receiver.
// Refused, if set, jumps for the arguments that the constructor treats in another way.
func newAndSet(method string, refused func(b *irgen.Builder, call Call, slow *ir.Block)) Expander {
	return func(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
		t := call.Results[0]
		set := call.Method(t, method)
		if set == nil {
			return nil, false
		}
		return call.withFastPath(b, func(slow *ir.Block) []*ir.Value {
			refused(b, call, slow)
			made := newStruct(b, t.Elem()).Addr
			set(slices.Insert(slices.Clone(call.Args), 0, b.ValueOf(t, made))...)
			return []*ir.Value{made}
		})
	}
}

func jumpIfNaN(b *irgen.Builder, call Call, to *ir.Block) {
	nan, _ := isNaN(b, call)
	b.JumpIf(ir.Ne, nan[0], b.Bool(false), to)
}

func jumpIfNoDivisor(b *irgen.Builder, call Call, to *ir.Block) {
	b.JumpIf(ir.Eq, call.scalar(1), b.Int(0), to)
}

// addrAsSlice expands netip.Addr.AsSlice by the methods that give an address's bytes as an array.
func addrAsSlice(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	addr := call.Args[0]
	is4, as4 := call.Method(addr.Type, "Is4"), call.Method(addr.Type, "As4")
	is6, as16 := call.Method(addr.Type, "Is6"), call.Method(addr.Type, "As16")
	if is4 == nil || as4 == nil || is6 == nil || as16 == nil {
		return nil, false
	}
	result := b.NewVars(call.Results[0])
	b.Clear(result)
	sliceIf := func(is, as MethodCall) {
		b.EmitIf(ir.Ne, is(addr)[0].Scalar(), b.Bool(false), b.NewBlock(), func() {
			array := as(addr)[0]
			made := b.NewObject(array.Type, "the bytes of the address", ir.Implicit)
			b.StoreValue(irgen.Memory(array.Type, made), array)
			n := b.Int(array.Type.Len())
			b.StoreValue(result, b.ValueOf(result.Type, made, n, n))
		})
	}
	sliceIf(is4, as4)
	sliceIf(is6, as16)
	return expanded(b.LoadValue(result).Parts...)
}

// newIPv4 expands net.IPv4, whose result is the IPv6 address ::ffff:a.b.c.d.
func newIPv4(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	const zeros = 10
	t := call.Results[0]
	octet := func(c int64) irgen.Value { return b.ValueOf(t.Elem(), b.F.Const(ir.I32, c)) }
	octets := slices.Concat(slices.Repeat([]irgen.Value{octet(0)}, zeros), []irgen.Value{octet(0xff), octet(0xff)}, call.Args)
	return expanded(b.SliceOf(t, octets, "the new net.IP").Parts...)
}

// plainError expands fmt.Errorf for a constant text with nothing to format, which makes it errors.New.
func plainError(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	text, operands := call.Args[0].Ptr(), call.Args[1]
	isConstant := text.Op == ir.OpAddr && text.Sym.Data != nil && text.Sym.Flags&ir.ReadOnly != 0
	if !isConstant || !operands.Len().IsConst(0) || bytes.ContainsRune(text.Sym.Data.Bytes, '%') {
		return nil, false
	}
	return newError(b, call)
}

// errorText expands the method Error of what errors.New has made.
func errorText(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	return expanded(b.LoadValue(irgen.Memory(call.Results[0], call.Args[0].Ptr())).Parts...)
}
