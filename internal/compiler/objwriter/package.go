package objwriter

import (
	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
)

// This file has what the object of one package needs beyond that of a whole program: the
// keys by which package join finds its imports, and the copies that it can do without.

// importedSymbol returns a new number for a symbol of another package.
func (w *Writer) importedSymbol(sym *ir.Symbol) object.SymbolID {
	path, key := w.source.Origin(sym)
	w.obj.Symbols = append(w.obj.Symbols, object.Symbol{Kind: object.Imported, Key: path})
	id := w.totals().symbols
	w.obj.Imports = append(w.obj.Imports, object.SymbolKey{Symbol: id, Key: key})
	return id
}

// importedType returns what stands for the recipe of a type of another package.
func (w *Writer) importedType(t *concrete.Type) object.Type {
	recipe := object.Type{Origin: object.Elsewhere, PkgPath: t.PkgPath()}
	if t.NeedsPointer() {
		recipe.Pointer = w.typ(t.Pointer())
	}
	return recipe
}

// classify records the class of sym, if other packages may have copies of it. Code is nil for a datum.
func (w *Writer) classify(sym *ir.Symbol, code *emit.Func) {
	if sym.Flags&ir.Duplicable == 0 {
		return
	}
	class := sym.Identity
	if code != nil {
		// Two copies do the same, but the passes may have made more of one. Its callers rely on
		// what was found, such as that an argument does not escape, so the other will not do.
		d := object.Describe("code").Key(sym.Identity).Key(object.KeyOf(code.Text))
		for _, l := range sym.Leaks {
			d = d.Number(int64(l.Heap)).Number(int64(l.Hidden)).Number(int64(l.Result)).Number(int64(l.Results)).Flag(l.OnlyRead)
		}
		class = d.Sum()
	}
	w.obj.Classes = append(w.obj.Classes, object.SymbolKey{Symbol: w.symbols[sym], Key: class})
}
