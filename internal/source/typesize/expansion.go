package typesize

import (
	"go/ast"
	"go/token"
	"slices"
)

// This file measures the types that are written in the source.

// checkDecls returns the first type declaration that passes a limit, or nil.
func checkDecls(files []*File, m *measurer) *Violation {
	total := 0.0
	for _, file := range files {
		for _, spec := range file.types {
			decl := m.decl(spec)
			total += decl.total()
			switch {
			case decl.depth > maxTypeDepth:
				return violationf(spec, "type %s is nested too deeply: the limit is %d types", spec.Name, maxTypeDepth)
			case decl.total() > maxTypeParts:
				return violationf(spec, "type %s expands too much: the limit is %d parts", spec.Name, maxTypeParts)
			case total > maxPackageParts:
				return violationf(spec, "types expand too much: the limit is %d parts in a package", maxPackageParts)
			}
		}
	}
	return nil
}

// checkLiterals catches the same growth in a type that is never declared:
// struct{ a, b struct{ a, b ... } }.
func checkLiterals(files []*File, m *measurer) *Violation {
	for _, file := range files {
		for _, field := range file.shared {
			sum := newSize(0)
			m.add(sum, float64(len(field.Names)), field.Type, nil)
			if sum.total() > maxTypeParts {
				return violationf(field, "type expands too much: the limit is %d parts", maxTypeParts)
			}
		}
	}
	return nil
}

// A size is the number of parts in a type, as a linear function of the type
// parameters in scope. Element 0 is the constant term, and element 1+i is how many
// copies of the i'th type argument the type holds.
type size []float64

// newSize returns a size of zero, in a scope with so many type parameters.
func newSize(typeParams int) size { return make(size, 1+typeParams) }

// total returns the number of parts if each type argument has one.
func (s size) total() float64 {
	sum := 0.0
	for _, term := range s {
		sum += term
	}
	return sum
}

// A walk is one of the two ways in which go/types goes through a type.
type walk int

const (
	// byValue is how it looks for a type that contains itself. It follows all
	// names, but stops at pointers, slices, maps, channels and functions.
	byValue walk = iota

	// spelledOut is how it compares or hashes a type. It follows everything but
	// the names of defined types.
	spelledOut
)

// A measurer counts the parts that one kind of walk would visit.
type measurer struct {
	decls   map[string][]*ast.TypeSpec // by name, in source order
	walk    walk
	done    map[*ast.TypeSpec]measure
	deepest int // the greatest depth among the declarations that the current one has named so far
}

func newMeasurer(decls map[string][]*ast.TypeSpec, w walk) *measurer {
	return &measurer{decls: decls, walk: w, done: make(map[*ast.TypeSpec]measure)}
}

// A measure is the size of a declaration, and the length of the longest chain
// of declarations that starts with it.
type measure struct {
	size
	depth int
}

// decl measures a type declaration, once.
func (m *measurer) decl(spec *ast.TypeSpec) measure {
	if result, ok := m.done[spec]; ok {
		return result
	}
	// The empty measure ends a cycle, which go/types will report if it is invalid.
	m.done[spec] = measure{}

	outer := m.deepest
	m.deepest = 0
	params := namesOf(spec.TypeParams)
	sum := newSize(len(params))
	m.add(sum, 1, spec.Type, params)
	result := measure{size: sum, depth: m.deepest + 1}
	m.deepest = outer

	m.done[spec] = result
	return result
}

// namesOf returns the names in a list, which may be nil.
func namesOf(list *ast.FieldList) []string {
	if list == nil {
		return nil
	}
	var names []string
	for _, field := range list.List {
		for _, name := range field.Names {
			names = append(names, name.Name)
		}
	}
	return names
}

