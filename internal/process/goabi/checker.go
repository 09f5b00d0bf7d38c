package goabi

import (
	"cmp"
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"sync"
)

// CheckFiles is check.Files for a checker that has an Error function, except that a
// panic passes through in silence. Files prints a report to standard error first, and
// that stream belongs to the host.
func CheckFiles(check *types.Checker, files []*ast.File) { checkFiles()(check, files) }

// checkFiles returns the private method to which Files adds only that report.
var checkFiles = sync.OnceValue(func() checkFunc {
	const name = "go/types.(*Checker).checkFiles"
	public := (*types.Checker).Files

	// It lies just after Files, so a search from there is over at once.
	ftab := hostFtab()
	offset := uint32(reflect.ValueOf(public).Pointer() - host.text)
	start, _ := slices.BinarySearchFunc(ftab, offset, func(e functab, offset uint32) int {
		return cmp.Compare(e.entryoff, offset)
	})
	for _, e := range ftab[start:] {
		if other, f := e.hostFunc(); other == name {
			return funcAt[checkFunc](f.entry())
		}
	}
	// A build that was guided by a profile may have moved or inlined it.
	return func(check *types.Checker, files []*ast.File) { _ = public(check, files) }
})

type checkFunc = func(*types.Checker, []*ast.File)
