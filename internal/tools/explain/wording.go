package explain

// This file turns names, types and sizes into the words of a note.

import (
	"fmt"
	"go/ast"
	"go/types"
	"strings"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/tools/diagram"
)

// The most characters that a type and an expression may take in a note.
const (
	maxTypeLength = 48
	maxExprLength = 28
)

// local drops the package's own qualifier from the names of its functions and types,
// wherever they are in name: "map[string]*main.T" becomes "map[string]*T".
func (e *explainer) local(name string) string {
	var s strings.Builder
	for name != "" {
		end := strings.IndexAny(name, " *[](){},;&") + 1
		if end == 0 {
			end = len(name)
		}
		// Symbols are qualified by the package's path, and types by its name.
		word, ok := strings.CutPrefix(name[:end], object.Prefix(e.pkg.Path)+".")
		if !ok {
			word = strings.TrimPrefix(word, e.pkg.Types.Name()+".")
		}
		s.WriteString(word)
		name = name[end:]
	}
	return strings.ReplaceAll(s.String(), "interface {}", "any")
}

func (e *explainer) typeName(t *concrete.Type) string {
	return shorten(e.local(t.String()), maxTypeLength)
}

// exprText returns how a note refers to x.
func exprText(x ast.Expr) string {
	if _, ok := ast.Unparen(x).(*ast.FuncLit); ok {
		return "the func literal"
	}
	return shorten(types.ExprString(x), maxExprLength)
}

// shorten cuts text that is longer than n characters, not counting repeated spaces.
func shorten(text string, n int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) <= n {
		return text
	}
	return string(runes[:n-1]) + "…"
}

func byteCount(n int64) string {
	if n == 1 {
		return "1 byte"
	}
	return fmt.Sprint(n, " bytes")
}

// joinNames lists the first few names, as in "f, g, h and 2 others".
func joinNames(names []string) string {
	const most = 3
	n := len(names)
	switch {
	case n > most+1: // "1 others" would save nothing
		return fmt.Sprintf("%s and %d others", strings.Join(names[:most], ", "), n-most)
	case n > 1:
		return strings.Join(names[:n-1], ", ") + " and " + names[n-1]
	}
	return names[0]
}

// placePhrase completes a sentence that says where something lives.
func placePhrase(p diagram.Place) string {
	switch p {
	case diagram.Heap:
		return "goes to the heap"
	case diagram.Stack:
		return "stays on the stack"
	}
	return "needs no memory"
}

// table lines up rows of cells, for a note's details.
func table(rows [][]string) []string {
	var b diagram.Box
	for _, cells := range rows {
		b.Row(cells...)
	}
	return b.Lines()
}
