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

// A lister keeps the IR and the machine code that Options.IR and Options.Asm ask for.
type lister struct {
	pkg             string
	wantIR, wantAsm string

	names []string // of all the functions

	// Only the goroutine that compiles the wanted function writes these.
	ir   Listing
	code *emit.Func
}

// matches reports whether the user, who may leave the package out, means name by want.
func (l *lister) matches(want, name string) bool {
	return name == want || name == object.Prefix(l.pkg)+"."+want
}

// attach adds to an observer what the listings need.
func (l *lister) attach(o *compile.Observer) {
	analysed := o.Analysed
	o.Analysed = func(f *ir.Func, r escape.Result) {
		analysed(f, r)
		l.names = append(l.names, f.Sym.Name)
		// A function that is inlined in all its callers gets no further than this.
		// For any other, the final IR replaces this text.
		if l.matches(l.wantIR, f.Sym.Name) {
			l.ir = Listing{Func: f.Sym.Name, Form: "IR", Text: f.String()}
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

// addListings adds what was asked for to r, once the compile is over. A function that is
// not there is no error yet, as another package may have it.
func (l *lister) addListings(r *Report, compiler *engine.Compiler, result compile.Result) error {
	r.lacks = make(map[string]error)
	for _, want := range []string{l.wantIR, l.wantAsm} {
		if want != "" && !slices.ContainsFunc(l.names, func(name string) bool { return l.matches(want, name) }) {
			r.lacks[want] = l.notFound(want)
		}
	}
	if l.wantIR != "" && r.lacks[l.wantIR] == nil {
		r.Listings = append(r.Listings, l.ir)
	}
	if l.wantAsm != "" && r.lacks[l.wantAsm] == nil {
		text, err := l.disassemble(compiler, result)
		if err != nil {
			return err
		}
		r.Listings = append(r.Listings, Listing{Func: l.code.Sym.Name, Form: "machine code", Text: text})
	}
	return nil
}

// CheckListings returns an error if none of the reports has a function that opts asks to list.
func CheckListings(reports []*Report, opts Options) error {
	for _, want := range []string{opts.IR, opts.Asm} {
		if !slices.ContainsFunc(reports, func(r *Report) bool { return r.lacks[want] == nil }) {
			return reports[0].lacks[want]
		}
	}
	return nil
}

// disassemble lists the machine code of the wanted function.
func (l *lister) disassemble(compiler *engine.Compiler, result compile.Result) (string, error) {
	// The object shares the text that the observer has seen.
	i := slices.IndexFunc(result.Object.Funcs, func(f object.Func) bool {
		return l.code != nil && unsafe.SliceData(f.Text) == unsafe.SliceData(l.code.Text)
	})
	if i < 0 {
		return "", fmt.Errorf("%s has no code of its own: it is inlined wherever it is called", l.wantAsm)
	}
	fn := &result.Object.Funcs[i]

	// The disassembler reads the runtime's tables, so the code must be linked.
	linked, err := compiler.Inspect(result)
	if err != nil {
		return "", err
	}
	// The relocations give names to the addresses in the code.
	symbols := make(map[uintptr]string)
	for i, r := range l.code.Relocs {
		name := r.Sym.Name
		if r.Addend != 0 {
			name += fmt.Sprintf("%+d", r.Addend)
		}
		symbols[linked.Addr(fn.Relocs[i].Symbol)+uintptr(r.Addend)] = name
	}
	code, err := disasm.List(linked.Addr(fn.Symbol), func(addr uintptr) string {
		if name, ok := symbols[addr]; ok || addr%abi.PtrSize != 0 {
			return name
		}
		// The linker leaves an address that is out of reach in a word nearby.
		if far, ok := symbols[*(*uintptr)(goabi.Pointer(addr))]; ok {
			return "$" + far
		}
		return ""
	})
	if err != nil {
		return "", err
	}
	return code.String(), nil
}

// notFound offers the package's functions, those with a like name if there are any.
func (l *lister) notFound(want string) error {
	var own, alike []string
	base := strings.ToLower(want[strings.LastIndexByte(want, '.')+1:])
	for _, name := range l.names {
		if name, ok := strings.CutPrefix(name, object.Prefix(l.pkg)+"."); ok {
			own = append(own, name)
			if strings.Contains(strings.ToLower(name), base) {
				alike = append(alike, name)
			}
		}
	}
	if alike == nil {
		alike = own
	}
	slices.Sort(alike)
	const maxLength = 400
	return fmt.Errorf("no function %s is compiled; the package has: %s", want, shorten(strings.Join(alike, " "), maxLength))
}
