// Package asmlink joins assembled files to the Go code of a program. It does for
// them what the toolchain's linker does: it finds what each name stands for, and
// keeps only the functions and data that can be reached.
//
// The compiler asks a [Set] for the function behind a Go declaration that has no
// body. The set then follows that function's relocations, and asks the compiler,
// through [Program], for each name that no assembly file defines.
package asmlink

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/compiler/asm"
	"github.com/graftgo/graft/internal/compiler/emit"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
)

// A Program is the rest of the program, as assembly sees it. Names are the linker's.
type Program interface {
	// Variable returns the loaded Go variable of the given name, or nil.
	Variable(name string) (*ir.Symbol, error)
	// Signature returns the ABI0 signature of the loaded Go declaration of the given name, or nil.
	Signature(name string) *ir.Signature
	// Elsewhere returns the ABI0 entry of a Go function, or a variable of the host.
	Elsewhere(name string) (*ir.Symbol, error)
	// Refuse returns a function that stands in for one with a mistake. That is an
	// error only if the program reaches it, as the toolchain's linker drops dead code.
	Refuse(name string, mistake *asm.Error) *ir.Symbol
}

// A Set is the assembly of a program. It is not safe for concurrent use.
type Set struct {
	program     Program
	threadLocal *ir.Symbol

	global    scope
	mentioned map[string]bool // every global name that is defined or referred to

	queue    []*definition // reached, but with their own references still to follow
	draining bool

	code     map[*ir.Symbol]*emit.Func
	standIns map[*ir.Symbol]*ir.Symbol // for the functions that have a mistake
}

// A scope has definitions by name: the global ones, or the static ones of one file.
type scope map[string]*definition

// A definition is a TEXT or a GLOBL.
type definition struct {
	text  *asm.Text // one of these two is set
	datum *asm.Datum
	file  scope
	sym   *ir.Symbol // nil until it is reached

	height int64 // see nosplit.go
}

func (d *definition) pos() asm.Pos {
	if d.text != nil {
		return d.text.Pos
	}
	return d.datum.Pos
}

func (d *definition) flags() asm.Flags {
	if d.text != nil {
		return d.text.Flags
	}
	return d.datum.Flags
}

// New returns an empty set. ThreadLocal is the symbol for relocations of that kind.
func New(program Program, threadLocal *ir.Symbol) *Set {
	return &Set{
		program:     program,
		threadLocal: threadLocal,
		global:      make(scope),
		mentioned:   make(map[string]bool),
		code:        make(map[*ir.Symbol]*emit.Func),
		standIns:    make(map[*ir.Symbol]*ir.Symbol),
	}
}

// Add makes the definitions of a program's files known. In a session they take the
// place of earlier ones, as a package is added again if its first import failed.
func (s *Set) Add(files []*asm.Object) *asm.Error {
	added := make(scope)
	for _, assembled := range files {
		file := make(scope)
		for _, t := range assembled.Texts {
			if err := s.define(added, t.Symbol, &definition{text: t, file: file}, t.Relocs); err != nil {
				return err
			}
		}
		for _, d := range assembled.Data {
			if err := s.define(added, d.Symbol, &definition{datum: d, file: file}, d.Relocs); err != nil {
				return err
			}
		}
	}
	maps.Copy(s.global, added)
	return nil
}

// define puts d into the scope of its file if it is static, and otherwise into global.
func (s *Set) define(global scope, sym asm.Symbol, d *definition, relocs []asm.Reloc) *asm.Error {
	in := global
	if sym.Static {
		in = d.file
	}
	if earlier := in[sym.Name]; earlier != nil {
		if (earlier.flags()|d.flags())&asm.DupOK != 0 {
			return nil
		}
		at := earlier.pos()
		return &asm.Error{Pos: d.pos(), Msg: fmt.Sprintf("%s is already defined at %s:%d", sym, at.File, at.Line)}
	}
	in[sym.Name] = d
	s.mention(sym)
	for _, r := range relocs {
		s.mention(r.Symbol)
	}
	return nil
}

func (s *Set) mention(sym asm.Symbol) {
	if !sym.Static {
		s.mentioned[sym.Name] = true
	}
}

func (s *Set) scopeOf(sym asm.Symbol, file scope) scope {
	if sym.Static {
		return file
	}
	return s.global
}

// Mentions reports whether any assembly defines the name or refers to it.
func (s *Set) Mentions(name string) bool { return s.mentioned[name] }

// DefinesFunc reports whether a TEXT has the given name.
func (s *Set) DefinesFunc(name string) bool {
	d := s.global[name]
	return d != nil && d.text != nil
}

