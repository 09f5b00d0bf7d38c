// Package explain compiles a package without running it, and notes beside the
// source what the compiler decided.
//
// It decides nothing itself, but for one warning. Lowering reports closures,
// calls, conversions and assertions as it meets them, and escape analysis reports
// each function as it is after inlining. Once all is compiled the two are joined:
// a closure with the fate of its funcval, a call with what is left of it.
package explain

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/inspector"

	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/escape"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/source/load"
)

// Options say what a report has.
type Options struct {
	Kinds   []Kind // nil for all
	IR, Asm string // a function to list, with or without its package
}

type explainer struct {
	dir    string // the current one, if it is known
	fset   *token.FileSet
	pkg    *load.Package
	syntax inspector.Cursor
	files  map[*token.File]*File

	closures   []lower.Closure
	calls      []lower.Call
	boxings    []lower.Boxing
	assertions []lower.Assertion

	parents  map[*ir.Symbol]*ir.Symbol // of closures
	objects  map[objectKey]*allocation
	order    []*allocation // as first seen
	remnants remnants
}

// Program explains the root package of prog, which was loaded from the operating
// system's files with the settings of compiler.
func Program(ctx context.Context, prog *load.Program, compiler *engine.Compiler, opts Options) (*Report, error) {
	e := &explainer{
		fset: prog.Fset, pkg: prog.Root, syntax: inspector.New(prog.Root.Files).Root(),
		files: make(map[*token.File]*File), parents: make(map[*ir.Symbol]*ir.Symbol),
		objects: make(map[objectKey]*allocation), remnants: newRemnants(),
	}
	e.dir, _ = os.Getwd()
	report := &Report{Package: prog.Root.Path}
	for _, syntax := range prog.Root.Files {
		file, err := e.read(syntax)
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
	if err == nil {
		report.Listings, err = lister.listings(compiler, result)
	}
	if err != nil {
		return nil, err
	}

	e.noteClosures()
	e.noteConversions()
	e.noteObjects() // those that the notes above have not claimed
	e.noteAssertions()
	e.noteCalls()
	e.noteRemnants()
	e.noteNilErrors()
	for _, file := range report.Files {
		file.tidy(opts.Kinds)
	}
	return report, nil
}

func (e *explainer) read(syntax *ast.File) (*File, error) {
	tf := e.fset.File(syntax.FileStart)
	text, err := os.ReadFile(tf.Name())
	if err != nil {
		return nil, err
	} else if len(text) != tf.Size() {
		return nil, fmt.Errorf("%s has changed since it was parsed", tf.Name())
	}
	source := strings.TrimSuffix(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")
	file := &File{Name: e.relative(tf.Name()), Notes: []*Note{}, lines: strings.Split(source, "\n")}
	for _, decl := range syntax.Decls {
		start := decl.Pos()
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Doc != nil {
			start = fn.Doc.Pos()
		} else if gen, ok := decl.(*ast.GenDecl); ok && gen.Doc != nil {
			start = gen.Doc.Pos()
		}
		file.decls = append(file.decls, tf.PositionFor(start, false).Line)
	}
	e.files[tf] = file
	return file, nil
}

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
		e.remnants.add(f)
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
		if open := strings.Index(n.Func, "["); open >= 0 {
			n.Text = "for " + e.local(n.Func[open:strings.LastIndex(n.Func, "]")+1]) + ", " + n.Text
		}
	}
	file := e.fileOf(at.Pos)
	file.Notes = append(file.Notes, n)
	return n
}

// tidy sorts the notes, and drops those of other kinds and those that repeat.
func (f *File) tidy(kinds []Kind) {
	f.Notes = slices.DeleteFunc(f.Notes, func(n *Note) bool { return kinds != nil && !slices.Contains(kinds, n.Kind) })
	compare := func(a, b *Note) int {
		return cmp.Or(a.Line-b.Line, a.Column-b.Column, slices.Index(Kinds, a.Kind)-slices.Index(Kinds, b.Kind),
			cmp.Compare(a.Func, b.Func), cmp.Compare(a.Text, b.Text), slices.Compare(a.Details, b.Details))
	}
	slices.SortFunc(f.Notes, compare)
	f.Notes = slices.CompactFunc(f.Notes, func(a, b *Note) bool { return compare(a, b) == 0 })
}

// enclosing returns the innermost node at pos.
func (e *explainer) enclosing(pos token.Pos) inspector.Cursor {
	c, _ := e.syntax.FindByPos(pos, pos+1)
	return c
}

// local drops the package's own name from those of its functions and types.
func (e *explainer) local(name string) string {
	var s strings.Builder
	for name != "" {
		end := strings.IndexAny(name, " *[](){},;&") + 1
		if end == 0 {
			end = len(name)
		}
		word, ok := strings.CutPrefix(name[:end], object.Prefix(e.pkg.Path)+".")
		if !ok {
			word = strings.TrimPrefix(word, e.pkg.Types.Name()+".")
		}
		s.WriteString(word)
		name = name[end:]
	}
	return strings.ReplaceAll(s.String(), "interface {}", "any")
}

func (e *explainer) typeName(t *concrete.Type) string { return shorten(e.local(t.String()), 48) }

func source(x ast.Expr) string {
	if _, ok := ast.Unparen(x).(*ast.FuncLit); ok {
		return "the func literal"
	}
	return shorten(types.ExprString(x), 28)
}

func bytes(n int64) string {
	if n == 1 {
		return "1 byte"
	}
	return fmt.Sprint(n, " bytes")
}
