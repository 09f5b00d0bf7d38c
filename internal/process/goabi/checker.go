package goabi

import (
	"cmp"
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"sync"
	"unsafe"
)

// CheckFiles is check.Files for a checker that has an Error function, except that a
// panic passes through in silence. Files prints a report to standard error first, and
// that stream belongs to the host.
func CheckFiles(check *types.Checker, files []*ast.File) { checkFiles()(check, files) }

// checkFiles returns the private method to which Files adds only that report.
var checkFiles = sync.OnceValue(func() func(*types.Checker, []*ast.File) {
	const name = "go/types.(*Checker).checkFiles"
	public := (*types.Checker).Files

	// It lies just after Files, so a search from there is over at once.
	start := uint32(reflect.ValueOf(public).Pointer() - host.text)
	i, _ := slices.BinarySearchFunc(host.ftab, start, func(e functab, off uint32) int { return cmp.Compare(e.entryoff, off) })
	for _, e := range host.ftab[min(i, len(host.ftab)-1) : len(host.ftab)-1] {
		f := (*_func)(unsafe.Pointer(&host.pclntable[e.funcoff]))
		if cString(host.funcnametab[f.nameOff:]) == name {
			funcval := new(f.entry())
			return *(*func(*types.Checker, []*ast.File))(unsafe.Pointer(&funcval))
		}
	}
	// A build that was guided by a profile may have moved or inlined it.
	return func(check *types.Checker, files []*ast.File) { _ = public(check, files) }
})
