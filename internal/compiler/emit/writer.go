package emit

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// A Writer collects the text of one function, and what the runtime must know about
// each instruction. After Finish it can be used again, and then overwrites its Text.
type Writer struct {
	Code   *regalloc.Code
	Text   []byte
	Relocs []Reloc
	Nop    string // an instruction that does nothing; the back end sets it after Start

	info abi.FuncInfo
	pos  ir.Pos // of the latest instruction

	// The table of inlined calls has only those that have left some code.
	inlineIndex []int32  // for each of Func.Inlined: 1 + its index in info.Inlined, or 0
	inlinePos   []ir.Pos // for each of info.Inlined: the position of the call

	labels   []int32 // the offset of each label, or unbound
	setAside []aside // see Later

	args argLiveness
}

// An aside is code that is yet to be written.
type aside struct {
	write      func()
	storedArgs argSet // where it is reached from
}

// Start begins a function.
func (w *Writer) Start(code *regalloc.Code) {
	f := code.Func
	w.Code = code
	w.Text = slices.Grow(w.Text[:0], 64+4*f.NumValues()) // a guess
	w.inlineIndex = make([]int32, len(f.Inlined))
	w.describeFunc()
	w.describeArgs()

	// The first labels are those of the blocks.
	for range code.Blocks {
		w.NewLabel()
	}
	w.Set(abi.PCSP, 0)
	w.SetPos(w.EntryPos())
}

// describeFunc fills in what the runtime must know about the function as a whole.
func (w *Writer) describeFunc() {
	f := w.Code.Func
	frame := &w.Code.Frame
	w.info.FuncHeader = abi.FuncHeader{
		Name:      f.Sym.Name,
		StartLine: f.StartLine,
		Wrapper:   f.Wrapper,
		ArgSize:   int32(f.Sig.Size),
		Args:      abi.StackMaps(frame.Args),
		Locals:    abi.StackMaps(frame.Maps),
	}
	for _, slot := range frame.Objects {
		layout := f.Slots[slot].Layout
		w.info.Objects = append(w.info.Objects, abi.StackObject{
			Offset:   frame.Slots[slot],
			Size:     int32(layout.Size),
			PtrBytes: int32(layout.PtrBytes),
			Mask:     layout.Mask,
		})
	}
	if f.OpenDefers >= 0 {
		// These are distances below varp. The slot has the bits, and then the funcvals.
		bits := -frame.Slots[f.OpenDefers]
		w.info.OpenDefers = abi.OpenDefers{Bits: bits, Funcs: bits - abi.PtrSize}
	}
}

// EntryPos returns the source position of the prologue.
func (w *Writer) EntryPos() ir.Pos { return ir.Pos{Line: w.Code.Func.StartLine} }

// PC returns the offset of the next instruction.
func (w *Writer) PC() int32 { return int32(len(w.Text)) }

// A Label is a place in a function's text. It can be referred to before it is bound.
type Label int32

// unbound is the offset of a label that has not been bound yet.
const unbound = -1

// BlockLabel returns the label at which b starts.
func BlockLabel(b *ir.Block) Label { return Label(b.ID) }

// NewLabel returns a label that is not bound yet.
func (w *Writer) NewLabel() Label {
	w.labels = append(w.labels, unbound)
	return Label(len(w.labels) - 1)
}

// Bind puts l at the next instruction.
func (w *Writer) Bind(l Label) { w.labels[l] = w.PC() }

// Here returns a new label for the next instruction.
func (w *Writer) Here() Label {
	l := w.NewLabel()
	w.Bind(l)
	return l
}

// Offset returns the offset of l in Text, or -1 if it is not bound yet.
func (w *Writer) Offset(l Label) int32 { return w.labels[l] }

// Later sets aside code that rarely runs, or data. Walk calls write after the last block.
func (w *Writer) Later(write func()) {
	w.setAside = append(w.setAside, aside{write, w.args.stored})
}

// AddReloc says that the next instruction refers to a symbol.
func (w *Writer) AddReloc(kind object.RelocKind, sym *ir.Symbol, addend int64) {
	w.Relocs = append(w.Relocs, Reloc{Offset: w.PC(), Kind: kind, Sym: sym, Addend: addend})
}

// Set gives a table a value from the next instruction on.
func (w *Writer) Set(table abi.PCTable, value int32) {
	changes := &w.info.Tables[table]
	current := int32(-1) // Every table starts with this.
	if n := len(*changes); n > 0 {
		current = (*changes)[n-1].Value
	}
	if value != current {
		*changes = append(*changes, abi.PCValue{PC: w.PC(), Value: value})
	}
}

