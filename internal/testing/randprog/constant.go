package randprog

import (
	"fmt"
	"strconv"
)

// constant returns a typed constant of the basic type t. Most lie at an edge of the type's range or of some
// instruction's immediate.
func (g *generator) constant(t *typ) string {
	switch t.kind {
	case boolKind:
		return g.oneOf("true", "false")
	case intKind:
		return t.convert(t.format(g.integerBits(t)))
	case floatKind:
		return t.convert(g.floatConstant(t.bits))
	case complexKind:
		return t.convert(fmt.Sprintf("complex(%s, %s)", g.floatConstant(t.bits/2), g.floatConstant(t.bits/2)))
	}
	return strconv.Quote(pick(g, stringConstants))
}

var stringConstants = []string{
	"", "a", "b", "ab", "abc", "abd", "four", "seven77", "eight888", "eight889", "nine99999", "sixteen sixteen!",
	"héllo", "世界", "\U0001f331", "\x00", "\xff\xfe", "a\xe4\xb8", "a string longer than a small buffer is",
}

// integerBits returns an interesting bit pattern of t's width, zero-extended.
func (g *generator) integerBits(t *typ) uint64 {
	var x uint64
	switch g.rand.IntN(8) {
	case 0, 1:
		x = uint64(g.between(-2, 10))
	case 2:
		x = uint64(g.between(-130, 260))
	case 3:
		x = 1<<(t.bits-1) + uint64(g.between(-1, 1))
	case 4:
		x = 1<<g.rand.IntN(t.bits) + uint64(g.between(-1, 1))
	case 5:
		x = -(1 << pick(g, []int{7, 8, 12, 15, 16, 24, 31, 32})) + uint64(g.between(-1, 1))
		if g.chance(50) {
			x = -x
		}
	case 6: // a repeated run of ones, as arm64 encodes in a logical instruction
		x = uint64(uint8(0xff<<g.rand.IntN(8))>>g.rand.IntN(8)) * 0x0101010101010101
	default:
		x = g.rand.Uint64() >> g.rand.IntN(40)
	}
	return t.truncate(x)
}

func (t *typ) truncate(x uint64) uint64 { return x << (64 - t.bits) >> (64 - t.bits) }

// format returns the literal for a bit pattern of the integer type t.
func (t *typ) format(x uint64) string {
	if t.signed {
		return fmt.Sprint(int64(x<<(64-t.bits)) >> (64 - t.bits))
	}
	return fmt.Sprint(t.truncate(x))
}

// divisor returns a constant that is not zero.
func (g *generator) divisor(t *typ) string {
	x := g.integerBits(t)
	if x == 0 || g.chance(30) {
		x = pick(g, []uint64{3, 5, 6, 7, 10, 14, 19, 25, 60, 100, 127})
	}
	return t.format(x)
}

func (g *generator) floatConstant(bits int) string {
	switch {
	case g.chance(60):
		return fmt.Sprint(float64(g.between(-40, 40)) / pick(g, []float64{1, 1, 2, 8, 10, 3}))
	case bits == 64 && g.chance(30):
		return g.oneOf("0x1p-1074", "0x1p-1022", "0x1.fffffffffffffp1023", "9007199254740993", "1e100", "-1e-100")
	}
	return g.oneOf("0", "1", "-1", "2", "0.5", "0x1p-149", "0x1.fffffep127", "16777217", "0x1p31", "-0x1p31", "0x1p32", "0x1p63", "0x1p64")
}
