package asm

import (
	"encoding/binary"
	"math"
)

// maxDatum is the size from which the toolchain refuses a datum.
const maxDatum = 1 << 30

// A datum is a Datum that is being read. Its DATA and GLOBL lines come in either order.
type datum struct {
	*Datum
	declared bool
}

func (p *parser) datum(pos Pos, sym Symbol) *datum {
	d := p.data[sym]
	if d == nil {
		d = &datum{Datum: &Datum{Pos: pos, Symbol: sym}}
		p.data[sym] = d
		p.object.Data = append(p.object.Data, d.Datum)
	}
	return d
}

// declareDatum reads GLOBL name(SB), flags, $size.
func (p *parser) declareDatum(s Statement) {
	wantOperands(s, 2, 3, "name(SB), [flags,] $size")
	d := p.datum(s.Pos, s.Operands[0].definedSymbol())
	if d.declared {
		s.Failf("%s is already declared at line %d", d.Symbol, d.Pos.Line)
	}
	d.declared = true
	d.Pos = s.Pos
	d.Flags = flagsOf(s)
	d.Size = s.Operands[len(s.Operands)-1].immediate()
	if d.Size < 0 || d.Size >= maxDatum {
		s.Failf("the size of %s must be from 0 to 1 GB, not %d", d.Symbol, d.Size)
	}
	if d.Flags&TLSBSS != 0 {
		s.Failf("%s cannot be local to a thread: only the runtime has such storage", d.Symbol)
	}
}

// fillDatum reads DATA name+offset(SB)/width, $value.
func (p *parser) fillDatum(s Statement) {
	wantOperands(s, 2, 2, "name+offset(SB)/width, $value")
	place, value := &s.Operands[0], &s.Operands[1]
	sym, offset := place.address()
	place.Expect("/")
	width := place.Int()
	place.Done()

	d := p.datum(s.Pos, sym)
	switch {
	case offset < 0 || offset >= maxDatum || width < 0 || width >= maxDatum-offset:
		s.Failf("DATA for %s lies outside its first gigabyte", sym)
	case offset < int64(len(d.Bytes)):
		s.Failf("DATA for %s overlaps earlier DATA, or is out of order", sym)
	}
	d.Bytes = append(d.Bytes, make([]byte, offset+width-int64(len(d.Bytes)))...)
	value.Expect("$")
	d.store(offset, value)
	value.Done()
}

// store reads a value into the bytes from offset to the end.
func (d *datum) store(offset int64, value *Operand) {
	room := d.Bytes[offset:]
	width := len(room)
	var bits uint64
	switch {
	case value.Peek(0).Kind == String:
		text := value.Quoted()
		if len(text) > width {
			value.Failf("a string of %d bytes does not fit in %d", len(text), width)
		}
		copy(room, text)
		return
	case value.Peek(0).Kind == Name:
		if width != 8 {
			value.Failf("an address has 8 bytes, not %d", width)
		}
		target, addend := value.address()
		d.Relocs = append(d.Relocs, Reloc{Offset: int32(offset), Kind: Pointer, Symbol: target, Addend: addend})
		return
	case value.IsFloat() && width == 4:
		bits = uint64(math.Float32bits(float32(value.Float())))
	case value.IsFloat() && width == 8:
		bits = math.Float64bits(value.Float())
	case value.IsFloat():
		value.Failf("a floating-point number has 4 or 8 bytes, not %d", width)
	case width == 1 || width == 2 || width == 4 || width == 8:
		bits = uint64(value.Int())
	default:
		value.Failf("an integer has 1, 2, 4 or 8 bytes, not %d", width)
	}
	// Both instruction sets are little-endian. As in the toolchain, high bytes that do not fit are dropped.
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], bits)
	copy(room, word[:])
}

// endData checks the data once all their lines have been read.
func (p *parser) endData() {
	kept := p.object.Data[:0]
	for _, d := range p.object.Data {
		// Without a GLOBL the toolchain writes no symbol, which matters only if something refers to it.
		if !p.data[d.Symbol].declared {
			continue
		}
		kept = append(kept, d)
		p.attempt(func() {
			if int64(len(d.Bytes)) > d.Size {
				d.Pos.Failf("%s has %d bytes of DATA, but a size of %d", d.Symbol, len(d.Bytes), d.Size)
			}
		})
	}
	p.object.Data = kept
}
