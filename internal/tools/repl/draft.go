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

// A draft is a step on its way to being a package. It is written out, checked and
// mended until nothing is left to mend. The first file is the step's own:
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
// Each follower has a file too, with the imports that it had at first. _next runs
// the rest of the input, so deferred calls wait for that.
type draft struct {
	*builder
	*step
	function string // the name of the function that has the statements

	guessed  map[string]string // the paths of packages that nothing imports, by name
	searched map[string]bool   // the names for which there is no better guess
	failed   map[string]bool   // see followers
	wanted   map[*item]bool    // the expressions whose values are to be shown
	shown    map[*item]string  // the statements for those; nil until the rest compiles

	// Of the latest attempt.
	*load.Fragment
	followers *followers
	files     []string // the key of the follower in each file; "" for the first
	hidden    map[string]types.Object
}

// finish returns once d has a Fragment that can be compiled.
func (d *draft) finish() error {
	for {
		if err := d.attempt(); err != nil {
			return err
		}
		if d.shown == nil {
			d.excuseExpressions()
		}
		switch {
		case d.guessImports() || d.dropFollowers():
		case d.Mistakes != nil:
			d.Release()
			return d.explain()
		case d.shown != nil || !d.showExpressions():
			return nil
		}
		d.Release()
	}
}

func (d *draft) attempt() (err error) {
	d.followers = follow(d.top, d.step, d.lastDefined, d.failed)
	d.files = append([]string{""}, d.followers.distinct()...)
	d.hidden = make(map[string]types.Object)
	texts := []string{d.ownFile()}
	for _, key := range d.files[1:] {
		texts = append(texts, d.followerFile(key))
	}
	d.Fragment, err = d.loader.Check(d.ctx, texts, func(name string) types.Object {
		if obj := d.hidden[name]; obj != nil {
			return obj
		}
		return d.top.object(name)
	})
	return err
}

func (d *draft) ownFile() string {
	var text strings.Builder
	if d.imports() {
		text.WriteString("package main\n")
	} else {
		text.WriteString(d.header(d.packagesOf(slices.Concat(d.decls, d.stmts)...)))
	}
	for _, it := range d.decls {
		fmt.Fprintln(&text, it.source())
	}
	if d.stmts == nil {
		return text.String()
	}
	fmt.Fprintf(&text, "%sfunc %s(_show []func(...interface{}), _next func()) {\n", d.stmts[0].mark(), d.function)
	for _, it := range d.stmts {
		if stmt, ok := d.shown[it]; ok {
			fmt.Fprintln(&text, stmt)
		} else {
			fmt.Fprintln(&text, it.source())
		}
	}
	fmt.Fprintf(&text, "%s_next() }", d.stmts[len(d.stmts)-1].mark())
	return text.String()
}

func (d *draft) followerFile(key string) string {
	switch b := d.top.bindings[key]; {
	case b.decl == nil:
		return fmt.Sprintf("package main; var %s %s", key, speller{d.followers, d.hidden}.spell(b.obj.Type()))
	case isHeld(key):
		return d.header(d.packagesOf(b.decl)) + b.decl.source()
	default:
		return d.header(b.imports) + b.decl.source()
	}
}

// header returns the start of a file that imports the given packages.
func (d *draft) header(paths map[string]string) string {
	text := "package main\n"
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		text += fmt.Sprintf("import %s%s %q\n", d.start.mark(), name, paths[name])
	}
	return text
}

// packagesOf returns the paths of the packages that items may refer to, by name.
func (d *draft) packagesOf(items ...*item) map[string]string {
	paths := make(map[string]string)
	for _, it := range items {
		for name := range it.mentions {
			if b := d.top.bindings[name]; b != nil && b.path != "" && d.declared[name] == nil {
				paths[name] = b.path
			} else if path := d.guessed[name]; path != "" {
				paths[name] = path
			}
		}
	}
	return paths
}

// statements returns the syntax of d.stmts, followed by the call of _next.
func (d *draft) statements() []ast.Stmt {
	if d.stmts == nil {
		return nil
	}
	decls := d.Files[0].Decls
	return decls[len(decls)-1].(*ast.FuncDecl).Body.List
}

// declarations returns the syntax of d.decls.
func (d *draft) declarations() []ast.Decl {
	decls := d.Files[0].Decls
	for len(decls) > 0 && !d.imports() {
		if first, ok := decls[0].(*ast.GenDecl); !ok || first.Tok != token.IMPORT {
			break
		}
		decls = decls[1:]
	}
	return decls[:len(d.decls)]
}
