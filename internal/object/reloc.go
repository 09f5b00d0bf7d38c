package object

// A Reloc is a place in a function's text that refers to Symbol, plus Addend.
type Reloc struct {
	Offset int32
	Symbol SymbolID
	Kind   RelocKind
	Addend int64
}

// A RelocKind says what the code does with a symbol.
type RelocKind uint8

const (
	// The offset of these is that of an instruction, which an Arch patches.
	Call    RelocKind = iota // or a jump; through a veneer if the symbol is out of reach
	Address                  // loaded from a word nearby if the symbol is out of reach

	// The rest are plain fields, and the offset is that of the field. Mostly assembly has them.
	Relative   // four bytes: the distance from their end, which must fit
	Absolute32 // four bytes: the symbol's value, which is an offset and no address
	Absolute64 // eight bytes: the address
)

// An Arch is what the linker must know about an instruction set. A back end
// supplies it, because only the back ends know opcodes.
type Arch struct {
	CallReach, AddressReach uintptr
	Fill                    byte // between functions; traps

	// Veneer returns code that jumps to target and leaves the arguments alone.
	Veneer func(target uintptr) []byte
	// Patch makes the instruction at the start of text, which will run at pc,
	// refer to target or, if indirect, to the address that is stored there.
	Patch func(text []byte, pc uintptr, kind RelocKind, target uintptr, indirect bool)
}
