package journal

import (
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"math/big"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A passage is some lines of the program, and the entry that they are for, if any.
type passage struct {
	text  string
	entry *entry
}

// A file is a program that has not been formatted yet.
type file struct {
	strings.Builder
	lines   int
	entryAt map[int]*entry // by line
	imports []string
}

func (f *file) add(passages ...passage) {
	for _, p := range passages {
		f.WriteString(p.text + "\n")
		for range strings.Count(p.text, "\n") + 1 {
			f.lines++
			f.entryAt[f.lines] = p.entry
		}
	}
}

func (p *plan) write() *file {
	// The imports are known only once all else is written.
	body := slices.Concat(p.variables(), p.declarations(), p.main())

	f := &file{entryAt: make(map[int]*entry)}
	f.add(passage{text: "package main\n"})
	for _, importPath := range p.blankImports {
		if p.packages[importPath] == "" {
			p.packages[importPath] = "_"
		}
	}
	f.imports = slices.Sorted(maps.Keys(p.packages))
	if len(f.imports) > 0 {
		f.add(passage{text: "import ("})
		for _, importPath := range f.imports {
			f.add(passage{text: importSpec(p.packages[importPath], importPath)})
		}
		f.add(passage{text: ")\n"})
	}
	f.add(body...)
	return f
}

// importSpec leaves out the name only for a standard package, as another's need not follow from its path.
func importSpec(name, importPath string) string {
	if name == path.Base(importPath) && !strings.Contains(importPath, ".") {
		return strconv.Quote(importPath)
	}
	return name + " " + strconv.Quote(importPath)
}

// variables returns the declarations of the variables that main assigns to.
func (p *plan) variables() (list []passage) {
	for _, e := range p.entries {
		if !p.goesInMain(e) {
			continue
		}
		for _, obj := range e.declared() {
			if p.global[obj] && p.declarer[obj] == e {
				typ, _ := typeText(obj.Type())
				list = append(list, passage{"var " + p.nameOf(obj) + " " + p.renamed(typ), e})
			}
		}
	}
	return append(list, passage{})
}

func (p *plan) declarations() (list []passage) {
	for _, e := range p.entries {
		if !p.needed[e] || !p.inPlace[e] && (e.IsStmt || e.Keyword == token.VAR) {
			continue
		}
		text := p.renamed(e)
		switch {
		case e.Last != nil:
			text = "var " + p.lastTargets(e) + " = " + text
		case e.IsStmt && e.Keyword != token.VAR:
			text = "var " + assignmentsOf(text)[0].String()
		}
		list = append(list, passage{strings.Trim(text, "; \t\r\n") + "\n", e})
	}
	return list
}

// main returns the function that has the statements, or nothing if the user's own main will do.
func (p *plan) main() []passage {
	usersMain, hasMain := p.current[label{name: "main"}].(*types.Func)
	hasMain = hasMain && p.needed[p.declarer[usersMain]]
	if hasMain && p.nameOf(usersMain) == "main" {
		return nil
	}

	list := []passage{{text: "func main() {"}}
	rest := slices.DeleteFunc(slices.Clone(p.entries), func(e *entry) bool { return !p.goesInMain(e) })
	for len(rest) > 0 {
		input := rest[0].input
		n := slices.IndexFunc(rest, func(e *entry) bool { return e.input != input })
		if n < 0 {
			n = len(rest)
		}
		stmts := p.statements(rest[:n])
		if p.wrapped[input] {
			stmts = slices.Concat([]passage{{text: "func() {"}}, stmts, []passage{{text: "}()"}})
		}
		list = append(list, stmts...)
		rest = rest[n:]
	}
	// Whoever declares main wants the program to run it.
	if hasMain && !p.used[usersMain] {
		list = append(list, passage{text: p.nameOf(usersMain) + "()"})
	}
	return append(list, passage{text: "}"})
}

// statements returns what main does for some entries of one input.
func (p *plan) statements(entries []*entry) (list []passage) {
	for len(entries) > 0 {
		// Declarations take effect together, as in a package.
		n := slices.IndexFunc(entries, func(e *entry) bool { return e.IsStmt })
		if n < 0 {
			n = len(entries)
		}
		if n > 0 {
			list = append(list, p.initialisation(entries[:n])...)
			entries = entries[n:]
			continue
		}

		e := entries[0]
		entries = entries[1:]
		for _, text := range p.statement(e) {
			list = append(list, passage{text, e})
		}
	}
	return list
}

// initialisation returns the statements that set some package-level variables, and then call the init functions.
func (p *plan) initialisation(entries []*entry) []passage {
	var assignments, calls []passage
	rank := make(map[passage]int)
	for _, e := range entries {
		if e.isInit() {
			calls = append(calls, passage{p.nameOf(e.Declares[0]) + "()", e})
			continue
		}
		for _, a := range assignmentsOf(p.renamed(e)) {
			stmt := passage{a.String(), e}
			assignments = append(assignments, stmt)
			for i, v := range e.InitOrder {
				if slices.Contains(a.names, p.spell(v)) {
					rank[stmt] = i // that of its last variable, as the others' needs are met by then
				}
			}
		}
	}
	slices.SortStableFunc(assignments, func(x, y passage) int { return rank[x] - rank[y] })
	return append(assignments, calls...)
}

func (p *plan) statement(e *entry) (texts []string) {
	if e.Result != nil {
		return p.expression(e)
	}
	text := strings.Trim(p.renamed(e), "; \t\r\n")
	if e.Declares != nil && p.global[p.entity(e.Declares[0])] {
		for _, a := range assignmentsOf(text) {
			texts = append(texts, a.String())
		}
		return texts
	}
	return []string{text}
}

// expression returns the statements for an expression that the REPL has shown.
func (p *plan) expression(e *entry) []string {
	value := e.Result.Values[0]
	printing := func(operand string) string {
		return p.importName(imported{path: "fmt", name: "fmt"}) + ".Println(" + operand + ")"
	}
	switch {
	case e.Result.Printing:
		return []string{p.renamed(e)}
	case value.IsType || e.quiet && value.Type == "untyped nil":
		return nil
	case value.Value != nil: // no variable can hold the constant
		return []string{printing(strconv.Quote(hugeText(value.Value)))}
	case e.quiet:
		return []string{strings.Repeat("_, ", len(e.Result.Values)-1) + "_ = " + p.renamed(e)}
	case e.Last == nil || !p.used[e.Last]:
		return []string{printing(p.renamed(e))}
	}

	// The value is used later. Any further ones need names only to be printed.
	operator := " := "
	var texts []string
	names := []string{p.nameOf(e.Last)}
	for range e.Result.Values[1:] {
		names = append(names, p.freshName("result"))
	}
	if p.global[e.Last] {
		operator = " = "
		for _, name := range names[1:] {
			texts = append(texts, "var "+name+" any")
		}
	}
	list := strings.Join(names, ", ")
	return append(texts, list+operator+p.renamed(e), printing(list))
}

// hugeText writes a *big.Int or a *big.Float.
func hugeText(constant any) string {
	if f, ok := constant.(*big.Float); ok {
		return f.Text('g', 20) // all its digits might take minutes
	}
	return fmt.Sprint(constant)
}

// lastTargets returns the left side of an assignment that keeps only the first value of e.
func (p *plan) lastTargets(e *entry) string {
	return p.nameOf(e.Last) + strings.Repeat(", _", len(e.Result.Values)-1)
}