// add adds n copies of the type e to sum. Params are the type parameters in scope.
func (m *measurer) add(sum size, n float64, e ast.Expr, params []string) {
	sum[0] += n
	switch e := e.(type) {
	case *ast.Ident:
		if i := slices.Index(params, e.Name); i >= 0 {
			sum[1+i] += n
		} else {
			m.addNamed(sum, n, e, nil, params)
		}
	case *ast.IndexExpr:
		m.addNamed(sum, n, e.X, []ast.Expr{e.Index}, params)
	case *ast.IndexListExpr:
		m.addNamed(sum, n, e.X, e.Indices, params)
	case *ast.ParenExpr:
		m.add(sum, n, e.X, params)
	case *ast.UnaryExpr: // ~T
		m.add(sum, n, e.X, params)
	case *ast.BinaryExpr: // T | U
		m.add(sum, n, e.X, params)
		m.add(sum, n, e.Y, params)
	case *ast.StructType:
		m.addFields(sum, n, e.Fields, params)
	case *ast.InterfaceType:
		m.addFields(sum, n, e.Methods, params)
	case *ast.ArrayType:
		isSlice := e.Len == nil
		if !isSlice || m.walk == spelledOut {
			m.add(sum, n, e.Elt, params)
		}
	default:
		if m.walk == spelledOut {
			m.addReferents(sum, n, e, params)
		}
	}
}

// addReferents adds the types that e refers to without holding them by value.
func (m *measurer) addReferents(sum size, n float64, e ast.Expr, params []string) {
	switch e := e.(type) {
	case *ast.StarExpr:
		m.add(sum, n, e.X, params)
	case *ast.Ellipsis:
		m.add(sum, n, e.Elt, params)
	case *ast.ChanType:
		m.add(sum, n, e.Value, params)
	case *ast.MapType:
		m.add(sum, n, e.Key, params)
		m.add(sum, n, e.Value, params)
	case *ast.FuncType:
		m.addFields(sum, n, e.Params, params)
		m.addFields(sum, n, e.Results, params)
	}
}

// addFields adds n copies of each field in a list, which may be nil.
func (m *measurer) addFields(sum size, n float64, list *ast.FieldList, params []string) {
	if list == nil {
		return
	}
	for _, field := range list.List {
		m.add(sum, n*float64(fieldCount(field)), field.Type, params)
	}
}

// fieldCount returns how many fields or parameters f declares: two for "a, b T".
func fieldCount(f *ast.Field) int { return max(len(f.Names), 1) }

// addNamed adds n copies of the type name[args] to sum.
func (m *measurer) addNamed(sum size, n float64, name ast.Expr, args []ast.Expr, params []string) {
	var body size
	if spec := m.declToFollow(name); spec != nil {
		decl := m.decl(spec)
		body = decl.size
		m.deepest = max(m.deepest, decl.depth)
	}
	if body != nil {
		sum[0] += n * body[0]
	}
	for i, arg := range args {
		// An argument is visited once even if the body never uses it.
		copies := 1.0
		if 1+i < len(body) {
			copies = max(body[1+i], 1)
		}
		m.add(sum, n*copies, arg, params)
	}
}

// declToFollow returns the declaration of a name, or nil if the walk stops at the name.
func (m *measurer) declToFollow(name ast.Expr) *ast.TypeSpec {
	id, ok := name.(*ast.Ident)
	if !ok {
		return nil
	}
	spec := nearest(m.decls[id.Name], id.Pos())
	if spec == nil {
		return nil
	}
	isAlias := spec.Assign.IsValid()
	if m.walk == spelledOut && !isAlias {
		return nil
	}
	return spec
}

// nearest guesses which of the declarations of a name is meant at pos: the last
// one before it, or else the first.
func nearest(specs []*ast.TypeSpec, pos token.Pos) *ast.TypeSpec {
	if specs == nil {
		return nil
	}
	i, _ := slices.BinarySearchFunc(specs, pos, func(s *ast.TypeSpec, pos token.Pos) int {
		return int(s.Pos() - pos)
	})
	return specs[max(i-1, 0)]
}
