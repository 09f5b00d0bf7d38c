package repl

import (
	"go/token"
	"slices"
	"strings"
)

// OperandsAt returns the names and selectors that a user may be asking about, whose cursor is at an
// offset in some text, the likeliest first: the one that the cursor touches, and then the
// functions whose arguments it is among.
//
//	fmt.Println(max(p.X‸, 2))      p.X, max, fmt.Println
func OperandsAt(text string, offset int) []string {
	// The rest of a name counts too.
	rest := strings.TrimLeftFunc(text[offset:], isNamePart)
	text = strings.TrimSuffix(text, rest)
	// A cursor just after a call is as good as inside it.
	text = strings.TrimSuffix(text, ")")

	operands := []string{trailingOperand(text)}
	var open []lexeme // the brackets around the cursor, the innermost last
	for _, l := range scanText(text).lexemes {
		if _, opens := closers[l.tok]; opens {
			open = append(open, l)
		} else if isCloser(l.tok) && len(open) > 0 {
			open = open[:len(open)-1]
		}
	}
	for _, l := range slices.Backward(open) {
		if l.tok == token.LPAREN {
			operands = append(operands, trailingOperand(text[:l.offset]))
		}
	}
	return slices.DeleteFunc(operands, func(operand string) bool { return !endsInName(operand) })
}

// endsInName reports whether an operand is a name or a selector, and not a literal, a call or nothing.
func endsInName(operand string) bool {
	last := operand[strings.LastIndexByte(operand, '.')+1:]
	return token.IsIdentifier(strings.TrimSpace(last))
}
