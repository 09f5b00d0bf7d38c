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
	// If the session cannot be had, there is just nothing to offer.
	_ = s.exclusive(ctx, func() error {
		if operand, ok := strings.CutSuffix(before, "."); ok {
			names = s.members(ctx, trailingOperand(operand))
		} else {
			names = s.topLevelNames(ctx)
		}
		return nil
	})
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, word) })
	slices.Sort(names)
	return word, slices.Compact(names)
}

func isNamePart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// trailingOperand returns the primary expression that text ends in, such as a.b(c)[d].
// It reads the tokens backwards, up to the name or literal that starts the expression.
func trailingOperand(text string) string {
	// The scanner may have put a semicolon at the end.
	lexemes := slices.DeleteFunc(scanText(text).lexemes, func(l lexeme) bool { return l.offset >= len(text) })
	start := len(text)
	for i := len(lexemes) - 1; i >= 0; i-- {
		l := lexemes[i]
		switch {
		case isCloser(l.tok):
			// Go back to the bracket that this one closes.
			i--
			for i > 0 && lexemes[i].depth > l.depth {
				i--
			}
			start = lexemes[max(i, 0)].offset
		case l.tok == token.IDENT && i > 0 && lexemes[i-1].tok == token.PERIOD:
			i-- // a selector; skip its dot too
		case l.tok.IsLiteral(): // identifiers are included
			return text[l.offset:]
		default:
			return text[start:]
		}
	}
	return text[start:]
}

// topLevelNames returns all that can start an operand or a statement.
func (s *Session) topLevelNames(ctx context.Context) []string {
	names := types.Universe.Names()
	for tok := token.BREAK; tok.IsKeyword(); tok++ {
		names = append(names, tok.String())
	}
	names = slices.AppendSeq(names, maps.Keys(s.top.bindings))
	names = slices.AppendSeq(names, maps.Keys(s.packages.host))
	names = slices.AppendSeq(names, maps.Keys(s.packages.inModule(ctx)))
	// Drop the keys of methods and held declarations, and directory names such as go-cmp.
	return slices.DeleteFunc(names, func(name string) bool { return !token.IsIdentifier(name) && !token.IsKeyword(name) })
}

// packagesNamed returns the paths of the packages that name could stand for.
func (s *Session) packagesNamed(ctx context.Context, name string) []string {
	b := s.top.bindings[name]
	switch {
	case b == nil:
		return slices.Concat(s.packages.host[name], s.packages.inModule(ctx)[name])
	case b.path != "":
		return []string{b.path}
	}
	return nil
}

// members returns what can be selected from an operand.
func (s *Session) members(ctx context.Context, operand string) (names []string) {
	if paths := s.packagesNamed(ctx, operand); paths != nil {
		for _, path := range paths {
			names = append(names, s.loader.Exports(ctx, path)...)
		}
		return names
	}
	tv, err := s.checkOperand(ctx, Input{Name: "completion", Text: operand})
	if err != nil {
		return nil
	}
	names = memberNames(tv.Type, make(map[types.Type]bool))
	// The checker knows which of those are hidden or ambiguous.
	return slices.DeleteFunc(names, func(name string) bool {
		obj, _, _ := types.LookupFieldOrMethod(tv.Type, tv.Addressable(), types.NewPackage("main", "main"), name)
		_, isField := obj.(*types.Var)
		return obj == nil || !isVisible(obj) || isField && tv.IsType()
	})
}

// memberNames returns the names of the fields and methods of t and of all that it embeds.
func memberNames(t types.Type, seen map[types.Type]bool) (names []string) {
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
			names = append(names, field.Name())
			if field.Embedded() {
				names = append(names, memberNames(field.Type(), seen)...)
			}
		}
	}
	return names
}
