package repl

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/load"
)

// A draft is a step on its way to being a package. It is written out as Go files and
// type-checked, again and again: each attempt may find an import to add, a dependent
// to leave out, or expressions to show.
//
// The first file is the step's own. For "func f() int { return 1 }; x := f();
// fmt.Sprint(x)" it ends up as:
//
//	package main
//	import fmt "fmt"
//	func f() int { return 1 }
//	func _input(_show []func(...interface{}), _next func()) {
//		x := f()
//		_show[0](fmt.Sprint(x))
//		_next()
//	}
//
// _next runs the rest of the input, so deferred calls wait for that. Each dependent
// has a file too, with the imports that it had at first. Line directives, which are not
// shown here, give everything the position at which the user wrote it.
type draft struct {
	*builder
	*step
	function string // the name of the function that has the statements

	// What the attempts so far have found out.
	guessed   map[string]string // the paths of packages that nothing imports, by name
	searched  map[string]bool   // the names for which there is no better guess
	failed    map[string]bool   // the keys of the dependents that are left out
	wantShown map[*item]bool    // the expressions whose values are to be shown
	showStmts map[*item]string  // the statements that show those; nil until the rest compiles
	resultOf  map[*item]int     // the index of each one's result
	namedItem *item             // the one that defines LastName, if any

	// The latest attempt.
	*load.Fragment
	dependents *dependents
	fileKeys   []string                // the key of the dependent in each file
	hidden     map[string]types.Object // made-up names of types; see typeWriter
}

// ownFileKey stands in draft.fileKeys for the first file, which has no dependent.
const ownFileKey = ""

// finish makes attempts until d has a Fragment that can be compiled, or has mistakes
// that only the user can correct.
func (d *draft) finish() error {
	for {
		if err := d.attempt(); err != nil {
			return err
		}
		again := d.revise()
		if !again && d.Mistakes == nil {
			return nil
		}
		d.Release()
		if !again {
			return d.fail()
		}
	}
}

// revise learns from the latest attempt, and reports whether to make another.
func (d *draft) revise() bool {
	if d.showStmts == nil {
		d.allowUnusedExpressions()
	}
	if d.guessImports() {
		return true
	}
	if d.dropDependents() {
		return true
	}
	// How to show an expression depends on its type, so this comes last, and once.
	if d.Mistakes == nil && d.showStmts == nil {
		return d.showExpressions()
	}
	return false
}

// attempt writes out the files of d and type-checks them. The checker's objections
// are in d.Mistakes; an error means that another attempt would not help.
func (d *draft) attempt() (err error) {
	d.dependents = findDependents(d.top, d.step, d.lastDefined, d.failed)
	d.fileKeys = append([]string{ownFileKey}, d.dependents.distinctKeys()...)
	d.hidden = make(map[string]types.Object)
	texts := []string{d.ownFile()}
	for _, key := range d.fileKeys[1:] {
		texts = append(texts, d.dependentFile(key))
	}
	d.Fragment, err = d.loader.Check(d.ctx, texts, d.lookupEarlier)
	if err != nil {
		return err
	}
	return d.markOutdatedTypes(texts)
}

// lookupEarlier returns what a name means if the files of d do not declare it.
func (d *draft) lookupEarlier(name string) types.Object {
	if obj := d.hidden[name]; obj != nil {
		return obj
	}
	return d.top.object(name)
}

// ownFile returns the text of the file with the step's own items.
func (d *draft) ownFile() string {
	var text strings.Builder
	if d.isImports() {
		text.WriteString("package main\n")
	} else {
		items := slices.Concat(d.decls, d.stmts)
		text.WriteString(d.header(d.packagesOf(items...)))
	}
	for _, it := range d.decls {
		fmt.Fprintln(&text, it.source())
	}
	if d.stmts == nil {
		return text.String()
	}

	first, last := d.stmts[0], d.stmts[len(d.stmts)-1]
	fmt.Fprintf(&text, "%sfunc %s(_show []func(...interface{}), _next func()) {\n", first.lineDirective(), d.function)
	for _, it := range d.stmts {
		if stmt, ok := d.showStmts[it]; ok {
			fmt.Fprintln(&text, stmt)
		} else {
			fmt.Fprintln(&text, it.source())
		}
	}
	fmt.Fprintf(&text, "%s_next() }", last.lineDirective())
	return text.String()
}

// dependentFile returns the text of a file that declares key again.
func (d *draft) dependentFile(key string) string {
	b := d.top.bindings[key]
	switch {
	case b.decl == nil:
		// A variable keeps its value, so it is declared with its type alone.
		w := typeWriter{dependents: d.dependents, hidden: d.hidden}
		return fmt.Sprintf("package main; var %s %s", key, w.typ(b.obj.Type()))
	case isHeld(key):
		// It has not compiled in this form, so its imports are yet to be settled.
		return d.header(d.packagesOf(b.decl)) + b.decl.source()
	}
	return d.header(b.imports) + b.decl.source()
}

// header returns the start of a file that imports the given packages.
func (d *draft) header(paths map[string]string) string {
	text := "package main\n"
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		text += fmt.Sprintf("import %s%s %q\n", d.input.lineDirective(), name, paths[name])
	}
	return text
}

// packagesOf returns the paths of the packages that items may refer to, by name.
func (d *draft) packagesOf(items ...*item) map[string]string {
	paths := make(map[string]string)
	for _, it := range items {
		for name := range it.mentions {
			b := d.top.bindings[name]
			isImported := b != nil && b.path != "" && d.declared[name] == nil
			if isImported {
				paths[name] = b.path
			} else if path := d.guessed[name]; path != "" {
				paths[name] = path
			}
		}
	}
	return paths
}

// stmtSyntax returns the syntax of d.stmts, followed by the call of _next.
func (d *draft) stmtSyntax() []ast.Stmt {
	if d.stmts == nil {
		return nil
	}
	return lastDecl(d.Files[0]).(*ast.FuncDecl).Body.List
}

// declSyntax returns the syntax of d.decls.
func (d *draft) declSyntax() []ast.Decl {
	decls := d.Files[0].Decls
	if !d.isImports() {
		// These imports are the header's, not the user's.
		for len(decls) > 0 && isImportDecl(decls[0]) {
			decls = decls[1:]
		}
	}
	return decls[:len(d.decls)]
}

func lastDecl(file *ast.File) ast.Decl { return file.Decls[len(file.Decls)-1] }

func isImportDecl(decl ast.Decl) bool {
	gen, ok := decl.(*ast.GenDecl)
	return ok && gen.Tok == token.IMPORT
}
