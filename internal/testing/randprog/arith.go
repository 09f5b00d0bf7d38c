package randprog

import (
	"fmt"
	"math"
)

func (g *generator) integerOperation(t *typ, depth int) string {
	return g.choose(
		form{30, func() string { return g.binary(t, depth, "+", "+", "-", "-", "*", "&", "|", "^", "^", "&^") }},
		form{10, func() string { return fmt.Sprintf("(%s %s)", g.varying(t, depth), g.division(t, "", depth)) }},
		form{10, func() string { return fmt.Sprintf("(%s %s)", g.varying(t, depth), g.shift(t, "", depth)) }},
		form{4, func() string { return fmt.Sprintf("(%s%s)", g.oneOf("-", "^"), g.varying(t, depth)) }},
		form{14, func() string { return t.convert(g.varying(g.integerType(), depth+g.rand.IntN(2))) }},
		form{3, func() string { return g.minMax(t, depth) }},
		form{6, func() string { return g.idiom(t, depth) }},
		form{5, func() string { return t.convert(g.bitsCall(depth)) }},
		form{3, func() string { return g.floatToInteger(t, depth) }},
		form{4, func() string { return t.convert(g.measure(depth)) }},
	)
}

// division returns an operator, with the suffix, and a right operand that is not zero.
func (g *generator) division(t *typ, suffix string, depth int) string {
	op := g.oneOf("/", "%") + suffix
	if g.chance(65) {
		return op + " " + g.divisor(t)
	}
	return fmt.Sprintf("%s (%s | %d)", op, g.varying(t, depth), 1<<g.rand.IntN(2))
}

// shift returns an operator, with the suffix, and a count that is not negative but may exceed t's width.
func (g *generator) shift(t *typ, suffix string, depth int) string {
	return g.oneOf("<<", ">>") + suffix + " " + g.choose(
		form{4, func() string { return fmt.Sprint(g.rand.IntN(t.bits)) }},
		form{2, func() string { return fmt.Sprint(pick(g, []int{1, t.bits - 1, t.bits, t.bits + 1, 32, 64, 256})) }},
		form{4, func() string {
			return fmt.Sprintf("(%s & %d)", g.varying(g.integerType(), depth), pick(g, []int{7, 15, 31, 63, 127}))
		}},
		form{1, func() string { return g.varying(pick(g, unsignedTypes), depth) }},
	)
}

// idiom returns a pattern that compilers rewrite, or a near miss of one. Chance alone would seldom repeat
// an operand in just the right places.
func (g *generator) idiom(t *typ, depth int) string {
	x, y, k := g.atom(t), g.varying(t, depth), g.between(1, t.bits-1)
	return g.choose(
		form{2, func() string {
			return fmt.Sprintf("(%s<<%d %s %[1]s>>%[4]d)", x, k, g.oneOf("|", "^", "+"), t.bits-k+g.rand.IntN(5)/4)
		}},
		form{2, func() string {
			return fmt.Sprintf("(%s + %s*%s + %s)", x, y, g.oneOf("2", "3", "4", "8", "9"), g.constant(t))
		}},
		form{1, func() string { return fmt.Sprintf("(%s << %d >> %d)", y, k, pick(g, []int{k, g.rand.IntN(t.bits)})) }},
		form{1, func() string { return fmt.Sprintf("(%s >> %d & %d)", y, k, 1<<g.between(1, 7)-1) }},
		form{1, func() string { return fmt.Sprintf("(%s %s (%[1]s - 1))", x, g.oneOf("&", "^", "|")) }},
		form{1, func() string { return fmt.Sprintf("(%s %s %[1]s)", x, g.oneOf("-", "^", "&", "|", "&^", "+")) }},
		form{1, func() string { return fmt.Sprintf("(%s - %[1]s/%[2]s*%[2]s)", x, t.convert(g.divisor(t))) }},
		form{1, func() string {
			return fmt.Sprintf("(%s %s (%s(1) << (%s & 63)))", x, g.oneOf("&", "|", "^", "&^"), t, y)
		}},
		form{2, func() string {
			op := g.oneOf("+", "-", "*", "&", "|", "^")
			return fmt.Sprintf("((%s %s %s) %[2]s %[4]s)", y, op, g.constant(t), g.constant(t))
		}},
	)
}

// bitsCall returns a call of a math/bits function, which has some integer type.
func (g *generator) bitsCall(depth int) string {
	t := pick(g, unsignedTypes)
	x := g.varying(t, depth)
	switch {
	case g.chance(20):
		return fmt.Sprintf("bits.RotateLeft%d(%s, %s)", t.bits, x, g.expr(intType, 0))
	case g.chance(15) && t.bits > 8:
		return fmt.Sprintf("bits.ReverseBytes%d(%s)", t.bits, x)
	}
	return fmt.Sprintf("bits.%s%d(%s)", g.oneOf("LeadingZeros", "TrailingZeros", "OnesCount", "Len", "Reverse"), t.bits, x)
}