// OnlyWraps reports whether the TEXT of the given name has no stack check, and refers to
// some functions of which accepts holds, and to nothing else.
func (s *Set) OnlyWraps(name string, accepts func(callee string) bool) bool {
	text := s.global[name].text
	isOther := func(r asm.Reloc) bool { return r.Symbol.Static || !accepts(r.Symbol.Name) }
	return text.Flags&asm.NoSplit != 0 && len(text.Relocs) > 0 && !slices.ContainsFunc(text.Relocs, isOther)
}

// Func returns the symbol of a function that the set defines, which is reached from now on.
func (s *Set) Func(name string) *ir.Symbol {
	sym := s.reach(s.global[name])
	s.drain()
	return sym
}

// Initialise gives a Go variable the content that a GLOBL of its name has, if there is one.
func (s *Set) Initialise(name string, variable *ir.Symbol) {
	d := s.global[name]
	if d == nil || d.datum == nil || d.sym != nil {
		return
	}
	d.sym = variable
	s.queue = append(s.queue, d)
	s.drain()
}

// DatumSize returns the size of the GLOBL of the given name, or 0.
func (s *Set) DatumSize(name string) int64 {
	if d := s.global[name]; d != nil && d.datum != nil {
		return d.datum.Size
	}
	return 0
}

// Code returns the code of a function that has been reached, or nil for any other symbol.
func (s *Set) Code(sym *ir.Symbol) *emit.Func { return s.code[sym] }

// StandIn returns the function whose code sym is to have because of a mistake, or nil.
func (s *Set) StandIn(sym *ir.Symbol) *ir.Symbol { return s.standIns[sym] }

// reach returns the symbol of d, and queues d the first time.
func (s *Set) reach(d *definition) *ir.Symbol {
	if d.sym != nil {
		return d.sym
	}
	if d.text != nil {
		d.sym = &ir.Symbol{Name: d.text.Symbol.Name}
	} else {
		layout := &object.Layout{Size: d.datum.Size, Align: Alignment(d.datum.Size)}
		d.sym = &ir.Symbol{Name: d.datum.Symbol.Name, Data: &ir.Data{Layout: layout}}
	}
	s.queue = append(s.queue, d)
	return d.sym
}

// Alignment returns the alignment for a datum that assembly uses. Vector loads rely
// on the toolchain's linker, which aligns a datum to its size, up to 32 bytes.
func Alignment(size int64) int64 {
	align := int64(32)
	for align > size && align > 8 {
		align /= 2
	}
	return align
}

// drain follows the references of all that is queued. The program may call back
// into the set meanwhile, and what that queues is left to the outermost call.
func (s *Set) drain() {
	if s.draining {
		return
	}
	s.draining = true
	defer func() { s.draining = false }()
	for len(s.queue) > 0 {
		d := s.queue[0]
		if d.text != nil {
			s.finish(d)
		} else {
			s.fill(d)
		}
		s.queue = s.queue[1:]
	}
}

// finish gives a function its code, or else a stand-in.
func (s *Set) finish(d *definition) {
	code, mistake := s.function(d)
	if mistake != nil {
		s.standIns[d.sym] = s.program.Refuse(d.sym.Name, mistake)
		return
	}
	s.code[d.sym] = code
}

// fill gives a datum its content.
func (s *Set) fill(d *definition) {
	var refs []ir.Ref
	for _, r := range d.datum.Relocs {
		target, err := s.resolve(r.Symbol, d.file)
		if err != nil {
			target = s.program.Refuse(r.Symbol.Name, &asm.Error{Pos: d.datum.Pos, Msg: err.Error()})
		}
		refs = append(refs, ir.Ref{Offset: int64(r.Offset), Sym: target, Addend: r.Addend})
	}
	d.sym.Data.Bytes = d.datum.Bytes
	d.sym.Data.Refs = refs
}

// resolve returns what a name stands for in a file.
func (s *Set) resolve(name asm.Symbol, file scope) (*ir.Symbol, error) {
	// A variable that Go declares is Go's, even if a GLOBL gives it its content.
	if !name.Static {
		if variable, err := s.program.Variable(name.Name); variable != nil || err != nil {
			return variable, err
		}
	}
	if d := s.scopeOf(name, file)[name.Name]; d != nil {
		return s.reach(d), nil
	}
	// The toolchain knows the runtime's helpers by name alone. Generated code relies on
	// that, and calls runtime·morestack_noctxt<>.
	if name.Static && !strings.HasPrefix(name.Name, "runtime.") {
		return nil, fmt.Errorf("%s has no TEXT or GLOBL in this file", name)
	}
	return s.program.Elsewhere(name.Name)
}
