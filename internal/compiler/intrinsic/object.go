package intrinsic

import (
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// This file has the expanders for constructors, whose results can then stay in the frame.
// These and the methods in buffer.go use private fields. They go by the fields that the
// host's type really has, and leave the call alone if those are not the ones they know.

// A structFields has the name and the type of each field of a struct, in order.
type structFields []string

// describes reports whether t, or what it points to, has just the given fields.
func (fields structFields) describes(t *concrete.Type) bool {
	if t.Kind == reflect.Pointer {
		t = t.Elem()
	}
	isSame := func(want string, f concrete.Field) bool { return want == f.Name+" "+f.Type.String() }
	return slices.EqualFunc(fields, t.Fields(), isSame)
}

// field returns the named field of the struct in p.
func field(p irgen.Place, name string) irgen.Place {
	return p.Field(slices.IndexFunc(p.Type.Fields(), func(f concrete.Field) bool { return f.Name == name }))
}

// setInt stores a constant in an integer field.
func setInt(b *irgen.Builder, p irgen.Place, name string, n int64) {
	dst := field(p, name)
	b.StoreValue(dst, b.ValueOf(dst.Type, b.F.Const(dst.Type.Parts()[0].Type, n)))
}

// construct expands a function that returns a pointer to a new struct with the given fields, which fill sets.
func construct(fields structFields, fill func(b *irgen.Builder, made irgen.Place, args []irgen.Value)) Expander {
	return func(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
		t := call.Results[0].Elem()
		if !fields.describes(t) {
			return nil, false
		}
		made := newStruct(b, t)
		fill(b, made, call.Args)
		return expanded(made.Addr)
	}
}

// newStruct returns the place of new(t).
func newStruct(b *irgen.Builder, t *concrete.Type) irgen.Place {
	return irgen.Memory(t, b.NewObject(t, "the new "+t.String(), ir.Implicit))
}

// fillFromArgs gives each argument to the field in its position.
func fillFromArgs(b *irgen.Builder, made irgen.Place, args []irgen.Value) {
	for i, arg := range args {
		b.StoreValue(made.Field(i), arg)
	}
}

// newReader expands NewReader of package bytes or strings, which reads the given type.
func newReader(text string) Expander {
	return construct(structFields{"s " + text, "i int64", "prevRune int"}, func(b *irgen.Builder, made irgen.Place, args []irgen.Value) {
		fillFromArgs(b, made, args)
		setInt(b, made, "prevRune", -1)
	})
}

func fillBufferFromString(b *irgen.Builder, made irgen.Place, args []irgen.Value) {
	buf := field(made, "buf")
	b.StoreValue(buf, b.ConvertExplicitly(args[0], buf.Type))
}

// fillBigInt gives a big.Int the sign and the one word of an int64. Zero has no words.
func fillBigInt(b *irgen.Builder, made irgen.Place, args []irgen.Value) {
	x := args[0].Scalar()
	b.EmitIf(ir.Ne, x, b.Int(0), b.NewBlock(), func() {
		abs := field(made, "abs")
		magnitude := b.Select(ir.Lt, x, b.Int(0), b.Op(ir.OpNeg, x), x)
		b.StoreValue(field(made, "neg"), b.BoolValue(b.Cmp(ir.Lt, x, b.Int(0))))
		b.StoreValue(abs, b.SliceOf(abs.Type, []irgen.Value{b.ValueOf(abs.Type.Elem(), magnitude)}, "the digits of the big.Int"))
	})
}

// supportAddr returns the address of something that the process has for compiled code.
func supportAddr(b *irgen.Builder, key object.SupportKey) *ir.Value {
	return b.F.Addr(ir.I64, b.Unit.External(object.Support, string(key)))
}

// newError expands errors.New, whose result points to nothing but the text.
func newError(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	text := call.Args[0]
	made := b.NewObject(text.Type, "the new error", ir.Implicit)
	b.StoreValue(irgen.Memory(text.Type, made), text)
	return expanded(supportAddr(b, object.TextErrorItab), made)
}

// reflectKind returns the kind of a reflect.Value, or nil if its fields are not the usual ones.
func reflectKind(b *irgen.Builder, v irgen.Value) *ir.Value {
	if !(structFields{"typ_ *abi.Type", "ptr unsafe.Pointer", "flag reflect.flag"}).describes(v.Type) {
		return nil
	}
	flags := b.LoadValue(field(irgen.PlaceOf(v), "flag"))
	return b.OpConst(ir.OpAnd, flags.Scalar(), abi.ValueKindMask)
}

func valueKind(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	kind := reflectKind(b, call.Args[0])
	return []*ir.Value{kind}, kind != nil
}

func valueIsValid(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	kind := reflectKind(b, call.Args[0])
	if kind == nil {
		return nil, false
	}
	return expanded(b.Cmp(ir.Ne, kind, b.Int(int64(reflect.Invalid))))
}

// mapRange expands reflect.Value.MapRange. For a value that is no map, the call panics.
func mapRange(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	iterator := structFields{"m reflect.Value", "hiter maps.Iter"}
	if !iterator.describes(call.Results[0]) {
		return nil, false
	}
	kind := reflectKind(b, call.Args[0])
	if kind == nil {
		return nil, false
	}
	b.EmitIf(ir.Ne, kind, b.Int(int64(reflect.Map)), b.ColdBlock(), func() { call.Emit() })
	return construct(iterator, fillFromArgs)(b, call)
}
