package edit

import (
	"go/ast"
	"go/types"
)

// A closure that the program holds is to take the new code of its literal. A literal has no
// name, and its number changes when another is put before it. So it is known by its place if
// the code around it is the same, and otherwise by what it is given to:
//
//	mux.HandleFunc("/a", func...)        mux.HandleFunc("/new", func...)
//	mux.HandleFunc("/b", func...)   ->   mux.HandleFunc("/a", func...)
//	                                     mux.HandleFunc("/b", func...)
//
// To run another literal's code would be worse than a restart, so what is in doubt gets no match.

// A Pair is a function of the old version of a declaration, and what has become of it.
type Pair struct {
	// Both are an *ast.FuncLit, or else the declaration itself. New is nil if there is no match.
	Old, New ast.Node
	Parent   ast.Node // of Old; nil for the declaration
	// Changed says that its code has, apart from the bodies of the literals in it.
	Changed bool
}

// Match returns a pair for the declaration, and then one for each of the old version's literals.
func Match(before, after *Decl) []Pair {
	m := matcher{before: before, after: after}
	m.add(before.Node, after.Node, nil)
	return m.pairs
}

type matcher struct {
	before, after *Decl
	pairs         []Pair
}

// add adds a pair, and those of the literals within it.
func (m *matcher) add(before, after, parent ast.Node) {
	changed := after == nil || m.before.ownCode(before) != m.after.ownCode(after)
	m.pairs = append(m.pairs, Pair{Old: before, New: after, Parent: parent, Changed: changed})

	literals := Literals(before)
	matches := make(map[*ast.FuncLit]ast.Node)
	switch {
	case !changed:
		for i, lit := range Literals(after) {
			matches[literals[i]] = lit
		}
	case after != nil:
		matchLiterals(m.before.candidates(before), m.after.candidates(after), matches)
	}
	for _, lit := range literals {
		m.add(lit, matches[lit], before)
	}
}

// Literals returns the function literals in a node that are not within another in it.
func Literals(node ast.Node) (literals []*ast.FuncLit) {
	ast.Inspect(node, func(n ast.Node) bool {
		lit, ok := n.(*ast.FuncLit)
		if ok && n != node {
			literals = append(literals, lit)
			return false
		}
		return true
	})
	return literals
}

// A candidate is a literal with what it can be recognised by.
type candidate struct {
	lit        *ast.FuncLit
	role, code string
	matched    bool
}

func (d *Decl) candidates(node ast.Node) (list []*candidate) {
	ast.PreorderStack(node, nil, func(n ast.Node, stack []ast.Node) bool {
		lit, ok := n.(*ast.FuncLit)
		if ok && n != node {
			list = append(list, &candidate{lit: lit, role: roleOf(stack), code: d.code(lit.Pos(), lit.End())})
			return false
		}
		return true
	})
	return list
}

// roleOf describes what a statement does with a literal, given the nodes around that.
func roleOf(stack []ast.Node) (role string) {
	for i := len(stack) - 1; i >= 0; i-- {
		switch n := stack[i].(type) {
		case *ast.CallExpr:
			role += types.ExprString(n.Fun) + "(" + constants(n.Args)
		case *ast.CompositeLit:
			role += "{" + constants(n.Elts)
		case *ast.KeyValueExpr:
			role += types.ExprString(n.Key) + ":"
		case *ast.ValueSpec:
			return role + n.Names[0].Name + "="
		case *ast.AssignStmt:
			return role + types.ExprString(n.Lhs[0]) + "="
		case *ast.GoStmt:
			return role + "go"
		case *ast.DeferStmt:
			return role + "defer"
		case ast.Stmt:
			return role
		}
	}
	return role
}

// constants spells the strings and numbers among some arguments or fields.
func constants(list []ast.Expr) (text string) {
	for _, e := range list {
		if field, ok := e.(*ast.KeyValueExpr); ok {
			e = field.Value
		}
		if constant, ok := e.(*ast.BasicLit); ok {
			text += constant.Value + ","
		}
	}
	return text
}

// matchLiterals matches literals whose surroundings have changed, from the best evidence to the worst.
func matchLiterals(before, after []*candidate, matches map[*ast.FuncLit]ast.Node) {
	type keyFunc func(*candidate) string
	group := func(list []*candidate, key keyFunc) map[string][]*candidate {
		groups := make(map[string][]*candidate)
		for _, c := range list {
			if !c.matched {
				groups[key(c)] = append(groups[key(c)], c)
			}
		}
		return groups
	}
	// Those with one key are matched in order, if there are as many as before, and no more than limit.
	matchBy := func(limit int, key keyFunc) {
		current := group(after, key)
		for k, old := range group(before, key) {
			if len(old) != len(current[k]) || len(old) > limit {
				continue
			}
			for i, c := range current[k] {
				matches[old[i].lit] = c.lit
				old[i].matched = true
				c.matched = true
			}
		}
	}
	matchBy(len(before), func(c *candidate) string { return c.role + "\x00" + c.code })
	matchBy(len(before), func(c *candidate) string { return c.role })
	matchBy(1, func(c *candidate) string { return c.code })
	if len(before) == 1 && len(after) == 1 {
		matches[before[0].lit] = after[0].lit
	}
}
