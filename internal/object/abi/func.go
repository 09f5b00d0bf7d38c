package abi

import (
	"encoding/binary"
	"runtime"
)

// A PCTable is one of the tables that map a function's offsets to values. The runtime
// reads them to learn, for any instruction, its line, its frame's size, its stack map
// and so on. A table lists only where the value changes:
//
//	PCLine: {0, 10}, {12, 11}     offsets 0 to 11 are line 10, and the rest is line 11
type PCTable uint8

const (
	PCUnsafe   PCTable = iota // SafePoint or UnsafePoint
	PCStackMap                // an index into FuncInfo.Locals and Args
	PCInline                  // an index into FuncInfo.Inlined, or -1
	PCArgLive                 // an index into FuncInfo.ArgLiveInfo
	PCBounds                  // see Bounds.PCData
	PCSP                      // the distance from SP to the return address; the first table that is not pcdata
	PCFile                    // an index into FuncInfo.Files
	PCLine
	NumPCTables
)

// The values of PCUnsafe.
const (
	SafePoint   = -1
	UnsafePoint = -2 // no asynchronous preemption here
)

// A PCValue says that a table has Value from offset PC on. Before the first, it has -1.
type PCValue struct{ PC, Value int32 }

// A FuncInfo is what the runtime must know about a function.
type FuncInfo struct {
	FuncHeader
	Tables [NumPCTables][]PCValue
}

// A FuncHeader is the part of a FuncInfo that does not vary with the program counter.
type FuncHeader struct {
	Name        string
	StartLine   int32
	Wrapper     bool // hidden from tracebacks, runtime.Caller and recover
	Flags       FuncFlags
	Size        int32
	ArgSize     int32
	DeferReturn int32 // the offset of the call at which a recovered frame resumes, or 0
	Files       []string

	// The stack maps say which words hold live pointers. Map 0 applies while morestack
	// runs. Bit 0 is the word with the lowest address. The last word of Locals lies just
	// below varp, which is the runtime's name for the top of a frame's locals.
	Args, Locals StackMaps
	Objects      []StackObject // in order of address
	Inlined      []InlinedCall
	OpenDefers   OpenDefers // zero if it has none

	// These are for tracebacks, and may be empty.
	ArgInfo     ArgInfo
	ArgLiveInfo ArgLiveInfo
}

// FuncFlags are the runtime's marks for a function that is written in assembly.
type FuncFlags uint8

const (
	FuncTopFrame FuncFlags = 1 << iota // unwinding stops at it
	FuncWritesSP                       // a profile or a signal cannot unwind through it
	FuncAssembly                       // it is never preempted asynchronously
)

// ArgSizeUnknown is the ArgSize of assembly that does not declare one.
const ArgSizeUnknown = -1 << 31

// StackNoSplit is how many bytes of stack the functions without a stack check may use between them.
const StackNoSplit = 800

// StackMaps is a list of bitmaps of Words bits each, padded to whole bytes.
type StackMaps struct {
	Count, Words int32
	Bits         []byte
}

// A StackObject is a local that the collector scans if a live pointer reaches it.
type StackObject struct {
	Offset         int32 // from varp, so negative
	Size, PtrBytes int32
	Mask           []byte
}

// An InlinedCall is a frame that has no return address of its own.
type InlinedCall struct {
	Name      string
	StartLine int32
	Wrapper   bool
	CallPC    int32 // the offset of an instruction that has the position of the call
}

// OpenDefers says how far below varp a frame keeps its open-coded defers.
type OpenDefers struct {
	Bits  int32 // the byte that has a bit for each defer statement that has been reached
	Funcs int32 // the first of the deferred function values
}

// FuncTables is a FuncInfo with its pc-value tables in the runtime's encoding.
type FuncTables struct {
	FuncHeader
	PCTab  []byte
	Starts [NumPCTables]int32 // of each table in PCTab, or -1 for an empty one
}

// Encode packs the pc-value tables.
func (f *FuncInfo) Encode() *FuncTables {
	entries := 0
	for _, values := range f.Tables {
		entries += len(values)
	}
	// An entry is two numbers, and most numbers take one byte.
	room := 2*entries + 4*len(f.Tables)
	t := &FuncTables{FuncHeader: f.FuncHeader, PCTab: make([]byte, 0, room)}
	for i, values := range f.Tables {
		t.Starts[i] = -1
		if len(values) > 0 {
			t.Starts[i] = int32(len(t.PCTab))
			t.PCTab = appendPCTable(t.PCTab, values, f.Size, pcQuantum())
		}
	}
	return t
}

// Value returns what a table says at an offset in the function, as runtime.pcvalue would.
func (t *FuncTables) Value(table PCTable, pc int32) int32 {
	if t.Starts[table] < 0 {
		return -1
	}
	rest := t.PCTab[t.Starts[table]:]
	value := int64(-1)
	end := int32(0) // of the instructions that have value
	for end <= pc {
		change, n := binary.Varint(rest)
		length, m := binary.Uvarint(rest[n:])
		value += change
		end += int32(length) * pcQuantum()
		rest = rest[n+m:]
	}
	return int32(value)
}

// appendPCTable encodes a table for runtime.step. For each run of instructions with one
// value it writes the change of value and the run's length in units. A change of zero
// ends the table, except at the start, so equal neighbours must make one run.
func appendPCTable(out []byte, values []PCValue, size, unit int32) []byte {
	written := int32(-1) // the value of the last run in out
	run := PCValue{PC: 0, Value: -1}
	endRun := func(end int32) {
		out = binary.AppendVarint(out, int64(run.Value-written))
		out = binary.AppendUvarint(out, uint64((end-run.PC)/unit))
		written = run.Value
	}
	for i, v := range values {
		coversNothing := v.PC == size || i+1 < len(values) && values[i+1].PC == v.PC
		if coversNothing || v.Value == run.Value {
			continue
		}
		if v.PC > run.PC {
			endRun(v.PC)
		}
		run = v
	}
	endRun(size)
	return append(out, 0)
}

// pcQuantum returns the unit in which tables count the program counter: the size of the shortest instruction.
func pcQuantum() int32 {
	if runtime.GOARCH == "arm64" {
		return 4
	}
	return 1
}
