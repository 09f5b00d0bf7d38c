package link

import (
	"fmt"
	"slices"
	"sync"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/goabi"
)

// Parts is what a unit is made of.
type Parts struct {
	Symbols []object.Symbol
	First   object.SymbolID // the number of the first of those

	Funcs           []object.Func
	Static, Section []Datum
}

// chunkSize is the most text or tables in a chunk, so that several cores can share the copying.
const chunkSize = 512 << 10

// LayOut arranges functions and data into a unit. It does not touch the process.
func LayOut(arch *object.Arch, parts *Parts) (*Unit, error) {
	u := &Unit{First: parts.First, Places: make([]Place, len(parts.Symbols))}
	l := &layout{Unit: u, parts: parts, arch: arch}
	l.placeFuncs()
	size := u.Segments[Text].Size
	if uintptr(size) >= arch.CallReach {
		return nil, fmt.Errorf("the program's code is too large (%d MB)", size>>20)
	}
	l.layOutStatic()
	l.layOutSection()

	// From here on the places are only read.
	var tables *goabi.TableWriter
	var writing sync.WaitGroup
	if size > chunkSize {
		writing.Go(func() { tables = l.writeTables() })
	} else {
		tables = l.writeTables()
	}
	l.addChunks(Text, l.writeText())
	writing.Wait()

	u.Funcs = tables.Index
	u.Segments[Tables] = Extent{Size: len(tables.Data), Align: goabi.TableAlign}
	l.addChunks(Tables, tables.Data)
	return u, nil
}

// A layout is the state of one LayOut.
type layout struct {
	*Unit
	parts *Parts
	arch  *object.Arch
}

// allot gives a symbol the next room in a segment, and returns its offset.
func (l *layout) allot(id object.SymbolID, s Segment, size, align int) int {
	extent := &l.Segments[s]
	offset := alignUp(extent.Size, align)
	extent.Size = offset + size
	extent.Align = max(extent.Align, align)
	l.Places[id-l.First] = place(s, offset)
	return offset
}

func (l *layout) placeOf(id object.SymbolID) Place {
	if id < l.First {
		return 0
	}
	return l.Places[id-l.First]
}

// key returns the name of a symbol, for an error.
func (l *layout) key(id object.SymbolID) string {
	if id < l.First {
		return "a symbol of an earlier input"
	}
	return l.parts.Symbols[id-l.First].Key
}

func (l *layout) placeFuncs() {
	for i := range l.parts.Funcs {
		f := &l.parts.Funcs[i]
		l.allot(f.Symbol, Text, len(f.Text), int(f.Align))
	}
}

func (l *layout) writeTables() *goabi.TableWriter {
	w := goabi.NewTableWriter(l.parts.Funcs)
	for i := range l.parts.Funcs {
		f := &l.parts.Funcs[i]
		w.Add(f, uint32(l.placeOf(f.Symbol).offset()))
	}
	return w
}

// writeText joins the functions, completes the calls among them, and lists their other references.
func (l *layout) writeText() []byte {
	l.reserveSites()
	text := make([]byte, l.Segments[Text].Size)
	called := make([]bool, int(l.First)+len(l.Places))
	end := 0
	for i := range l.parts.Funcs {
		f := &l.parts.Funcs[i]
		entry := l.placeOf(f.Symbol).offset()
		pad(text[end:entry], l.arch)
		end = entry + copy(text[entry:], f.Text)

		for _, r := range f.Relocs {
			r.Offset += int32(entry)
			target := l.placeOf(r.Symbol)
			if r.Kind == object.Call && target.segment() == Text {
				// A call holds a distance, so offsets do as well as addresses.
				l.arch.Patch(text[r.Offset:], uintptr(r.Offset), r.Kind, uintptr(target.offset())+uintptr(r.Addend), false)
				continue
			}
			if r.Kind == object.Call && !called[r.Symbol] {
				called[r.Symbol] = true
				l.Callees = append(l.Callees, r.Symbol)
			}
			l.listReloc(f, r)
		}
	}
	return text
}

// reserveSites makes room for the long lists, which would otherwise be copied as they grow.
func (l *layout) reserveSites() {
	n := 0
	for i := range l.parts.Funcs {
		n += len(l.parts.Funcs[i].Relocs)
	}
	l.Calls = make([]Site, 0, n)
	l.Addresses = make([]Site, 0, n)
}

// listReloc leaves a relocation of f for Link.
func (l *layout) listReloc(f *object.Func, r object.Reloc) {
	site := Site{Offset: uint32(r.Offset), Symbol: r.Symbol}
	switch {
	case r.Kind == object.Call && r.Addend == 0:
		l.Calls = append(l.Calls, site)
	case r.Kind == object.Address && r.Addend == 0:
		l.Addresses = append(l.Addresses, site)
	case r.Kind == object.Relative:
		l.Relocs = append(l.Relocs, Reloc{Reloc: r, Func: f.Tables.Name, Key: l.key(r.Symbol)})
	default:
		l.Relocs = append(l.Relocs, Reloc{Reloc: r})
	}
}

// addChunks makes content the whole of a segment.
func (l *layout) addChunks(s Segment, content []byte) {
	offset := 0
	for part := range slices.Chunk(content, chunkSize) {
		l.Chunks = append(l.Chunks, Chunk{Segment: s, Offset: offset, Content: Bytes(part)})
		offset += len(part)
	}
}

// pad fills a gap between functions with instructions that trap.
func pad(gap []byte, arch *object.Arch) {
	for i := range gap {
		gap[i] = arch.Fill
	}
}

// alignUp rounds n up to a multiple of to, a power of two.
func alignUp(n, to int) int { return (n + to - 1) &^ (to - 1) }
