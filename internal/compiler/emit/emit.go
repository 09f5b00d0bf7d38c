// Package emit is the part of writing out a function that every ISA shares: the
// walk over allocated code, and the tables that describe it to the runtime.
package emit

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// An ISA is a back end.
type ISA struct {
	// Features names the extensions of the processor that the code uses.
	Features string

	Target  ir.Target
	Machine regalloc.Machine
	Arch    object.Arch
	// Emit encodes a function.
	Emit func(*regalloc.Code, *Runtime) *Func
}

// Runtime has the symbols of the Go runtime that a back end refers to by itself.
type Runtime struct {
	Helpers      [abi.NumHelpers]*ir.Symbol
	WriteBarrier *ir.Symbol // the flag
	ThreadLocal  *ir.Symbol // on amd64, its value is the offset of g in the thread's storage
}

// A Func is an object.Func whose symbols have no numbers yet.
type Func struct {
	Sym    *ir.Symbol
	Text   []byte
	Align  int // at least abi.FuncAlign
	Relocs []Reloc
	Tables *abi.FuncTables
}

// A Reloc is an object.Reloc whose symbol has no number yet.
type Reloc struct {
	Offset int32
	Kind   object.RelocKind
	Sym    *ir.Symbol
	Addend int64
}

// A Writer collects the text of one function and what is known about each instruction.
type Writer struct {
	Code   *regalloc.Code
	Text   []byte
	Relocs []Reloc
	Nop    string // an instruction that does nothing; the ISA sets it after Start

	info   abi.FuncInfo
	pos    ir.Pos
	frames []int32 // for each inlined call of the function: 1 + its index in info.Inlined, or 0
	calls  []ir.Pos

	places []int32 // by label; -1 until it is bound
	later  []func()
}

// Start begins a function. A Writer that is used again overwrites its Text.
func (w *Writer) Start(code *regalloc.Code) {
	f, frame := code.Func, &code.Frame
	w.Code, w.Text, w.frames = code, slices.Grow(w.Text[:0], 64+4*f.NumValues()), make([]int32, len(f.Inlined))
	w.info.FuncHeader = abi.FuncHeader{
		Name: f.Sym.Name, StartLine: f.StartLine, Wrapper: f.Wrapper, ArgSize: int32(f.Sig.Size),
		Args: abi.StackMaps(frame.Args), Locals: abi.StackMaps(frame.Maps),
	}
	for _, slot := range frame.Objects {
		l := f.Slots[slot].Layout
		w.info.Objects = append(w.info.Objects, abi.StackObject{
			Offset: frame.Slots[slot], Size: int32(l.Size), PtrBytes: int32(l.PtrBytes), Mask: l.Mask,
		})
	}
	if f.OpenDefers >= 0 {
		bits := -frame.Slots[f.OpenDefers]
		w.info.OpenDefers = abi.OpenDefers{Bits: bits, Funcs: bits - abi.PtrSize}
	}
	for range code.Blocks {
		w.NewLabel()
	}
	w.Set(abi.PCSP, 0)
	w.At(w.EntryPos())
}

// EntryPos returns the position of the prologue.
func (w *Writer) EntryPos() ir.Pos { return ir.Pos{Line: w.Code.Func.StartLine} }

// PC returns the offset of the next instruction.
func (w *Writer) PC() int32 { return int32(len(w.Text)) }

// A Label is a place in a function's text.
type Label int32

// BlockLabel returns the place at which b starts.
func BlockLabel(b *ir.Block) Label { return Label(b.ID) }

// NewLabel returns a label that is not bound yet.
func (w *Writer) NewLabel() Label {
	w.places = append(w.places, -1)
	return Label(len(w.places) - 1)
}

// Bind puts l at the next instruction.
func (w *Writer) Bind(l Label) { w.places[l] = w.PC() }

// Here returns a new label for the next instruction.
func (w *Writer) Here() Label {
	l := w.NewLabel()
	w.Bind(l)
	return l
}

// Place returns the offset of l, or -1 if it is not bound yet.
func (w *Writer) Place(l Label) int32 { return w.places[l] }

