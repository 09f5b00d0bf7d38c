package asmlink

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"
	"sort"

	"github.com/graftgo/graft/internal/compiler/asm"
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// funcAlign is what the toolchain aligns a function to on amd64, which is more than on arm64.
const funcAlign = 32

var relocKinds = [...]object.RelocKind{
	asm.Call:        object.Call,
	asm.Address:     object.Address,
	asm.Relative:    object.Relative,
	asm.ThreadLocal: object.Absolute32,
	asm.Pointer:     object.Absolute64,
}

// function returns a TEXT in the form of compiled code, or its first mistake.
func (s *Set) function(d *definition) (*emit.Func, *asm.Error) {
	t := d.text
	fn := &emit.Func{Sym: d.sym, Text: t.Text, Align: max(t.Align, funcAlign)}
	for _, r := range t.Relocs {
		sym := s.threadLocal
		if r.Kind != asm.ThreadLocal {
			var err error
			if sym, err = s.resolve(r.Symbol, d.file); err != nil {
				return nil, &asm.Error{Pos: positionAt(t, r.Offset), Msg: err.Error()}
			}
		}
		fn.Relocs = append(fn.Relocs, emit.Reloc{Offset: r.Offset, Kind: relocKinds[r.Kind], Sym: sym, Addend: r.Addend})
	}

	info := describe(t)
	var argsErr, localsErr error
	// As in the toolchain, a function gets the maps of its declaration without asking.
	info.Args, argsErr = s.stackMaps(d, cmp.Or(t.ArgMaps, asm.GoArgs))
	info.Locals, localsErr = s.stackMaps(d, t.LocalMaps)
	if err := cmp.Or(s.checkNoSplit(d), argsErr, localsErr); err != nil {
		return nil, &asm.Error{Pos: t.Pos, Msg: err.Error()}
	}
	fn.Tables = info.Encode()
	return fn, nil
}

// positionAt returns the line that the code at offset pc comes from.
func positionAt(t *asm.Text, pc int32) asm.Pos {
	after := sort.Search(len(t.Lines), func(i int) bool { return t.Lines[i].PC > pc })
	return t.Lines[after-1].Pos
}

// describe returns what the runtime must know about t, except for its stack maps.
func describe(t *asm.Text) *abi.FuncInfo {
	info := new(abi.FuncInfo)
	info.FuncHeader = abi.FuncHeader{
		Name:      t.Symbol.Name,
		StartLine: t.Pos.Line,
		Wrapper:   t.Flags&asm.Wrapper != 0,
		Flags:     abi.FuncAssembly,
		Size:      int32(len(t.Text)),
		ArgSize:   t.ArgSize,
	}
	if t.ArgSize == asm.ArgSizeUnknown {
		info.ArgSize = abi.ArgSizeUnknown
	}
	if t.Flags&asm.TopFrame != 0 {
		info.Flags |= abi.FuncTopFrame
	}
	if t.WritesSP {
		info.Flags |= abi.FuncWritesSP
	}

	add := func(table abi.PCTable, pc, value int32) {
		info.Tables[table] = append(info.Tables[table], abi.PCValue{PC: pc, Value: value})
	}
	for _, v := range t.SP {
		add(abi.PCSP, v.PC, v.Value)
	}
	for _, v := range t.StackMaps {
		add(abi.PCStackMap, v.PC, v.Value)
	}
	for _, line := range t.Lines {
		file := slices.Index(info.Files, line.Pos.File)
		if file < 0 {
			file = len(info.Files)
			info.Files = append(info.Files, line.Pos.File)
		}
		add(abi.PCFile, line.PC, int32(file))
		add(abi.PCLine, line.PC, line.Pos.Line)
	}
	return info
}

// stackMaps returns the maps that a FUNCDATA of d names. There are none if it has no such line.
func (s *Set) stackMaps(d *definition, name asm.Symbol) (abi.StackMaps, error) {
	switch name {
	case asm.Symbol{}:
		return abi.StackMaps{}, nil
	case asm.NoPointers:
		return abi.StackMaps{Count: 2}, nil // as many as the arguments have
	case asm.GoArgs:
		if d.text.Symbol.Static {
			return abi.StackMaps{}, nil
		}
		return argumentMaps(s.program.Signature(d.text.Symbol.Name)), nil
	}
	maps, ok := decodeMaps(s.scopeOf(name, d.file)[name.Name])
	if !ok {
		return maps, fmt.Errorf("FUNCDATA names %s, which is not a GLOBL with stack maps", name)
	}
	return maps, nil
}

// argumentMaps returns two maps for a Go declaration, or none without one. The
// first has the arguments. The second adds the results, and applies once the
// function has said GO_RESULTS_INITIALIZED.
func argumentMaps(sig *ir.Signature) abi.StackMaps {
	if sig == nil {
		return abi.StackMaps{}
	}
	words := sig.Size / abi.PtrSize
	maps := abi.StackMaps{Count: 2, Words: int32(words)}
	bitmap := make([]byte, (words+7)/8)
	mark := func(offset int64) {
		word := offset / abi.PtrSize
		bitmap[word/8] |= 1 << (word % 8)
	}
	for _, pieces := range [][]ir.Piece{sig.In, sig.Out} {
		for _, p := range pieces {
			if p.Block != nil {
				for offset := range p.Block.Layout.Pointers {
					mark(p.Offset + offset)
				}
			} else if p.Type == ir.Ptr {
				mark(p.Offset)
			}
		}
		maps.Bits = append(maps.Bits, bitmap...)
	}
	return maps
}

// decodeMaps reads maps that are written out as DATA: their number, the bits in each, and the bitmaps.
func decodeMaps(d *definition) (maps abi.StackMaps, ok bool) {
	const header = 8
	if d == nil || d.datum == nil || d.datum.Size < header {
		return maps, false
	}
	content := make([]byte, d.datum.Size)
	copy(content, d.datum.Bytes)
	count := int64(binary.LittleEndian.Uint32(content))
	words := int64(binary.LittleEndian.Uint32(content[4:]))
	end := header + count*((words+7)/8)
	if end > d.datum.Size {
		return maps, false
	}
	return abi.StackMaps{Count: int32(count), Words: int32(words), Bits: content[header:end]}, true
}
