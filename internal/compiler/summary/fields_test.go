package summary

import (
	"reflect"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// A field that a record lacked would be zero in an inlined body, and only in other packages.
func TestRecordsKnowEveryField(t *testing.T) {
	for typ, known := range map[reflect.Type]string{
		reflect.TypeFor[ir.Symbol]():    "Kind Name Flags Identity Body Leaks Data Layout",
		reflect.TypeFor[ir.Data]():      "Storage Layout Bytes Refs Holds",
		reflect.TypeFor[ir.Ref]():       "Offset Sym Addend",
		reflect.TypeFor[ir.Leak]():      "Heap Hidden Result Results OnlyRead",
		reflect.TypeFor[ir.Signature](): "In Out Size ArgInfo ABI0",
		reflect.TypeFor[ir.Piece]():     "Type Width Reg Offset Block",
		reflect.TypeFor[ir.Func]():      "Sym Sig Captures StartLine Wrapper Promotes Deferred NoInline Shared ByteSlices Cost Blocks Vars Objects Slots Sites Inlined OpenDefers",
		reflect.TypeFor[ir.Object]():    "Type Name Source Owner Placement Scratch Escaped",
		reflect.TypeFor[ir.Slot]():      "Layout Pinned",
		reflect.TypeFor[ir.Site]():      "File Frame",
		reflect.TypeFor[ir.Inlined]():   "Name StartLine Wrapper Call",
		reflect.TypeFor[ir.Block]():     "ID Cold Values Control Preds Succs Table Func",
		reflect.TypeFor[ir.Value]():     "ID Op Type Cond Width Scale Flags Index Pos Aux Args Sym Sig Block",
	} {
		var names []string
		for field := range typ.Fields() {
			if field.IsExported() {
				names = append(names, field.Name)
			}
		}
		if got := strings.Join(names, " "); got != known {
			t.Errorf("%v has the fields\n\t%s\nand record.go and body.go were written for\n\t%s", typ, got, known)
		}
	}
}