// SetPos says that the next instructions come from pos. One without a line changes nothing.
func (w *Writer) SetPos(pos ir.Pos) {
	if pos == w.pos || pos.Line == 0 {
		return
	}
	isFirst := w.pos.Line == 0
	if isFirst || pos.Site != w.pos.Site {
		w.setSite(w.Code.Func.Sites[pos.Site])
	}
	w.Set(abi.PCLine, pos.Line)
	w.pos = pos
}

// setSite says which file and which inlined call the next instructions come from.
func (w *Writer) setSite(site ir.Site) {
	if w.PC() == 0 && site.Frame >= 0 {
		// The first instruction must be the function's own. Otherwise runtime.FuncForPC
		// would take its entry for the inlined callee.
		w.Text = append(w.Text, w.Nop...)
	}
	file := slices.Index(w.info.Files, site.File)
	if file < 0 {
		file = len(w.info.Files)
		w.info.Files = append(w.info.Files, site.File)
	}
	w.Set(abi.PCFile, int32(file))
	w.Set(abi.PCInline, w.inlinedCall(site.Frame))
}

// inlinedCall returns the index of Func.Inlined[i] in the runtime's table, and adds it
// on first use. In both lists, -1 stands for the function itself.
func (w *Writer) inlinedCall(i int32) int32 {
	if i < 0 {
		return -1
	}
	if w.inlineIndex[i] == 0 {
		in := w.Code.Func.Inlined[i]
		w.info.Inlined = append(w.info.Inlined, abi.InlinedCall{
			Name:      in.Name,
			StartLine: in.StartLine,
			Wrapper:   in.Wrapper,
		})
		w.inlinePos = append(w.inlinePos, in.Call)
		w.inlineIndex[i] = int32(len(w.inlinePos))
	}
	return w.inlineIndex[i] - 1
}

// writeInlineMarks ends the code with an instruction for each inlined call, which has
// the position of that call and never runs. The runtime finds the caller of an inlined
// frame by looking that instruction up in the tables.
func (w *Writer) writeInlineMarks(e Encoder) {
	// The list grows on the way if a caller was itself inlined and left no other code.
	for i := 0; i < len(w.inlinePos); i++ {
		w.SetPos(w.inlinePos[i])
		w.info.Inlined[i].CallPC = w.PC()
		e.Trap()
	}
	// A return address must lie inside the function even if its call comes last.
	w.SetPos(w.EntryPos())
	e.Trap()
}

// Finish returns the function, whose final text is given. A back end that has resized
// instructions gives finalOffset, which maps an offset in w.Text to one in text. Any
// other gives nil.
func (w *Writer) Finish(text []byte, align int, finalOffset func(int32) int32) *Func {
	defer w.reset()
	if finalOffset != nil {
		w.mapOffsets(finalOffset)
	}
	w.info.Size = int32(len(text))
	return &Func{
		Sym:    w.Code.Func.Sym,
		Text:   text,
		Align:  align,
		Relocs: slices.Clone(w.Relocs),
		Tables: w.info.Encode(),
	}
}

// mapOffsets updates each offset in the tables and the relocations.
func (w *Writer) mapOffsets(finalOffset func(int32) int32) {
	for _, changes := range w.info.Tables {
		for i := range changes {
			changes[i].PC = finalOffset(changes[i].PC)
		}
	}
	for i := range w.Relocs {
		w.Relocs[i].Offset = finalOffset(w.Relocs[i].Offset)
	}
	for i := range w.info.Inlined {
		w.info.Inlined[i].CallPC = finalOffset(w.info.Inlined[i].CallPC)
	}
	w.info.DeferReturn = finalOffset(w.info.DeferReturn)
}

// reset keeps the buffers for the next function. It keeps no pointer into the program,
// which a pooled Writer would keep alive.
func (w *Writer) reset() {
	clear(w.Relocs)
	clear(w.setAside)
	tables := w.info.Tables
	for i := range tables {
		tables[i] = tables[i][:0]
	}
	*w = Writer{
		Text:     w.Text,
		Relocs:   w.Relocs[:0],
		info:     abi.FuncInfo{Tables: tables},
		labels:   w.labels[:0],
		setAside: w.setAside[:0],
	}
}
