package assembler

import (
	_ "embed"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
)

// table lists the forms of every instruction, sorted by mnemonic and then by
// preference. It stays text until a mnemonic is used, so that it costs nothing
// in a program without assembly. A line is a mnemonic, operands in Go's order,
// and an encoding:
//
//	ADDQ|$s8 rm=r/m|REX.W 83 /0
//	VADDPD|rm=z/m v=z mask? reg=z|EVEX.512.66.0F.W1 58 N=64 bcst=8 round zero
//
// An operand is one of these:
//
//	FIELD=KIND/KIND  goes in a field of the instruction; see fieldNamed and kindNamed
//	$RANGE           a constant; see constantParam
//	AX, CL, X0, ...  a register that the opcode implies
//	mask, mask?      K1 to K7, which the second form lets one leave out
//	rel8, rel32      the target of a jump
//
// The encoding is as in Intel's manual, without what the operands imply. That of
// EVEX ends with the unit of a short displacement (N), the size of an element
// that .BCST repeats, and the other suffixes that the form allows.
//
//go:embed forms.txt
var table string

// A form is one way to encode a mnemonic.
type form struct {
	params []param

	scheme   scheme
	prefixes []byte // legacy only
	opcode   []byte // with its escape bytes, if legacy
	wide     bool   // the W bit of REX, VEX or EVEX
	digit    uint8  // what ModRM.reg holds if no operand does

	// The fields of VEX and EVEX, as they are encoded.
	length, impliedPrefix, opcodeMap uint8

	// EVEX only.
	dispUnit, broadcastUnit int32 // the latter is zero if there is no broadcast
	zeroing, rounding, sae  bool
}

// A scheme is a family of encodings, named for its prefix.
type scheme uint8

const (
	legacy scheme = iota
	vex
	evex
)

// A param says what one operand of a form may be, and where it goes.
type param struct {
	accepts kind
	field   field
	only    register // the register that is implied, if one is

	min, max int64 // of a constant
	size     int   // of a constant or the distance of a jump, in bytes
}

// A field is a place in an instruction that holds an operand.
type field uint8

const (
	implied     field = iota
	inReg             // ModRM.reg
	inRM              // ModRM.rm, with SIB and displacement
	inRegAndRM        // both
	inOpcode          // the low bits of the opcode
	inVVVV            // the extra register of VEX and EVEX
	inMask            // EVEX.aaa
	inImmediate       // the last bytes
	inIs4             // the high bits of the last byte
)

// parsed caches the forms of the mnemonics that have been used.
var parsed sync.Map

// formsOf returns the forms of a mnemonic, or nil if there is no such instruction.
func formsOf(mnemonic string) []form {
	if cached, ok := parsed.Load(mnemonic); ok {
		return cached.([]form)
	}
	first := sort.Search(len(table), func(offset int) bool {
		lineStart := strings.LastIndexByte(table[:offset], '\n') + 1
		name, _, _ := strings.Cut(table[lineStart:], "|")
		return name >= mnemonic
	})
	var forms []form
	for line := range strings.Lines(table[first:]) {
		columns := strings.Split(line, "|")
		if columns[0] != mnemonic {
			break
		}
		forms = append(forms, parseForms(strings.Fields(columns[1]), strings.Fields(columns[2]))...)
	}
	if forms != nil {
		// The key must not keep alive the source that the mnemonic was cut from.
		parsed.Store(strings.Clone(mnemonic), forms)
	}
	return forms
}

// parseForms parses a line of the table. One with an optional mask gives two forms.
func parseForms(operands, encoding []string) []form {
	var f form
	for _, word := range encoding {
		f.parseEncoding(word)
	}
	for _, operand := range operands {
		f.params = append(f.params, parseParam(operand))
	}
	mask := slices.Index(operands, "mask?")
	if mask < 0 {
		return []form{f}
	}
	unmasked := f
	unmasked.params = slices.Concat(f.params[:mask], f.params[mask+1:])
	return []form{unmasked, f}
}

