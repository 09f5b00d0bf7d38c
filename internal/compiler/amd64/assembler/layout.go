package assembler

import (
	"encoding/binary"

	"github.com/graftgo/graft/internal/compiler/asm"
)

// A draft is the code of a function, with gaps where the size of something is
// not yet known. The size of a jump depends on its distance, and that of padding
// on its offset, so each depends on the other gaps. Everything else is encoded
// once, and only copied when the gaps are settled.
type draft struct {
	text  []byte
	gaps  []gap  // in order
	marks []mark // indexed by label

	relocs   []marked[asm.Reloc]
	depths   []marked[int32] // of the stack, from each place on
	literals []marked[int64] // the displacements that refer to constants, with their bits

	// before[i] is the total size of the first i gaps.
	before []int32
}

// A mark is a place in a draft.
type mark struct {
	offset int32 // in text
	gaps   int32 // how many come before it
}

type marked[T any] struct {
	at    mark
	value T
}

// A label is a place that a jump can go to.
type label int32

const (
	entryLabel label = iota
	tailLabel
	firstStatement = iota
)

func statementLabel(i int) label { return label(firstStatement + i) }

// A gap is a jump within the function, or padding.
type gap struct {
	pos    asm.Pos
	offset int32 // in text

	// A jump has the form short for as long as that is not nil.
	short, long *form
	to          label
	always      bool // it has no condition

	// Padding reaches a multiple of alignment, unless that takes more than limit bytes.
	alignment, limit int32
}

func (d *draft) here() mark { return mark{int32(len(d.text)), int32(len(d.gaps))} }

func (d *draft) define(l label) { d.marks[l] = d.here() }

func (d *draft) put(bytes ...byte) { d.text = append(d.text, bytes...) }

func (d *draft) putInt(value int64, size int) { d.text = appendInt(d.text, value, size) }

// appendInt appends the low size bytes of value.
func appendInt(text []byte, value int64, size int) []byte {
	for i := range size {
		text = append(text, byte(value>>(8*i)))
	}
	return text
}

func (d *draft) addGap(g gap) {
	g.offset = d.here().offset
	d.gaps = append(d.gaps, g)
}

func (d *draft) addReloc(at mark, kind asm.RelocKind, symbol asm.Symbol, addend int64) {
	d.relocs = append(d.relocs, marked[asm.Reloc]{at, asm.Reloc{Kind: kind, Symbol: symbol, Addend: addend}})
}

func (d *draft) addLiteral(displacement mark, bits int64) {
	d.literals = append(d.literals, marked[int64]{displacement, bits})
}

func (d *draft) setDepth(depth int32) { d.depths = append(d.depths, marked[int32]{d.here(), depth}) }

// pc returns the offset of m in the finished code, given the present sizes of the gaps.
func (d *draft) pc(m mark) int32 { return m.offset + d.before[m.gaps] }

// layOut settles the gaps, and returns the finished code.
func (d *draft) layOut() *asm.Code {
	d.threadJumps()
	d.relax()
	code := &asm.Code{Text: d.fillGaps(), Tail: d.pc(d.marks[tailLabel])}
	for _, g := range d.gaps {
		code.Align = max(code.Align, int(g.alignment))
	}
	code.Starts = make([]int32, len(d.marks)-firstStatement)
	for i := range code.Starts {
		code.Starts[i] = d.pc(d.marks[statementLabel(i)])
	}
	for _, r := range d.relocs {
		r.value.Offset = d.pc(r.at)
		code.Relocs = append(code.Relocs, r.value)
	}
	code.SP = d.depthTable(int32(len(code.Text)))
	code.Text = d.appendLiterals(code.Text)
	return code
}

// maxHops bounds threadJumps, as jumps may form a cycle. To stop early is only slower.
const maxHops = 16

// threadJumps sends a jump that lands on a JMP straight to where that one goes,
// as the toolchain does. One that has no long form might not reach, and is left alone.
func (d *draft) threadJumps() {
	for i := range d.gaps {
		g := &d.gaps[i]
		for hops := 0; g.long != nil && hops < maxHops; hops++ {
			next := d.gapAt(d.marks[g.to])
			if next == nil || !next.always {
				break
			}
			g.to = next.to
		}
	}
}

// gapAt returns the gap that begins at m, or nil.
func (d *draft) gapAt(m mark) *gap {
	if int(m.gaps) == len(d.gaps) || d.gaps[m.gaps].offset != m.offset {
		return nil
	}
	return &d.gaps[m.gaps]
}

// maxRounds bounds relax. Real code needs two or three rounds, but a chain of
// jumps, each of which pushes the next out of reach, could take one round for each.
const maxRounds = 32