// wideArithmetic calls one of the math/bits functions that have two results.
func (g *generator) wideArithmetic() string {
	t := pick(g, []*typ{uint32Type, uint64Type, uint64Type})
	x, y, z := g.value(t), g.value(t), g.varying(t, 1)
	name := g.oneOf("Add", "Sub", "Mul", "Div")
	args := x + ", " + y
	switch name {
	case "Add", "Sub":
		args += ", " + z + "&1"
	case "Div": // the high word must be less than the divisor
		args = fmt.Sprintf("%s%%(%s|1), %s, %[2]s|1", x, z, y)
	}
	return fmt.Sprintf("%s, %s := bits.%s%d(%s)\n", g.bind(t), g.bind(t), name, t.bits, args)
}

// floatToInteger converts only values in range; the others are left to the implementation.
func (g *generator) floatToInteger(t *typ, depth int) string {
	lo, hi := 0.0, math.Ldexp(1, t.bits)
	if t.signed {
		lo, hi = -hi/2, hi/2
	}
	hi -= hi / (1 << 20) // still below the limit once rounded to float32
	x := fmt.Sprintf("clamp(float64(%s), %x, %x)", g.varying(g.typeOfKind(floatKind), depth), lo, hi)
	return t.convert(pick(g, floatTypes).convert(x))
}

// measure returns an expression of some integer type that is computed from a value of another kind.
func (g *generator) measure(depth int) string {
	return g.choose(
		form{3, func() string { return "len(" + g.varying(g.typeOfKind(stringKind, sliceKind, mapKind), depth) + ")" }},
		form{2, func() string { return "sumBool(" + g.varying(boolType, depth+1) + ")" }},
		form{1, func() string {
			if g.fn.meddler != nil {
				return "" // s might change after its length is taken
			}
			s := g.atom(stringType)
			return fmt.Sprintf(`(%s + "!")[%s%%uint(len(%[1]s)+1)]`, s, g.atom(uintType))
		}},
		form{2, func() string {
			t := pick(g, g.types)
			return t.sum(g.varying(t, depth))
		}},
	)
}

// floatOperation uses only operations that IEEE 754 rounds exactly. Each result is converted explicitly,
// which forbids fusing it with the next.
func (g *generator) floatOperation(t *typ, depth int) string {
	return t.convert(g.choose(
		form{12, func() string { return g.binary(t, depth, "+", "-", "*") }},
		form{2, func() string { return g.varying(t, depth) + " / " + g.varying(t, depth) }},
		form{1, func() string { return g.varying(t, depth) + " / " + g.oneOf("2", "-4", "0.125", "3", "10") }},
		form{1, func() string { return "-" + g.varying(t, depth) }},
		form{2, func() string { return g.minMax(t, depth) }},
		form{4, func() string { return g.varying(g.integerType(), depth) }},
		form{2, func() string { return g.varying(g.typeOfKind(floatKind), depth) }},
		form{1, func() string { return g.oneOf("inf", "-inf", "nan", "negZero") }},
		form{1, func() string { return g.oneOf("real(", "imag(") + g.varying(g.typeOfKind(complexKind), depth) + ")" }},
		form{3, func() string {
			name := g.oneOf("Sqrt", "Abs", "Floor", "Ceil", "Trunc", "Round", "RoundToEven")
			return fmt.Sprintf("math.%s(%s)", name, g.varying(float64Type, depth))
		}},
		form{1, func() string { return fmt.Sprintf("math.Float32frombits(%s)", g.varying(uint32Type, depth)) }},
		form{1, func() string { // the sign comes from an integer, since that of a NaN is not fixed
			return fmt.Sprintf("math.Copysign(%s, float64(%s))", g.varying(float64Type, depth), g.atom(intType))
		}},
	))
}

// complexOperation multiplies only small whole numbers, for which every way of computing a product is exact.
func (g *generator) complexOperation(t *typ, depth int) string {
	part := float64Type
	if t.bits == 64 {
		part = float32Type
	}
	whole := func() string {
		return fmt.Sprintf("complex(%s(%s), %[1]s(%[3]s))", part, g.atom(uint8Type), g.atom(uint8Type))
	}
	return g.choose(
		form{4, func() string { return g.binary(t, depth, "+", "-") }},
		form{3, func() string { return fmt.Sprintf("complex(%s, %s)", g.varying(part, depth), g.expr(part, depth)) }},
		form{1, func() string { return "(-" + g.varying(t, depth) + ")" }},
		form{1, func() string { return t.convert(g.varying(g.typeOfKind(complexKind), depth)) }},
		form{1, func() string { return fmt.Sprintf("(%s * %s)", whole(), whole()) }},
	)
}
