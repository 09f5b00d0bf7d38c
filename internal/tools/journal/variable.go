package journal

// A variable stays local to main if it can, for then its type need not be written.
// Any other is declared at package level, and main assigns to it.

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/graftgo/graft/internal/tools/repl"
)

// placeVariables fills in p.wrapped, p.global and p.inPlace.
func (p *plan) placeVariables() {
	for e := range p.needed {
		if e.IsStmt && belongsToFunction(e.Text) {
			p.wrapped[e.input] = true
		}
	}

	anyRan := false
	for _, e := range p.entries {
		if !p.needed[e] {
			continue
		}
		if !e.IsStmt {
			p.globalizeUses(e)
		}
		if e.Keyword == token.VAR && !e.IsStmt && !anyRan {
			p.inPlace[e] = true // Go initialises it at the same point: before all else
		}
		anyRan = anyRan || e.IsStmt || e.isInit()
	}

	// A wrapped input's variable that a later input uses must outlive the wrapping.
	for e := range p.needed {
		for _, name := range e.Names {
			entity := p.entity(name.Object)
			if declarer := p.declarer[entity]; declarer != nil && declarer.input != e.input {
				isShortDecl := slices.Contains(e.Declares, name.Object) // it would shadow the variable
				if p.wrapped[declarer.input] || p.wrapped[e.input] && isShortDecl {
					p.globalize(entity)
				}
			}
		}
	}
}

// globalizeUses puts the variables that e mentions at package level.
func (p *plan) globalizeUses(e *entry) {
	for _, name := range e.Names {
		p.globalize(p.entity(name.Object))
	}
}

// globalize puts entity at package level, if it is a variable.
func (p *plan) globalize(entity types.Object) {
	v, ok := entity.(*types.Var)
	if !ok || p.global[v] {
		return
	}
	p.global[v] = true

	// One statement cannot both declare a local variable and assign to a global one.
	isV := func(obj types.Object) bool { return p.entity(obj) == v }
	for _, e := range p.entries {
		if slices.ContainsFunc(e.Declares, isV) {
			for _, obj := range e.Declares {
				p.globalize(p.entity(obj))
			}
		}
	}

	typ, canWrite := typeText(v.Type())
	declarer := p.declarer[v]
	if canWrite {
		p.need(typ)
		return
	}
	// Only an initialiser can give the variable its type.
	if declarer.IsStmt && !p.inPlace[declarer] {
		p.notes = append(p.notes, fmt.Sprintf("%s is set before main starts, as Go has no name for its type", v.Name()))
	}
	p.inPlace[declarer] = true
	p.globalizeUses(declarer)
}

// typeText writes t as if the user had. It reports false if t has a name that is closed to package main.
func typeText(t types.Type) (text *entry, ok bool) {
	// Each name from a package is marked, as in ·0.Reader, and then looked up.
	var packages []*types.Package
	marked := types.TypeString(t, func(pkg *types.Package) string {
		packages = append(packages, pkg)
		return fmt.Sprint("·", len(packages)-1)
	})
	text = new(entry)
	end := 0
	for _, match := range regexp.MustCompile(`·(\d+)\.([\pL\p{Nd}_]+)`).FindAllStringSubmatchIndex(marked, -1) {
		index, _ := strconv.Atoi(marked[match[2]:match[3]])
		if index >= len(packages) {
			continue // it is part of a tag
		}
		pkg := packages[index]
		obj := pkg.Scope().Lookup(marked[match[4]:match[5]])
		isInternal := strings.Contains("/"+pkg.Path()+"/", "/internal/")
		if obj == nil || pkg.Path() != "main" && (!obj.Exported() || isInternal) {
			return nil, false
		}
		text.Text += marked[end:match[0]]
		text.Names = append(text.Names, repl.Name{Offset: len(text.Text), Object: obj})
		text.Text += obj.Name()
		end = match[1]
	}
	text.Text += marked[end:]
	return text, true
}

// parseStatement returns the syntax of a statement or a var declaration, and a function from its positions to offsets.
func parseStatement(text string) (stmt ast.Stmt, offset func(token.Pos) int) {
	const before = "package main; func _() {"
	file, _ := parser.ParseFile(token.NewFileSet(), "", before+text+"\n}", parser.SkipObjectResolution)
	offset = func(pos token.Pos) int { return int(pos-file.FileStart) - len(before) }
	body := file.Decls[0].(*ast.FuncDecl).Body
	if len(body.List) == 0 {
		return &ast.EmptyStmt{}, offset
	}
	return body.List[0], offset
}

// belongsToFunction reports whether a statement has a defer, a return or a label, which apply to its input alone.
func belongsToFunction(text string) (found bool) {
	stmt, _ := parseStatement(text)
	ast.Inspect(stmt, func(n ast.Node) bool {
		switch n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.DeferStmt, *ast.ReturnStmt, *ast.LabeledStmt:
			found = true
		}
		return true
	})
	return found
}

// An assignment is a statement that gives variables their first values.
type assignment struct {
	names []string
	value string
}

func (a assignment) String() string { return strings.Join(a.names, ", ") + " = " + a.value }

// assignmentsOf turns a declaration of variables into assignments:
//
//	x, y := f()             x, y = f()
//	var (a = 1; b int)      a = 1
func assignmentsOf(text string) (list []assignment) {
	stmt, offset := parseStatement(text)
	textOf := func(values []ast.Expr) string {
		return text[offset(values[0].Pos()):offset(values[len(values)-1].End())]
	}
	switch stmt := stmt.(type) {
	case *ast.AssignStmt:
		list = append(list, assignment{names: []string{textOf(stmt.Lhs)}, value: textOf(stmt.Rhs)})
	case *ast.DeclStmt:
		for _, spec := range stmt.Decl.(*ast.GenDecl).Specs {
			spec := spec.(*ast.ValueSpec)
			if spec.Values == nil {
				continue
			}
			a := assignment{value: textOf(spec.Values)}
			for _, name := range spec.Names {
				a.names = append(a.names, name.Name)
			}
			list = append(list, a)
		}
	}
	return list
}
