package load

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
)

// Forty short lines can keep go/types busy for hours, because it treats what
// they share as a tree:
//
//	type T1 struct{ a, b T0 }          type A1 = func(A0, A0)          const s1 = s0 + s0
//	type T2 struct{ a, b T1 }          type A2 = func(A1, A1)          const s2 = s1 + s1
//
// So the sizes of those trees are worked out first, from the syntax, in time
// that is linear in it. They are estimates: names are matched without regard to
// scope, and a type from another package counts as one part.

// checkExpansion reports a declaration that expands beyond the limits. Earlier is
// as for [Incremental.Check].
func (c checker) checkExpansion(earlier func(string) types.Object) {
	decls := make(map[string][]*ast.TypeSpec)
	for _, s := range c.files {
		for _, spec := range s.types {
			decls[spec.Name.Name] = append(decls[spec.Name.Name], spec)
		}
	}
	newMeasurer := func(spelled bool) *measurer {
		return &measurer{decls: decls, spelled: spelled, done: make(map[*ast.TypeSpec]measure)}
	}
	if spelled := newMeasurer(true); c.checkDecls(newMeasurer(false)) && c.checkDecls(spelled) {
		c.checkLiterals(spelled)
		c.checkConstants()
		c.checkInference(spelled, earlier)
	}
}

func (c checker) checkDecls(m *measurer) bool {
	total := 0.0
	for _, s := range c.files {
		for _, spec := range s.types {
			decl := m.decl(spec)
			total += decl.total()
			switch {
			case decl.depth > maxTypeDepth:
				c.errorf(spec, "type %s is nested too deeply: the limit is %d types", spec.Name, maxTypeDepth)
			case decl.total() > maxTypeParts:
				c.errorf(spec, "type %s expands too much: the limit is %d parts", spec.Name, maxTypeParts)
			case total > maxAllParts:
				c.errorf(spec, "types expand too much: the limit is %d parts in a package", maxAllParts)
			default:
				continue
			}
			return false
		}
	}
	return true
}

// checkLiterals catches the same growth in a type that is never declared:
// struct{ a, b struct{ a, b ... } }.
func (c checker) checkLiterals(m *measurer) {
	for _, s := range c.files {
		for _, field := range s.shared {
			sum := make(size, 1)
			if m.add(sum, float64(len(field.Names)), field.Type, nil); sum[0] > maxTypeParts {
				c.errorf(field, "type expands too much: the limit is %d parts", maxTypeParts)
				return
			}
		}
	}
}

// A size is the number of parts in a type, as a function of the type parameters
// in scope: size[0], and size[i+1] times the parts of the i'th argument. Floats
// do not wrap around.
type size []float64

func (s size) total() (sum float64) {
	for _, x := range s {
		sum += x
	}
	return sum
}

// A measurer measures types in one of the two ways that go/types walks them.
// To look for a type that contains itself, it follows names but stops at
// pointers and the like. To compare or hash a type, it spells it out, following
// everything but the names of defined types.
type measurer struct {
	decls   map[string][]*ast.TypeSpec
	spelled bool
	done    map[*ast.TypeSpec]measure
	deepest int // of the declarations met so far in the one being measured
}

// A measure is the size of a declaration, and the length of the longest chain
// of declarations that starts with it.
type measure struct {
	size
	depth int
}

func (m *measurer) decl(spec *ast.TypeSpec) measure {
	if d, ok := m.done[spec]; ok {
		return d
	}
	params := namesOf(spec.TypeParams)
	m.done[spec] = measure{} // ends a cycle, which go/types will report if it is wrong
	s := make(size, 1+len(params))
	outer := m.deepest
	m.deepest = 0
	m.add(s, 1, spec.Type, params)
	m.done[spec] = measure{s, m.deepest + 1}
	m.deepest = outer
	return m.done[spec]
}

// namesOf returns the names in a list, which may be nil.
func namesOf(list *ast.FieldList) (names []string) {
	if list == nil {
		return nil
	}
	for _, field := range list.List {
		for _, name := range field.Names {
			names = append(names, name.Name)
		}
	}
	return names
}

