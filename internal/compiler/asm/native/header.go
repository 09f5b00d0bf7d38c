package native

import (
	"fmt"
	"go/constant"
	"go/types"
	"runtime"
	"slices"
	"strings"
)

// goHeader returns go_asm.h for a package, as gc's -asmhdr writes it:
//
//	const bias = 100                 #define const_bias 100
//	type pair struct{ a, b int64 }   #define pair__size 16
//	                                 #define pair_a 0
//	                                 #define pair_b 8
func goHeader(pkg *types.Package) string {
	var text strings.Builder
	for _, name := range pkg.Scope().Names() {
		switch obj := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			if kind := obj.Val().Kind(); kind != constant.Float && kind != constant.Complex {
				fmt.Fprintf(&text, "#define const_%s %s\n", name, obj.Val().ExactString())
			}
		case *types.TypeName:
			if s, ok := obj.Type().Underlying().(*types.Struct); ok && !isGeneric(obj.Type()) {
				defineLayout(&text, name, s)
			}
		}
	}
	return text.String()
}

// isGeneric reports whether t, a declared type or an alias, still needs type arguments.
func isGeneric(t types.Type) bool {
	declared, ok := t.(interface{ TypeParams() *types.TypeParamList })
	return ok && declared.TypeParams().Len() > 0
}

func defineLayout(text *strings.Builder, name string, s *types.Struct) {
	sizes := types.SizesFor("gc", runtime.GOARCH)
	fmt.Fprintf(text, "#define %s__size %d\n", name, sizes.Sizeof(s))
	fields := slices.Collect(s.Fields())
	for i, offset := range sizes.Offsetsof(fields) {
		if field := fields[i].Name(); field != "_" {
			fmt.Fprintf(text, "#define %s_%s %d\n", name, field, offset)
		}
	}
}
