package lower

import (
	"go/ast"
	"reflect"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// gc inlines the iterators of packages strings and bytes. Calling them instead would
// put the loop's body and all that it captures on the heap, so such a loop is a plain one:
//
//	for x := range strings.Lines(s) {    for at := 0; ; {
//		body                                 from, to, next := cutLine(s, "", at)
//	}                                        if from < 0 { break }
//	                                         x, at := s[from:to], next
//	                                         body
//	                                     }

// A cutter finds the piece of s that comes at or after an offset, and the offset for
// the next call. From is negative if there is none.
type cutter func(s, sep string, at int) (from, to, next int)

var cutters = map[string]cutter{"Lines": cutLine, "FieldsSeq": cutField, "SplitSeq": cutBefore, "SplitAfterSeq": cutAfter}

// textIterator returns the name of the cutter for s, if that ranges over a call of one of those iterators.
func (f *function) textIterator(s *ast.RangeStmt) (call *ast.CallExpr, name string) {
	call, ok := ast.Unparen(s.X).(*ast.CallExpr)
	if !ok {
		return nil, ""
	}
	id, sel := f.named(call.Fun)
	if id == nil || sel != nil || cutters[id.Name] == nil || mentionsRecover(s.Body) {
		return nil, ""
	}
	obj, _, _ := f.instance(id)
	if fn, ok := f.p.host.Func(obj); ok {
		if pkg, name, _ := strings.Cut(runtime.FuncForPC(fn.Pointer()).Name(), "."); (pkg == "strings" || pkg == "bytes") && name == id.Name {
			return call, name
		}
	}
	return nil, ""
}

// mentionsRecover reports whether it may show that the body of a loop is a function of its own.
func mentionsRecover(body ast.Node) bool {
	for n := range ast.Preorder(body) {
		if id, ok := n.(*ast.Ident); ok && id.Name == "recover" {
			return true
		}
	}
	return false
}

func (f *function) rangeText(call *ast.CallExpr, name string, turn iteration) {
	_, args, _ := f.operands(call)
	s, sep := args[0], f.zero(f.basic(reflect.String))
	if len(args) > 1 {
		sep = args[1]
	}
	at := f.F.NewVar(ir.I64)
	f.Set(at, f.Int(0))
	head, done := f.next(), f.newBlock()
	cut := f.CallScalars(f.p.Support("lower.cut"+name, cutters[name]), []ir.Type{ir.I64, ir.I64, ir.I64},
		s.ptr(), s.len(), sep.ptr(), sep.len(), f.Get(at))
	f.unless(ir.Lt, cut[0], f.Int(0), done)
	f.Set(at, cut[2])
	n := f.Op(ir.OpSub, cut[1], cut[0])
	parts := []*ir.Value{f.advance(s.t.Elem(), s.ptr(), cut[0], n), n, n}
	turn(f.of(s.t, parts[:len(s.parts)]...), nil, done, head)
	f.Jump(head)
	f.Block = done
}

func cutLine(s, _ string, at int) (from, to, next int) {
	if at >= len(s) {
		return -1, 0, 0
	}
	return cutAfter(s, "\n", at)
}

func cutBefore(s, sep string, at int) (from, to, next int) {
	switch {
	case at > len(s) || at == len(s) && sep == "":
		return -1, 0, 0
	case sep == "":
		_, n := utf8.DecodeRuneInString(s[at:])
		return at, at + n, at + n
	}
	if i := strings.Index(s[at:], sep); i >= 0 {
		return at, at + i, at + i + len(sep)
	}
	return at, len(s), len(s) + 1
}

func cutAfter(s, sep string, at int) (from, to, next int) {
	from, _, next = cutBefore(s, sep, at)
	return from, min(next, len(s)), next
}

func cutField(s, _ string, at int) (from, to, next int) {
	from = -1
	for at < len(s) {
		r, n := utf8.DecodeRuneInString(s[at:])
		if space := r == ' ' || uint32(r-'\t') <= '\r'-'\t' || r >= utf8.RuneSelf && unicode.IsSpace(r); space && from >= 0 {
			return from, at, at + n
		} else if !space && from < 0 {
			from = at
		}
		at += n
	}
	return from, at, at
}
