// Package explain compiles a package without running it, and notes beside the
// source what the compiler decided. For
//
//	func counter() func() int {
//		n := 0
//		return func() int { n++; return n }
//	}
//
// it notes that the closure captures n by reference, and that both go to the heap
// because the closure is returned.
//
// It decides nothing itself, so its notes cannot disagree with the code. The one
// exception is the warning about nil errors, which has an analysis of its own.
//
// It works in two phases. First it observes a compile: lowering reports closures, calls,
// conversions and assertions as it meets them, and escape analysis reports each
// function as it is after inlining. Then the two are joined: a closure with the place of
// its funcval, a call in the source with what the optimised code has on that line.
package explain

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/compiler/escape"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// Options say what a report has.
type Options struct {
	Kinds   []Kind // nil for all
	IR, Asm string // a function to list, with or without its package

	Overlay map[string]string // with which the program was loaded; see [srcfs.OS]
}

// An explainer gathers the compiler's reports about one package, and makes notes of them.
type explainer struct {
	dir     string // the current directory, if it is known
	overlay map[string]string
	fset    *token.FileSet
	pkg     *load.Package
	syntax  inspector.Cursor // the root of the package's files
	files   map[*token.File]*File

	// What lowering has reported.
	closures   []lower.Closure
	calls      []lower.Call
	boxings    []lower.Boxing
	assertions []lower.Assertion
	parents    map[*ir.Symbol]*ir.Symbol // the function that each closure is in

	// What escape analysis has reported.
	objects    map[objectKey]*allocation
	objectList []*allocation // the same, in the order first seen
	callIndex  callIndex
}

// Program explains the root package of prog, which was loaded from the operating
// system's files with the settings of compiler.
func Program(ctx context.Context, prog *load.Program, compiler *engine.Compiler, opts Options) (*Report, error) {
	e := &explainer{
		overlay:   opts.Overlay,
		fset:      prog.Fset,
		pkg:       prog.Root,
		syntax:    inspector.New(prog.Root.Files).Root(),
		files:     make(map[*token.File]*File),
		parents:   make(map[*ir.Symbol]*ir.Symbol),
		objects:   make(map[objectKey]*allocation),
		callIndex: newCallIndex(),
	}
	e.dir, _ = os.Getwd()
	report := &Report{Package: prog.Root.Path}
	for _, syntax := range prog.Root.Files {
		file, err := e.readFile(syntax)
		if err != nil {
			return nil, err
		}
		report.Files = append(report.Files, file)
	}

	lister := &lister{pkg: prog.Root.Path, wantIR: opts.IR, wantAsm: opts.Asm}
	cfg := compiler.CompileConfig()
	cfg.Observer = e.observer()
	lister.attach(&cfg.Observer)
	result, err := compile.Explain(ctx, prog, cfg)
	if err != nil {
		return nil, err
	}
	if err := lister.addListings(report, compiler, result); err != nil {
		return nil, err
	}

	e.noteClosures()
	e.noteConversions()
	e.noteObjects() // those that the notes above do not cover
	e.noteAssertions()
	e.noteCalls()
	e.noteLateInlines()
	e.noteRuntimeAllocations()
	e.noteNilErrors()
	for _, file := range report.Files {
		file.sortNotes(opts.Kinds)
	}
	return report, nil
}

// readFile returns a File with the source of syntax, and as yet no notes.
func (e *explainer) readFile(syntax *ast.File) (*File, error) {
	tf := e.fset.File(syntax.FileStart)
	data, err := srcfs.OS(e.overlay).ReadText(tf.Name())
	if err != nil {
		return nil, err
	}
	if len(data) != tf.Size() {
		return nil, fmt.Errorf("%s has changed since it was parsed", tf.Name())
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	text = strings.TrimSuffix(text, "\n")
	file := &File{
		Name:  e.relative(tf.Name()),
		Notes: []*Note{}, // not null in JSON
		lines: strings.Split(text, "\n"),
	}
	for _, decl := range syntax.Decls {
		start := tf.PositionFor(startWithDoc(decl), false)
		file.decls = append(file.decls, start.Line)
	}
	e.files[tf] = file
	return file, nil
}

// startWithDoc returns where a declaration starts, its comment included.
func startWithDoc(decl ast.Decl) token.Pos {
	if fn, ok := decl.(*ast.FuncDecl); ok && fn.Doc != nil {
		return fn.Doc.Pos()
	}
	if gen, ok := decl.(*ast.GenDecl); ok && gen.Doc != nil {
		return gen.Doc.Pos()
	}
	return decl.Pos()
}

// observer returns the hooks through which the compiler reports to e.
func (e *explainer) observer() (o compile.Observer) {
	o.Closure = func(c lower.Closure) {
		e.parents[c.Func] = c.In
		keep(e, &e.closures, c, c.Site)
	}
	o.Call = func(c lower.Call) { keep(e, &e.calls, c, c.Site) }
	o.Boxing = func(b lower.Boxing) { keep(e, &e.boxings, b, b.Site) }
	o.Assertion = func(a lower.Assertion) { keep(e, &e.assertions, a, a.Site) }
	o.Analysed = func(f *ir.Func, r escape.Result) {
		e.addFates(f, r)
		e.callIndex.add(f)
	}
	return o
}

// keep adds an event to a list if it is in the package.
func keep[Event any](e *explainer, list *[]Event, event Event, at lower.Site) {
	if e.fileOf(at.Pos) != nil {
		*list = append(*list, event)
	}
}

// relative shortens the name of a file that is below the current directory.
func (e *explainer) relative(name string) string {
	if rel, err := filepath.Rel(e.dir, name); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return name
}

// fileOf returns nil for a position outside the package.
func (e *explainer) fileOf(pos token.Pos) *File { return e.files[e.fset.File(pos)] }

// note adds a note. A //line directive does not move it.
func (e *explainer) note(at lower.Site, kind Kind, format string, args ...any) *Note {
	pos := e.fset.PositionFor(at.Pos, false)
	n := &Note{Line: pos.Line, Column: pos.Column, Kind: kind, Text: fmt.Sprintf(format, args...)}
	if at.In != nil {
		n.Func = at.In.Name
		// Each instance of generic code has its own notes, so say which this is.
		if open := strings.Index(n.Func, "["); open >= 0 {
			typeArgs := n.Func[open : strings.LastIndex(n.Func, "]")+1]
			n.Text = "for " + e.local(typeArgs) + ", " + n.Text
		}
	}
	file := e.fileOf(at.Pos)
	file.Notes = append(file.Notes, n)
	return n
}

// sortNotes sorts the notes, and drops those of other kinds and those that repeat.
func (f *File) sortNotes(kinds []Kind) {
	if kinds != nil {
		f.Notes = slices.DeleteFunc(f.Notes, func(n *Note) bool { return !slices.Contains(kinds, n.Kind) })
	}
	slices.SortFunc(f.Notes, compareNotes)
	f.Notes = slices.CompactFunc(f.Notes, func(a, b *Note) bool { return compareNotes(a, b) == 0 })
}

func compareNotes(a, b *Note) int {
	return cmp.Or(
		a.Line-b.Line,
		a.Column-b.Column,
		slices.Index(Kinds, a.Kind)-slices.Index(Kinds, b.Kind),
		cmp.Compare(a.Func, b.Func),
		cmp.Compare(a.Text, b.Text),
		slices.Compare(a.Details, b.Details),
	)
}

// enclosing returns the innermost node at pos.
func (e *explainer) enclosing(pos token.Pos) inspector.Cursor {
	c, _ := e.syntax.FindByPos(pos, pos+1)
	return c
}
