package explain

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/escape"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/regalloc"
	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/tools/disasm"
)

// A lister keeps the IR of one function, and the code of one.
type lister struct {
	pkg             string
	wantIR, wantAsm string

	names []string // of all the functions

	// Only the goroutine that compiles the wanted function writes these.
	ir   Listing
	code *emit.Func
}

func (l *lister) matches(want, name string) bool {
	return name == want || name == object.Prefix(l.pkg)+"."+want
}

// attach adds to an observer what the listings need.
func (l *lister) attach(o *compile.Observer) {
	analysed := o.Analysed
	o.Analysed = func(f *ir.Func, r escape.Result) {
		analysed(f, r)
		// This is as far as a function gets if all its calls are inlined.
		if l.names = append(l.names, f.Sym.Name); l.matches(l.wantIR, f.Sym.Name) {
			l.ir = Listing{f.Sym.Name, "IR", f.String()}
		}
	}
	o.Compiled = func(code *regalloc.Code, fn *emit.Func) {
		if l.matches(l.wantIR, fn.Sym.Name) {
			l.ir.Text = code.Func.String()
		}
		if l.matches(l.wantAsm, fn.Sym.Name) {
			l.code = fn
		}
	}
}

func (l *lister) listings(compiler *engine.Compiler, result compile.Result) (all []Listing, err error) {
	for _, want := range []string{l.wantIR, l.wantAsm} {
		if want != "" && !slices.ContainsFunc(l.names, func(name string) bool { return l.matches(want, name) }) {
			return nil, l.notFound(want)
		}
	}
	if l.wantIR != "" {
		all = append(all, l.ir)
	}
	if l.wantAsm == "" {
		return all, nil
	}
	// The object shares the text that the observer has seen.
	i := slices.IndexFunc(result.Object.Funcs, func(f object.Func) bool {
		return l.code != nil && unsafe.SliceData(f.Text) == unsafe.SliceData(l.code.Text)
	})
	if i < 0 {
		return nil, fmt.Errorf("%s has no code of its own: it is inlined wherever it is called", l.wantAsm)
	}
	fn := &result.Object.Funcs[i]

	// The disassembler reads the runtime's tables, so the code must be linked.
	linked, err := compiler.Inspect(result)
	if err != nil {
		return nil, err
	}
	data := make(map[uintptr]string)
	for i, r := range l.code.Relocs {
		name := r.Sym.Name
		if r.Addend != 0 {
			name += fmt.Sprintf("%+d", r.Addend)
		}
		data[linked.Addr(fn.Relocs[i].Symbol)+uintptr(r.Addend)] = name
	}
	code, err := disasm.List(linked.Addr(fn.Symbol), func(addr uintptr) string {
		if name, ok := data[addr]; ok || addr%abi.PtrSize != 0 {
			return name
		}
		// The linker leaves an address that is out of reach in a word nearby.
		if far, ok := data[*(*uintptr)(goabi.Pointer(addr))]; ok {
			return "$" + far
		}
		return ""
	})
	if err != nil {
		return nil, err
	}
	return append(all, Listing{l.code.Sym.Name, "machine code", code.String()}), nil
}

// notFound offers the package's functions, those with a like name if there are any.
func (l *lister) notFound(want string) error {
	var own, alike []string
	base := strings.ToLower(want[strings.LastIndexByte(want, '.')+1:])
	for _, name := range l.names {
		if name, ok := strings.CutPrefix(name, object.Prefix(l.pkg)+"."); ok {
			if own = append(own, name); strings.Contains(strings.ToLower(name), base) {
				alike = append(alike, name)
			}
		}
	}
	if alike == nil {
		alike = own
	}
	slices.Sort(alike)
	return fmt.Errorf("no function %s is compiled; the package has: %s", want, shorten(strings.Join(alike, " "), 400))
}
