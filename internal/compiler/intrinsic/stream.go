package intrinsic

import (
	"math"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
)

// This file has the expanders for the constructors of readers and writers. Like those
// of object.go, they leave the call alone if the host's type has other fields.

var (
	scannerFields = structFields{
		"r io.Reader", "split bufio.SplitFunc", "maxTokenSize int", "token []uint8", "buf []uint8",
		"start int", "end int", "err error", "empties int", "scanCalled bool", "done bool",
	}
	sectionFields = structFields{"r io.ReaderAt", "base int64", "off int64", "limit int64", "n int64"}
)

// The sizes that package bufio uses.
const (
	usualBufferSize = 4096
	minBufferSize   = 16 // a smaller one is left to the library, which may round it up
)

// newBuffered expands a constructor of a bufio.Reader or Writer, with or without a size.
// Stream names the field for what it wraps, and those in unset start out as -1.
func newBuffered(fields structFields, stream string, unset ...string) Expander {
	return func(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
		if !fields.describes(call.Results[0]) {
			return nil, false
		}
		size := b.Int(usualBufferSize)
		if len(call.Args) > 1 {
			size = call.scalar(1)
		}
		return call.withFastPath(b, func(slow *ir.Block) []*ir.Value {
			b.JumpIf(ir.Lt, size, b.Int(minBufferSize), slow)
			// A stream that is buffered already may be returned as it is.
			unbuffered := b.NewBlock()
			b.AssertOrJump(call.Args[0], call.Results[0], unbuffered)
			b.Jump(slow)

			b.Block = unbuffered
			bytes := b.MakeSlice(b.Basic(reflect.Uint8).Slice(), size, size)
			made := newStruct(b, call.Results[0].Elem())
			b.StoreValue(field(made, "buf"), bytes)
			b.StoreValue(field(made, stream), call.Args[0])
			for _, name := range unset {
				setInt(b, made, name, -1)
			}
			return []*ir.Value{made.Addr}
		})
	}
}

func scannerBytes(r receiver) []*ir.Value { return r.get("token").Parts }

func scannerText(r receiver) []*ir.Value {
	return r.ConvertExplicitly(r.get("token"), r.Basic(reflect.String)).Parts
}

// newSectionReader expands io.NewSectionReader for a section whose end does not overflow.
func newSectionReader(b *irgen.Builder, call Call) ([]*ir.Value, bool) {
	if !sectionFields.describes(call.Results[0]) {
		return nil, false
	}
	source, start, length := call.Args[0], call.Args[1], call.Args[2]
	return call.withFastPath(b, func(slow *ir.Block) []*ir.Value {
		b.JumpIf(ir.GtU, b.Op(ir.OpOr, start.Scalar(), length.Scalar()), b.Int(math.MaxInt64/2), slow)
		end := b.ValueOf(start.Type, b.Op(ir.OpAdd, start.Scalar(), length.Scalar()))
		made := newStruct(b, call.Results[0].Elem())
		fillFromArgs(b, made, []irgen.Value{source, start, start, end, length})
		return []*ir.Value{made.Addr}
	})
}
