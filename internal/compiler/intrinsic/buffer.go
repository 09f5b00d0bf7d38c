package intrinsic

import (
	"reflect"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object/abi"
)

// This file has the expanders for the small methods of strings.Builder, bytes.Buffer and package bufio.

var (
	builderFields = structFields{"addr *strings.Builder", "buf []uint8"}
	bufferFields  = structFields{"buf []uint8", "off int", "lastRead bytes.readOp"}
	writerFields  = structFields{"err error", "buf []uint8", "n int", "wr io.Writer"}
	readerFields  = structFields{"buf []uint8", "rd io.Reader", "r int", "w int", "err error", "lastByte int", "lastRuneSize int"}
)

// A receiver is the struct that a method is called on.
type receiver struct {
	*irgen.Builder
	place irgen.Place
}

func (r receiver) get(name string) irgen.Value { return r.LoadValue(field(r.place, name)) }

// set stores x in a field of type int.
func (r receiver) set(name string, x *ir.Value) { r.StoreValue(field(r.place, name), r.IntValue(x)) }

// whole expands all of a method of a struct with the given fields. A nil receiver panics.
func whole(fields structFields, body func(r receiver) []*ir.Value) Expander {
	return func(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
		if !fields.describes(call.Args[0].Type) {
			return nil, false
		}
		return expanded(body(receiver{b, b.Deref(call.Args[0])})...)
	}
}

// common expands the common case of such a method, as withFastPath does.
func common(fields structFields, fast func(r receiver, call Call, slow *ir.Block) []*ir.Value) Expander {
	return func(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
		self := call.Args[0]
		if !fields.describes(self.Type) {
			return nil, false
		}
		return call.withFastPath(b, func(slow *ir.Block) []*ir.Value {
			b.JumpIf(ir.Eq, self.Ptr(), b.Nil(), slow)
			return fast(receiver{b, irgen.Memory(self.Type.Elem(), self.Ptr())}, call, slow)
		})
	}
}

func (r receiver) nilError() []*ir.Value { return []*ir.Value{r.Int(0), r.Nil()} }

func (r receiver) byteAt(buf irgen.Value, i *ir.Value) irgen.Place {
	return r.ElementAt(buf.Type.Elem(), buf.Ptr(), i)
}

func builderLen(r receiver) []*ir.Value { return []*ir.Value{r.get("buf").Len()} }

func builderString(r receiver) []*ir.Value {
	buf := r.get("buf")
	return []*ir.Value{buf.Ptr(), buf.Len()}
}

// builderWrite appends a string or bytes to a strings.Builder that is in use and has room.
func builderWrite(r receiver, call Call, slow *ir.Block) []*ir.Value {
	r.JumpIf(ir.Ne, r.get("addr").Ptr(), r.place.Addr, slow)
	return r.appendText(call.Args[1], slow)
}

// appendText adds text to the field buf if that has room, and returns the results of a Write.
func (r receiver) appendText(text irgen.Value, slow *ir.Block) []*ir.Value {
	buf := r.get("buf")
	length := r.Op(ir.OpAdd, buf.Len(), text.Len())
	// With no room to spare, the end of the bytes might be past their array.
	r.JumpIf(ir.GeU, length, buf.Cap(), slow)
	r.StoreLength(field(r.place, "buf"), length)
	r.CopyElements(buf.Type.Elem(), r.Address(r.byteAt(buf, buf.Len())), text.Ptr(), text.Len())
	return append([]*ir.Value{text.Len()}, r.nilError()...)
}

func bufferLen(r receiver) []*ir.Value {
	return []*ir.Value{r.Op(ir.OpSub, r.get("buf").Len(), r.get("off").Scalar())}
}

// unread returns buf[off:] of a bytes.Buffer.
func (r receiver) unread() irgen.Value {
	buf := r.get("buf")
	return r.Reslice(buf.Type, buf, r.get("off"), irgen.Value{}, irgen.Value{}, abi.BoundsSliceAcap)
}

func bufferBytes(r receiver) []*ir.Value { return r.unread().Parts }

func bufferString(r receiver, _ Call, _ *ir.Block) []*ir.Value {
	return r.ConvertExplicitly(r.unread(), r.Basic(reflect.String)).Parts
}

// forgetLastRead records in a bytes.Buffer that there is nothing to unread.
func (r receiver) forgetLastRead() { setInt(r.Builder, r.place, "lastRead", 0) }

func bufferReset(r receiver) []*ir.Value {
	r.StoreLength(field(r.place, "buf"), r.Int(0))
	r.set("off", r.Int(0))
	r.forgetLastRead()
	return nil
}

func bufferWriteByte(r receiver, call Call, slow *ir.Block) []*ir.Value {
	buf := r.get("buf")
	r.JumpIf(ir.GeU, buf.Len(), buf.Cap(), slow)
	r.forgetLastRead()
	r.StoreLength(field(r.place, "buf"), r.OpConst(ir.OpAdd, buf.Len(), 1))
	r.StoreValue(r.byteAt(buf, buf.Len()), call.Args[1])
	return r.nilError()
}

// writerWriteByte adds a byte to a bufio.Writer that has room and has not failed.
func writerWriteByte(r receiver, call Call, slow *ir.Block) []*ir.Value {
	buf, n := r.get("buf"), r.get("n").Scalar()
	r.JumpIf(ir.Ne, r.get("err").Tab(), r.Int(0), slow)
	r.JumpIf(ir.GeU, n, buf.Len(), slow)
	r.set("n", r.OpConst(ir.OpAdd, n, 1))
	r.StoreValue(r.byteAt(buf, n), call.Args[1])
	return r.nilError()
}

// readerReadByte takes a byte from a bufio.Reader that has some buffered.
func readerReadByte(r receiver, _ Call, slow *ir.Block) []*ir.Value {
	buf, at := r.get("buf"), r.get("r").Scalar()
	r.JumpIf(ir.Eq, at, r.get("w").Scalar(), slow)
	r.JumpIf(ir.GeU, at, buf.Len(), slow)
	c := r.LoadValue(r.byteAt(buf, at))
	r.set("r", r.OpConst(ir.OpAdd, at, 1))
	r.set("lastByte", r.Widen(c))
	r.set("lastRuneSize", r.Int(-1))
	return append([]*ir.Value{c.Scalar()}, r.nilError()...)
}