// parseEncoding adds one word of an encoding to f.
func (f *form) parseEncoding(word string) {
	name, value, _ := strings.Cut(word, "=")
	switch {
	case word == "REX.W":
		f.wide = true
	case strings.Contains(word, "VEX."):
		parts := strings.Split(word, ".")
		f.scheme = scheme(indexOf(parts[0], "", "VEX", "EVEX"))
		f.length = indexOf(parts[1], "128", "256", "512")
		f.impliedPrefix = indexOf(parts[2], "NP", "66", "F3", "F2")
		f.opcodeMap = indexOf(parts[3], "", "0F", "0F38", "0F3A")
		f.wide = parts[4] == "W1"
	case word[0] == '/':
		f.digit = parseByte(word[1:], 8)
	case name == "N":
		f.dispUnit = int32(parseByte(value, 10))
	case name == "bcst":
		f.broadcastUnit = int32(parseByte(value, 10))
	case word == "zero":
		f.zeroing = true
	case word == "round":
		f.rounding = true
	case word == "sae":
		f.sae = true
	case f.scheme == legacy && f.opcode == nil && slices.Contains([]string{"66", "67", "F2", "F3"}, word):
		f.prefixes = append(f.prefixes, parseByte(word, 16))
	default:
		f.opcode = append(f.opcode, parseByte(word, 16))
	}
}

func parseParam(text string) param {
	switch {
	case text[0] == '$':
		return constantParam(text)
	case text == "mask", text == "mask?":
		return param{accepts: opmask, field: inMask}
	case text == "rel8":
		return param{accepts: target, size: 1}
	case text == "rel32":
		return param{accepts: target, size: 4}
	}
	if r, ok := registerNamed(text); ok {
		return param{accepts: r.kind, only: r}
	}
	name, kinds, _ := strings.Cut(text, "=")
	p := param{field: fieldNamed(name)}
	for name := range strings.SplitSeq(kinds, "/") {
		p.accepts |= kindNamed(name)
	}
	return p
}

func constantParam(name string) param {
	between := func(min, max int64, size int) param {
		return param{accepts: constant, field: inImmediate, min: min, max: max, size: size}
	}
	switch name {
	case "$1": // implied by the opcode
		return between(1, 1, 0)
	case "$u2":
		return between(0, 3, 1)
	case "$s8":
		return between(math.MinInt8, math.MaxInt8, 1)
	case "$s32":
		return between(math.MinInt32, math.MaxInt32, 4)
	case "$u32":
		return between(0, math.MaxUint32, 4)

	// These may be written with a sign or without.
	case "$ib":
		return between(math.MinInt8, math.MaxUint8, 1)
	case "$i32":
		return between(math.MinInt32, math.MaxUint32, 4)
	case "$i64":
		return between(math.MinInt64, math.MaxInt64, 8)

	// These may also be a complement, as in ANDB $~0x80, AL.
	case "$i8":
		return between(^math.MaxUint8, math.MaxUint8, 1)
	case "$i16":
		return between(^math.MaxUint16, math.MaxUint16, 2)
	case "$l32":
		return between(^math.MaxUint32, math.MaxUint32, 4)
	}
	panic(badTable(name))
}

func fieldNamed(name string) field {
	switch name {
	case "reg":
		return inReg
	case "rm":
		return inRM
	case "reg,rm":
		return inRegAndRM
	case "op":
		return inOpcode
	case "v":
		return inVVVV
	case "is4":
		return inIs4
	}
	panic(badTable(name))
}

var kindNames = [...]struct {
	name string
	kind kind
}{
	{"r", general},
	{"b", general | lowByte | highByte}, // where a byte is wanted, SI means SIB
	{"f", x87}, {"mm", mmx}, {"x", xmm}, {"y", ymm}, {"z", zmm}, {"k", opmask},
	{"seg", segment}, {"cr", control}, {"dr", debug},
	{"x4", xmmRange}, {"z4", zmmRange},
	{"m", memory}, {"vx", memoryByXMM}, {"vy", memoryByYMM}, {"vz", memoryByZMM},
}

func kindNamed(name string) kind {
	for _, k := range kindNames {
		if k.name == name {
			return k.kind
		}
	}
	panic(badTable(name))
}

func indexOf(word string, choices ...string) uint8 {
	i := slices.Index(choices, word)
	if i < 0 {
		panic(badTable(word))
	}
	return uint8(i)
}

func parseByte(word string, base int) uint8 {
	n, err := strconv.ParseUint(word, base, 8)
	if err != nil {
		panic(badTable(word))
	}
	return uint8(n)
}

func badTable(word string) string { return "x86: unknown word in forms.txt: " + word }