// add adds n copies of the type e to sum.
func (m *measurer) add(sum size, n float64, e ast.Expr, params []string) {
	sum[0] += n
	part := func(e ast.Expr) { m.add(sum, n, e, params) }
	fields := func(list *ast.FieldList) {
		if list == nil {
			return
		}
		for _, field := range list.List {
			m.add(sum, n*float64(max(len(field.Names), 1)), field.Type, params)
		}
	}
	switch e := e.(type) {
	case *ast.Ident:
		if i := slices.Index(params, e.Name); i >= 0 {
			sum[1+i] += n
		} else {
			m.instance(sum, n, e, nil, params)
		}
	case *ast.IndexExpr:
		m.instance(sum, n, e.X, []ast.Expr{e.Index}, params)
	case *ast.IndexListExpr:
		m.instance(sum, n, e.X, e.Indices, params)
	case *ast.ParenExpr:
		part(e.X)
	case *ast.UnaryExpr:
		part(e.X)
	case *ast.BinaryExpr:
		part(e.X)
		part(e.Y)
	case *ast.StructType:
		fields(e.Fields)
	case *ast.InterfaceType:
		fields(e.Methods)
	case *ast.ArrayType:
		if e.Len != nil || m.spelled {
			part(e.Elt)
		}
	}
	if !m.spelled {
		return
	}
	switch e := e.(type) {
	case *ast.StarExpr:
		part(e.X)
	case *ast.Ellipsis:
		part(e.Elt)
	case *ast.ChanType:
		part(e.Value)
	case *ast.MapType:
		part(e.Key)
		part(e.Value)
	case *ast.FuncType:
		fields(e.Params)
		fields(e.Results)
	}
}

// instance adds n copies of the type name[args] to sum.
func (m *measurer) instance(sum size, n float64, name ast.Expr, args []ast.Expr, params []string) {
	var body size
	if id, ok := name.(*ast.Ident); ok {
		if spec := nearest(m.decls[id.Name], id.Pos()); spec != nil && (!m.spelled || spec.Assign.IsValid()) {
			d := m.decl(spec)
			body, m.deepest = d.size, max(m.deepest, d.depth)
		}
	}
	if body != nil {
		sum[0] += n * body[0]
	}
	for i, arg := range args {
		copies := 1.0
		if 1+i < len(body) {
			copies = max(body[1+i], 1)
		}
		m.add(sum, n*copies, arg, params)
	}
}

// nearest guesses which of the declarations of a name is meant at pos: the last
// one before it, or else the first.
func nearest(specs []*ast.TypeSpec, pos token.Pos) *ast.TypeSpec {
	if specs == nil {
		return nil
	}
	i, _ := slices.BinarySearchFunc(specs, pos, func(s *ast.TypeSpec, pos token.Pos) int { return int(s.Pos() - pos) })
	return specs[max(i-1, 0)]
}

// checkConstants reports a string constant that is too long.
func (c checker) checkConstants() {
	values := make(map[string]ast.Expr)
	var names []*ast.Ident
	for _, s := range c.files {
		for _, decl := range s.consts {
			for _, spec := range decl.Specs {
				spec := spec.(*ast.ValueSpec)
				for i, name := range spec.Names[:min(len(spec.Names), len(spec.Values))] {
					values[name.Name] = spec.Values[i]
					names = append(names, name)
				}
			}
		}
	}
	lengths := make(map[string]float64)
	var length func(ast.Expr) float64
	length = func(e ast.Expr) float64 {
		switch e := ast.Unparen(e).(type) {
		case *ast.BasicLit:
			if e.Kind == token.STRING {
				return float64(len(e.Value))
			}
		case *ast.BinaryExpr:
			if e.Op == token.ADD {
				return length(e.X) + length(e.Y)
			}
		case *ast.Ident:
			if value := values[e.Name]; value != nil {
				delete(values, e.Name) // measure it once, even in a cycle
				lengths[e.Name] = length(value)
			}
			return lengths[e.Name]
		}
		return 0
	}
	for _, name := range names {
		if length(name) > maxConstant {
			c.errorf(name, "constant %s is too long: the limit is %d MB", name.Name, maxConstant>>20)
			return
		}
	}
}