// relax chooses the size of each jump. All start short, and one that does not
// reach becomes long for good, until all reach. Past maxRounds, all become long.
func (d *draft) relax() {
	d.before = make([]int32, len(d.gaps)+1)
	for round, grown := 0, true; grown; round++ {
		d.measure()
		grown = false
		for i := range d.gaps {
			g := &d.gaps[i]
			if g.short != nil && g.long != nil && (round >= maxRounds || !d.shortReaches(i)) {
				g.short = nil
				grown = true
			}
		}
	}
}

// maxSize bounds the code of a function, so that every distance fits in 32 bits.
const maxSize = 1 << 30

// measure computes d.before from the present forms of the jumps.
func (d *draft) measure() {
	for i := range d.gaps {
		g := &d.gaps[i]
		start := g.offset + d.before[i]
		if start > maxSize {
			g.pos.Failf("the function has more than 1 GB of code")
		}
		d.before[i+1] = d.before[i] + g.size(start)
	}
}

// size returns the size of g if it lies at pc.
func (g *gap) size(pc int32) int32 {
	if g.alignment == 0 {
		f := g.form()
		return int32(len(f.prefixes) + len(f.opcode) + f.params[0].size)
	}
	padding := -pc & (g.alignment - 1)
	if padding > g.limit {
		return 0
	}
	return padding
}

func (g *gap) form() *form {
	if g.short != nil {
		return g.short
	}
	return g.long
}

// distance returns how far the target of gap i is from the end of that gap.
func (d *draft) distance(i int) int32 {
	g := &d.gaps[i]
	return d.pc(d.marks[g.to]) - (g.offset + d.before[i+1])
}

func (d *draft) shortReaches(i int) bool {
	distance := d.distance(i)
	return distance == int32(int8(distance))
}

// fillGaps returns the text with its jumps and padding.
func (d *draft) fillGaps() []byte {
	text := make([]byte, 0, d.pc(d.here()))
	var copied int32
	for i := range d.gaps {
		g := &d.gaps[i]
		text = append(text, d.text[copied:g.offset]...)
		copied = g.offset
		if g.alignment != 0 {
			text = appendNops(text, int(g.size(int32(len(text)))))
			continue
		}
		if g.short != nil && !d.shortReaches(i) {
			g.pos.Failf("the target is %d bytes away, and this kind of jump reaches only from -128 to 127", d.distance(i))
		}
		f := g.form()
		text = append(text, f.prefixes...)
		text = append(text, f.opcode...)
		text = appendInt(text, int64(d.distance(i)), f.params[0].size)
	}
	return append(text, d.text[copied:]...)
}

// nops has the instruction of each length that Intel's manual recommends for doing nothing.
var nops = [...]string{
	1: "\x90",
	2: "\x66\x90",
	3: "\x0f\x1f\x00",
	4: "\x0f\x1f\x40\x00",
	5: "\x0f\x1f\x44\x00\x00",
	6: "\x66\x0f\x1f\x44\x00\x00",
	7: "\x0f\x1f\x80\x00\x00\x00\x00",
	8: "\x0f\x1f\x84\x00\x00\x00\x00\x00",
	9: "\x66\x0f\x1f\x84\x00\x00\x00\x00\x00",
}

func appendNops(text []byte, size int) []byte {
	for size > 0 {
		nop := nops[min(size, len(nops)-1)]
		text = append(text, nop...)
		size -= len(nop)
	}
	return text
}

// depthTable returns the depth of the stack over code of the given size. Its
// offsets rise strictly, and no entry repeats the value of the one before.
func (d *draft) depthTable(size int32) []asm.PCValue {
	table := []asm.PCValue{{PC: 0, Value: 0}}
	for i, depth := range d.depths {
		pc := d.pc(depth.at)
		replaced := i+1 < len(d.depths) && d.pc(d.depths[i+1].at) == pc
		if pc < size && !replaced && depth.value != table[len(table)-1].Value {
			table = append(table, asm.PCValue{PC: pc, Value: depth.value})
		}
	}
	return table
}

// appendLiterals appends the floating-point constants, each in an aligned word,
// and points at them the instructions that use them.
func (d *draft) appendLiterals(text []byte) []byte {
	if len(d.literals) == 0 {
		return text
	}
	const breakpoint = 0xcc
	for len(text)%wordSize != 0 {
		text = append(text, breakpoint)
	}
	offsets := make(map[int64]int32)
	for _, use := range d.literals {
		offset, ok := offsets[use.value]
		if !ok {
			offset = int32(len(text))
			offsets[use.value] = offset
			text = appendInt(text, use.value, wordSize)
		}
		// No instruction that takes a literal has an immediate, so the displacement ends it.
		at := d.pc(use.at)
		binary.LittleEndian.PutUint32(text[at:], uint32(offset-(at+4)))
	}
	return text
}
