package emit

import (
	"encoding/binary"
	"slices"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/object/abi"
)

// A traceback prints each argument from its home; see regalloc/home.go. One that came in a
// register is there only if every path has spilled it, and otherwise gets a question mark:
//
//	func f(a, b int) int { g(); return a }      main.f(0x1, 0x7ffc?)
//
// This file keeps the table that says which.

// An argSet has a bit for each scalar of the ArgInfo that lies in the spill area.
type argSet uint16

// argLiveness is the state of a Writer for that.
type argLiveness struct {
	homes   []int64  // the offset for each bit of an argSet
	atStart []argSet // what has been stored, by block ID; nil if nothing ever is
	stored  argSet   // as of the next instruction
	listed  []argSet // in the order of the ArgLiveInfo
}

// maxArgSets keeps an ArgLiveInfo under 256 bytes. Past it, all is marked as doubtful.
const maxArgSets = 100

// describeArgs starts the tables for the function's arguments. Tracebacks hide a wrapper, so that needs none.
func (w *Writer) describeArgs() {
	f := w.Code.Func
	if f.Wrapper {
		return
	}
	w.info.ArgInfo = f.Sig.ArgInfo
	first := slices.IndexFunc(f.Sig.In, func(p ir.Piece) bool { return p.Reg != ir.OnStack })
	if first < 0 {
		return
	}
	spillArea := f.Sig.In[first].Offset
	for offset := range f.Sig.ArgInfo.Offsets {
		if offset >= spillArea {
			w.args.homes = append(w.args.homes, offset)
		}
	}
	if w.args.homes == nil {
		return
	}
	w.info.ArgLiveInfo = abi.ArgLiveInfo{byte(spillArea)}
	w.setStoredArgs(0)
	w.findStoredArgs()
}

// argStoredBy returns the argument that in spills, as a set, and its home.
func (w *Writer) argStoredBy(in *regalloc.Inst) (argSet, ir.Piece) {
	if in.Kind != regalloc.Spill {
		return 0, ir.Piece{}
	}
	home, ok := w.Code.Home(in.V)
	bit := slices.Index(w.args.homes, home.Offset)
	if !ok || bit < 0 {
		return 0, ir.Piece{}
	}
	return 1 << bit, home
}

// findStoredArgs works out what has been stored on all the paths to each block.
func (w *Writer) findStoredArgs() {
	f := w.Code.Func
	stores := make([]argSet, f.NumBlocks())
	var anywhere argSet
	for _, b := range w.Code.Order {
		code := &w.Code.Blocks[b.ID]
		for _, insts := range [...][]regalloc.Inst{code.Insts, code.Edge} {
			for i := range insts {
				arg, _ := w.argStoredBy(&insts[i])
				stores[b.ID] |= arg
			}
		}
		anywhere |= stores[b.ID]
	}
	if anywhere == 0 {
		return
	}

	// Start from the best case, and take away what some predecessor lacks.
	atStart := slices.Repeat([]argSet{anywhere}, f.NumBlocks())
	atStart[f.Entry().ID] = 0
	for changed := true; changed; {
		changed = false
		for _, b := range f.CFG().Order {
			before := atStart[b.ID]
			for _, pred := range b.Preds {
				atStart[b.ID] &= atStart[pred.ID] | stores[pred.ID]
			}
			changed = changed || atStart[b.ID] != before
		}
	}
	w.args.atStart = atStart
}

// setStoredArgs says which arguments are in their homes from the next instruction on.
func (w *Writer) setStoredArgs(set argSet) {
	a := &w.args
	if a.homes == nil {
		return
	}
	a.stored = set
	i := slices.Index(a.listed, set)
	if i < 0 && len(a.listed) < maxArgSets {
		i = len(a.listed)
		a.listed = append(a.listed, set)
		w.info.ArgLiveInfo = binary.LittleEndian.AppendUint16(w.info.ArgLiveInfo, uint16(set))
	}
	const headerSize, setSize = 1, 2
	w.Set(abi.PCArgLive, int32(headerSize+setSize*max(i, 0))) // The first set is the empty one.
}

// writeSpill writes a Spill, and sees to it that a parameter gets to its home.
func (w *Writer) writeSpill(e Encoder, in *regalloc.Inst) {
	arg, home := w.argStoredBy(in)
	isNew := arg&^w.args.stored != 0
	if isNew && !w.Code.Frame.SpillsToHome(in.V) {
		e.StoreArg(home, in.Src[0])
	}
	e.Spill(in.V, in.Src[0])
	if isNew {
		w.setStoredArgs(w.args.stored | arg)
	}
}
