package lower

import (
	"go/ast"
	"reflect"
	"strings"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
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

// cutters has, for each iterator, the function that finds its next piece.
var cutters = map[string]object.SupportKey{
	"Lines":         object.CutLine,
	"FieldsSeq":     object.CutField,
	"SplitSeq":      object.CutBefore,
	"SplitAfterSeq": object.CutAfter,
}

// textIterator returns the name of the cutter for s, if that ranges over a call of one of those iterators.
func (f *function) textIterator(s *ast.RangeStmt) (call *ast.CallExpr, name string) {
	call, ok := ast.Unparen(s.X).(*ast.CallExpr)
	if !ok {
		return nil, ""
	}
	id, sel := f.named(call.Fun)
	if id == nil || sel != nil || cutters[id.Name] == "" || mentionsRecover(s.Body) {
		return nil, ""
	}
	obj, _, _ := f.instance(id)
	if fn, ok := f.p.host.Func(obj); ok {
		symbol, _ := f.p.process.CodeName(fn)
		if pkg, name, _ := strings.Cut(symbol, "."); (pkg == "strings" || pkg == "bytes") && name == id.Name {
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
	cut := f.CallScalars(f.p.Support(cutters[name]), []ir.Type{ir.I64, ir.I64, ir.I64},
		s.ptr(), s.len(), sep.ptr(), sep.len(), f.Get(at))
	f.unless(ir.Lt, cut[0], f.Int(0), done)
	f.Set(at, cut[2])
	n := f.Op(ir.OpSub, cut[1], cut[0])
	parts := []*ir.Value{f.advance(s.t.Elem(), s.ptr(), cut[0], n), n, n}
	turn(f.of(s.t, parts[:len(s.parts)]...), nil, done, head)
	f.Jump(head)
	f.Block = done
}
