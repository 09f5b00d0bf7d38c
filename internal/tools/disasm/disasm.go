// Package disasm lists the machine code of a function in this process, be it the
// host's or a loaded one, in the syntax of Go's assembler. Each line has an offset, which
// is also how jumps name their targets, and a position wherever that changes.
//
// Only the command may import it: the decoders' tables are large.
package disasm

import (
	"fmt"
	"path"
	"runtime"
	"strings"

	"github.com/graftgo/graft/internal/process/goabi"
)

// A Listing is the code of one function.
type Listing struct {
	Name  string
	Size  int
	Lines []Line
}

// A Line is an instruction, or a datum among the instructions.
type Line struct {
	Offset int
	File   string // empty for a datum
	Line   int
	Text   string
}

// Func returns the listing of the function that starts at entry, as text.
func Func(entry uintptr) (string, error) {
	l, err := List(entry, func(uintptr) string { return "" })
	if err != nil {
		return "", err
	}
	return l.String(), nil
}

// List decodes the function that starts at entry. The runtime names only
// functions; name gives those of other addresses, or "".
func List(entry uintptr, name func(addr uintptr) string) (*Listing, error) {
	if err := goabi.CheckRelease(); err != nil {
		return nil, err
	}
	code, ok := goabi.CodeAt(entry)
	if !ok || code.Entry != entry {
		return nil, fmt.Errorf("no function starts at %#x", entry)
	}
	f := &function{arch: runtime.GOARCH, entry: uint64(entry), text: code.Text(), name: name}
	lines, err := f.decode()
	for i, l := range lines {
		if f.isCode[l.Offset] {
			pc := entry + uintptr(l.Offset)
			lines[i].File, lines[i].Line = runtime.FuncForPC(pc).FileLine(pc)
		}
	}
	return &Listing{Name: code.Name, Size: len(f.text), Lines: lines}, err
}

// String gives each line its offset, and its position where that changes.
func (l *Listing) String() string {
	positions := make([]string, len(l.Lines))
	widest := 0
	var last Line
	for i, line := range l.Lines {
		if line.File != "" && (line.File != last.File || line.Line != last.Line) {
			positions[i] = fmt.Sprintf("%s:%d", path.Base(line.File), line.Line)
			last = line
			widest = max(widest, len(positions[i]))
		}
	}
	var s strings.Builder
	fmt.Fprintf(&s, "TEXT %s(SB), %d bytes\n", l.Name, l.Size)
	for i, line := range l.Lines {
		fmt.Fprintf(&s, "  %-*s  0x%04x  %s\n", widest, positions[i], line.Offset, line.Text)
	}
	return s.String()
}

// A function is the state of decoding one.
//
// Constants and jump tables lie among the code. Nothing marks them, but the
// instructions that use them come first and give them away.
type function struct {
	arch   string
	entry  uint64
	text   []byte
	name   func(uintptr) string
	isCode map[int]bool // the offsets of the instructions so far
	data   map[int]int  // the size of the datum at an offset, or jumpTable
}

// jumpTable stands for a list of 32-bit distances from its own start to instructions.
const jumpTable = -1

// jumpTableEntrySize is the size of one such distance.
const jumpTableEntrySize = 4

func (f *function) decode() (lines []Line, err error) {
	var instruction func(off int) (text string, size int)
	switch f.arch {
	case "amd64":
		instruction = f.amd64
	case "arm64":
		instruction = f.arm64
	default:
		return nil, fmt.Errorf("cannot disassemble for %s", f.arch)
	}
	f.isCode = make(map[int]bool)
	f.data = make(map[int]int)
	for off := 0; off < len(f.text); {
		size := f.data[off]
		if size == jumpTable {
			cases := f.cases(off)
			lines = append(lines, cases...)
			size = jumpTableEntrySize * len(cases)
		} else if size > 0 {
			lines = append(lines, Line{Offset: off, Text: f.constant(off, size)})
		}
		// No datum is here, or what looked like a jump table has no entries.
		if size == 0 {
			var text string
			text, size = instruction(off)
			lines = append(lines, Line{Offset: off, Text: text})
			f.isCode[off] = true
		}
		off += size
	}
	return lines, nil
}

// within returns the offset of an address in the function.
func (f *function) within(addr uint64) (off int, ok bool) {
	return int(addr - f.entry), addr-f.entry < uint64(len(f.text))
}

// operand returns how an instruction names an address: as an offset if it is in the function.
func (f *function) operand(addr uint64) string {
	if off, ok := f.within(addr); ok {
		return fmt.Sprintf("0x%04x", off)
	}
	if name := f.name(uintptr(addr)); name != "" {
		return name + "(SB)"
	}
	if code, ok := goabi.CodeAt(uintptr(addr)); ok && code.Entry == uintptr(addr) {
		return code.Name + "(SB)"
	}
	if uintptr(addr) == goabi.WriteBarrierFlag() {
		return "runtime.writeBarrier(SB)"
	}
	return fmt.Sprintf("%#x(SB)", addr)
}