// Set gives a table a value from the next instruction on.
func (w *Writer) Set(table abi.PCTable, value int32) {
	values := &w.info.Tables[table]
	if n := len(*values); n == 0 && value != -1 || n > 0 && (*values)[n-1].Value != value {
		*values = append(*values, abi.PCValue{PC: w.PC(), Value: value})
	}
}

// At says that the next instructions come from pos.
func (w *Writer) At(pos ir.Pos) {
	if pos == w.pos || pos.Line == 0 {
		return
	}
	if pos.Site != w.pos.Site || w.pos.Line == 0 {
		site := w.Code.Func.Sites[pos.Site]
		if w.PC() == 0 && site.Frame >= 0 {
			w.Text = append(w.Text, w.Nop...) // so that FuncForPC finds the function itself at its entry
		}
		file := slices.Index(w.info.Files, site.File)
		if file < 0 {
			file, w.info.Files = len(w.info.Files), append(w.info.Files, site.File)
		}
		w.Set(abi.PCFile, int32(file))
		w.Set(abi.PCInline, w.frame(site.Frame))
	}
	w.Set(abi.PCLine, pos.Line)
	w.pos = pos
}

// frame returns the index of an inlined call among those that have left code.
func (w *Writer) frame(i int32) int32 {
	if i < 0 {
		return -1
	}
	if w.frames[i] == 0 {
		in := w.Code.Func.Inlined[i]
		w.info.Inlined = append(w.info.Inlined, abi.InlinedCall{Name: in.Name, StartLine: in.StartLine, Wrapper: in.Wrapper})
		w.calls = append(w.calls, in.Call)
		w.frames[i] = int32(len(w.calls))
	}
	return w.frames[i] - 1
}

// Refer says that the next instruction refers to a symbol.
func (w *Writer) Refer(kind object.RelocKind, sym *ir.Symbol, addend int64) {
	w.Relocs = append(w.Relocs, Reloc{Offset: w.PC(), Kind: kind, Sym: sym, Addend: addend})
}

// markInlinedCalls ends the code with an instruction for each inlined call,
// which has the position of that call and never runs. The runtime finds the
// caller of an inlined frame through such an instruction.
func (w *Writer) markInlinedCalls(e Encoder) {
	for i := 0; i < len(w.calls); i++ { // a caller may be inlined itself
		w.At(w.calls[i])
		w.info.Inlined[i].CallPC = w.PC()
		e.Trap()
	}
	// A return address must lie inside the function even if its call comes last.
	w.At(w.EntryPos())
	e.Trap()
}

// Finish returns the function, whose final text is given. An ISA that has
// resized instructions gives final, which maps an offset in w.Text to one in text.
func (w *Writer) Finish(text []byte, align int, final func(int32) int32) *Func {
	if final != nil {
		for _, values := range w.info.Tables {
			for i := range values {
				values[i].PC = final(values[i].PC)
			}
		}
		for i := range w.Relocs {
			w.Relocs[i].Offset = final(w.Relocs[i].Offset)
		}
		for i := range w.info.Inlined {
			w.info.Inlined[i].CallPC = final(w.info.Inlined[i].CallPC)
		}
		w.info.DeferReturn = final(w.info.DeferReturn)
	}
	w.info.Size = int32(len(text))
	defer w.reset()
	return &Func{Sym: w.Code.Func.Sym, Text: text, Align: align, Relocs: slices.Clone(w.Relocs), Tables: w.info.Encode()}
}

// reset keeps the buffers, and no pointer into the program.
func (w *Writer) reset() {
	clear(w.Relocs)
	clear(w.later)
	tables := w.info.Tables
	for i := range tables {
		tables[i] = tables[i][:0]
	}
	*w = Writer{Text: w.Text, Relocs: w.Relocs[:0], places: w.places[:0], later: w.later[:0], info: abi.FuncInfo{Tables: tables}}
}

// Needs reports whether the function has write barriers, whose slow path is a
// call without a stack check of its own, and whether it is given a funcval.
func Needs(f *ir.Func) (barrier, context bool) {
	for v := range f.All {
		barrier = barrier || v.Flags&ir.Barrier != 0
		context = context || v.Op == ir.OpContext
	}
	return barrier, context
}
