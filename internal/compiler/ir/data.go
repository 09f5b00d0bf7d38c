package ir

import (
	"encoding/binary"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// NewData returns a datum whose address code may hold: a constant, or else a variable that is never freed.
func NewData(name string, size int64, flags SymbolFlags) *Symbol {
	layout := &object.Layout{Size: size, Align: abi.PtrSize}
	storage := object.Static
	if flags&ReadOnly != 0 {
		storage = object.Ancillary
	}
	return &Symbol{Name: name, Flags: flags, Data: &Data{Storage: storage, Layout: layout}}
}

// PutScalar writes v, a constant or an address, into d. It is the given part of a
// value that starts at offset base.
func PutScalar(d *Data, base int64, part Piece, v *Value) {
	offset := base + part.Offset
	if v.Op == OpAddr {
		d.Refs = append(d.Refs, Ref{Offset: offset, Sym: v.Sym, Addend: v.Aux})
		return
	}
	PutInt(d, offset, part.Width.Size(part.Type), v.Aux)
}

// PutInt writes the low size bytes of x into d, which must be zero at that offset.
func PutInt(d *Data, offset, size, x int64) {
	if x == 0 {
		return
	}
	end := offset + size
	if missing := end - int64(len(d.Bytes)); missing > 0 {
		d.Bytes = append(d.Bytes, make([]byte, missing)...)
	}
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], uint64(x))
	copy(d.Bytes[offset:end], word[:])
}

// StaticBox returns read-only data of the given size that holds values, as the given pieces. It returns
// nil unless each value is a constant, or an address that the collector need not see.
func StaticBox(size int64, pieces []Piece, values []*Value) *Symbol {
	for _, v := range values {
		isPermanent := v.Op == OpAddr && (v.Type == I64 || v.Sym.Flags&ReadOnly != 0)
		if v.Op != OpConst && !isPermanent {
			return nil
		}
	}
	sym := NewData("box", size, ReadOnly)
	sym.Data.Bytes = make([]byte, size)
	for i, piece := range pieces {
		PutScalar(sym.Data, 0, piece, values[i])
	}
	return sym
}
