package objwriter

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
)

// Forget takes away the numbers of the given functions, which nothing will refer to again, and
// of the constants of obj, the latest object. A later object that needs one of those constants
// has a copy of its own.
//
// It reports whether that leaves obj nothing but variables on the heap for a later one to use.
func (w *Writer) Forget(obj *object.Object, funcs map[*ir.Symbol]bool) (disposable bool) {
	disposable = true
	first := w.first.symbols - object.SymbolID(len(obj.Symbols)) + 1
	for _, sym := range w.latest {
		switch {
		case funcs[sym] || isConstant(sym):
			delete(w.keys, obj.Symbols[w.symbols[sym]-first])
			delete(w.symbols, sym)
		case sym.Data == nil || sym.Data.Storage != object.Heap:
			disposable = false
		}
	}
	w.latest = nil
	return disposable
}

// isConstant reports whether sym is a datum for which a copy would do as well.
func isConstant(sym *ir.Symbol) bool {
	return sym.Data != nil && (sym.Data.Storage == object.Ancillary || sym.Data.Storage == object.Revocable)
}
