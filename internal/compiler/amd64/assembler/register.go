package assembler

import (
	"strconv"
	"sync"
)

// A kind is a class of operand. Each is a bit, so that a form can accept several.
type kind uint32

const (
	general  kind = 1 << iota // AX to R15
	lowByte                   // AL to R15B
	highByte                  // AH to BH
	x87                       // F0 to F7
	mmx                       // M0 to M7
	xmm                       // X0 to X31
	ymm                       // Y0 to Y31
	zmm                       // Z0 to Z31
	opmask                    // K0 to K7
	segment                   // ES to GS
	control                   // CR0 to CR15
	debug                     // DR0 to DR7
	tls                       // the pseudo-register TLS

	xmmRange // four registers in a row, such as [X4-X7]
	zmmRange

	memory
	memoryByXMM // memory with a vector of indices, for gathers and scatters
	memoryByYMM
	memoryByZMM

	constant      // $1
	floatConstant // $1.5
	address       // $x+8(FP): where a memory operand lies
	target        // of a jump or a call

	vectors   = xmm | ymm | zmm
	anyMemory = memory | memoryByXMM | memoryByYMM | memoryByZMM
)

// A register is a kind of register and the number that encodes it. The zero value is none.
type register struct {
	kind   kind
	number uint8
}

var (
	regCX  = register{general, 1}
	regCL  = register{lowByte, 1}
	regSP  = register{general, 4}
	regBP  = register{general, 5}
	regR12 = register{general, 12}
	regG   = register{general, 14}
	regFS  = register{segment, 4}
	regGS  = register{segment, 5}
)

// namedRegisters are those without a number in their names, in the order of their encodings.
var namedRegisters = [...]struct {
	kind  kind
	first uint8
	names []string
}{
	{general, 0, []string{"AX", "CX", "DX", "BX", "SP", "BP", "SI", "DI"}},
	{lowByte, 0, []string{"AL", "CL", "DL", "BL", "SPB", "BPB", "SIB", "DIB"}},
	{highByte, 4, []string{"AH", "CH", "DH", "BH"}},
	{segment, 0, []string{"ES", "CS", "SS", "DS", "FS", "GS"}},
	{general, 14, []string{"g"}},
	{tls, 0, []string{"TLS"}},
}

// numberedRegisters are those whose names have a number between a prefix and a suffix.
var numberedRegisters = [...]struct {
	prefix, suffix string
	kind           kind
	first, last    int
}{
	{"R", "", general, 8, 15},
	{"X", "", xmm, 0, 31},
	{"Y", "", ymm, 0, 31},
	{"Z", "", zmm, 0, 31},
	{"K", "", opmask, 0, 7},
	{"R", "B", lowByte, 8, 15},
	{"M", "", mmx, 0, 7},
	{"F", "", x87, 0, 7},
	{"CR", "", control, 0, 15},
	{"DR", "", debug, 0, 7},
}

// registers indexes the registers by name. It is built when it is first needed.
var registers = sync.OnceValue(func() map[string]register {
	byName := make(map[string]register)
	for _, family := range namedRegisters {
		for i, name := range family.names {
			byName[name] = register{family.kind, family.first + uint8(i)}
		}
	}
	for _, family := range numberedRegisters {
		for n := family.first; n <= family.last; n++ {
			byName[family.prefix+strconv.Itoa(n)+family.suffix] = register{family.kind, uint8(n)}
		}
	}
	return byName
})

func registerNamed(name string) (r register, ok bool) {
	r, ok = registers()[name]
	return r, ok
}
