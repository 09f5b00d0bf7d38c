package repl

import (
	"context"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"unicode"
)

// Complete returns the unfinished name that line ends in, which may be empty, and
// the names that it could become, sorted. After a dot, those are the members of a
// package or the fields and methods of an expression. It runs nothing.
func (s *Session) Complete(ctx context.Context, line string) (word string, names []string) {
	before := strings.TrimRightFunc(line, isNamePart)
	word = line[len(before):]
	_ = s.exclusive(ctx, func() error {
		if operand, ok := strings.CutSuffix(before, "."); ok {
			names = s.members(ctx, trailingOperand(operand))
		} else {
			names = s.names(ctx)
		}
		return nil
	})
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, word) })
	slices.Sort(names)
	return word, slices.Compact(names)
}

func isNamePart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// trailingOperand returns the primary expression that text ends in, such as a.b(c)[d].
func trailingOperand(text string) string {
	// The scanner may have put a semicolon at the end.
	lexemes := slices.DeleteFunc(scanText(text).lexemes, func(l lexeme) bool { return l.offset >= len(text) })
	start := len(text)
	for i := len(lexemes) - 1; i >= 0; i-- {
		switch l := lexemes[i]; {
		case l.tok == token.RPAREN || l.tok == token.RBRACK || l.tok == token.RBRACE:
			for i--; i > 0 && lexemes[i].depth > l.depth; {
				i--
			}
			start = lexemes[max(i, 0)].offset
		case l.tok == token.IDENT && i > 0 && lexemes[i-1].tok == token.PERIOD:
			i--
		case l.tok.IsLiteral():
			return text[l.offset:]
		default:
			return text[start:]
		}
	}
	return text[start:]
}

// names returns all that can start an operand or a statement.
func (s *Session) names(ctx context.Context) []string {
	names := types.Universe.Names()
	for tok := token.BREAK; tok.IsKeyword(); tok++ {
		names = append(names, tok.String())
	}
	names = slices.AppendSeq(names, maps.Keys(s.top.bindings))
	names = slices.AppendSeq(names, maps.Keys(s.catalog.host))
	names = slices.AppendSeq(names, maps.Keys(s.catalog.inModule(ctx)))
	return slices.DeleteFunc(names, func(name string) bool { return !token.IsIdentifier(name) && !token.IsKeyword(name) })
}

// members returns what can be selected from an operand.
func (s *Session) members(ctx context.Context, operand string) (names []string) {
	paths := slices.Concat(s.catalog.host[operand], s.catalog.inModule(ctx)[operand])
	if b := s.top.bindings[operand]; b != nil && b.path != "" {
		paths = []string{b.path}
	} else if b != nil {
		paths = nil
	}
	for _, path := range paths {
		names = append(names, s.loader.Exports(ctx, path)...)
	}
	if paths != nil {
		return names
	}
	tv, err := s.operand(ctx, Input{Name: "completion", Text: operand})
	if err != nil {
		return nil
	}
	// The checker knows which of the candidates are hidden or ambiguous.
	return slices.DeleteFunc(candidates(tv.Type, make(map[types.Type]bool)), func(name string) bool {
		obj, _, _ := types.LookupFieldOrMethod(tv.Type, tv.Addressable(), types.NewPackage("main", "main"), name)
		_, isField := obj.(*types.Var)
		return obj == nil || !isVisible(obj) || isField && tv.IsType()
	})
}

// candidates returns the names of the fields and methods of t and of all that it embeds.
func candidates(t types.Type, seen map[types.Type]bool) (names []string) {
	if p, ok := t.Underlying().(*types.Pointer); ok {
		t = p.Elem()
	}
	if named, ok := types.Unalias(t).(*types.Named); ok {
		if seen[named.Origin()] {
			return nil
		}
		seen[named.Origin()] = true
		for m := range named.Methods() {
			names = append(names, m.Name())
		}
	}
	switch t := t.Underlying().(type) {
	case *types.Interface:
		for m := range t.Methods() {
			names = append(names, m.Name())
		}
	case *types.Struct:
		for field := range t.Fields() {
			if names = append(names, field.Name()); field.Embedded() {
				names = append(names, candidates(field.Type(), seen)...)
			}
		}
	}
	return names
}
