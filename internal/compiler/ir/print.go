package ir

import (
	"fmt"
	"strings"
)

// String prints f, a line for each value, with floating values written out
// where they are used. The text is the same from run to run.
func (f *Func) String() string {
	var s strings.Builder
	fmt.Fprintf(&s, "func %s\n", f.Sym.Name)
	for _, b := range f.Blocks {
		fmt.Fprintf(&s, "%v:", b)
		if len(b.Preds) > 0 {
			fmt.Fprintf(&s, " from %s", join(b.Preds))
		}
		if b.Cold {
			s.WriteString(" (cold)")
		}
		s.WriteByte('\n')
		for _, v := range b.Values {
			fmt.Fprintf(&s, "\t%s\n", v.Describe())
		}
		if b.Control != nil {
			fmt.Fprintf(&s, "\t%s\n", b.Control.Describe())
		}
	}
	return s.String()
}

func join[T fmt.Stringer](list []T) string {
	names := make([]string, len(list))
	for i, x := range list {
		names[i] = x.String()
	}
	return strings.Join(names, ", ")
}

func (b *Block) String() string { return fmt.Sprint("b", b.ID) }

// String returns the name by which other values refer to v.
func (v *Value) String() string {
	switch v.Op {
	case OpConst:
		if v.Type.IsFloat() {
			return fmt.Sprint(v.Float())
		}
		if v.Type == Ptr && v.Aux == 0 {
			return "nil"
		}
		return fmt.Sprint(v.Aux)
	case OpAddr:
		return "&" + v.Sym.Name + displacement(v.Aux)
	case OpSlotAddr:
		return fmt.Sprint("&slot", v.Index, displacement(v.Aux))
	case OpInArgs, OpOutArgs, OpG:
		return v.Op.String() + displacement(v.Aux)
	}
	return fmt.Sprint("v", v.ID)
}

func displacement(off int64) string {
	if off == 0 {
		return ""
	}
	return fmt.Sprintf("%+d", off)
}

// Describe returns v's line in the text of its function.
func (v *Value) Describe() string {
	var s strings.Builder
	if v.Type != Void || v.Op.IsCall() {
		fmt.Fprintf(&s, "v%d = ", v.ID)
	}
	s.WriteString(v.Op.String())
	if v.Width != Full {
		fmt.Fprintf(&s, ".%v", v.Width)
	} else if v.Type != Void {
		fmt.Fprintf(&s, ".%v", v.Type)
	}
	if operands := v.operands(); len(operands) > 0 {
		s.WriteString(" " + strings.Join(operands, ", "))
	}
	if v.IsControl() && len(v.Block.Succs) > 0 {
		s.WriteString(" -> " + join(v.Block.Succs))
	}
	if v.Flags&Barrier != 0 {
		s.WriteString(" (barrier)")
	}
	if v.Flags&Faults != 0 {
		s.WriteString(" (nil check)")
	}
	return s.String()
}

// operands returns the text of v's arguments, and of the fields that its op uses.
func (v *Value) operands() []string {
	var operands []string
	args := v.Args // those that are not written yet
	switch v.Op {
	case OpParam, OpCapture, OpResult, OpGet, OpSet, OpVarDef:
		operands = append(operands, fmt.Sprint("#", v.Index))
	case OpCmp, OpSelect, OpBranch, OpPanicIf:
		operands = append(operands, fmt.Sprint(args[0], " ", v.Cond, " ", args[1]))
		args = args[2:]
	case OpLoad, OpStore, OpOffset:
		index := ""
		if v.Flags&Indexed != 0 {
			index = fmt.Sprintf("+%v*%d", args[len(args)-1], 1<<v.Scale)
			args = args[:len(args)-1]
		}
		operands = append(operands, fmt.Sprintf("[%v%s%s]", args[0], index, displacement(v.Aux)))
		args = args[1:]
	case OpAlloc:
		o := v.Block.Func.Objects[v.Index]
		operands = append(operands, strings.TrimSpace(fmt.Sprintf("%d bytes %s", o.Type.Layout.Size, o.Name)))
	}
	if v.Op == OpMove || v.Op == OpZero {
		operands = append(operands, fmt.Sprint(v.Sym.Layout.Size, " bytes"))
	} else if v.Sym != nil {
		operands = append(operands, v.Sym.Name)
	}
	if len(args) > 0 {
		operands = append(operands, join(args))
	}
	return operands
}
