package typesize

import (
	"go/ast"
	"go/token"
)

// checkConstants returns the first string constant that is too long, or nil.
func checkConstants(files []*File) *Violation {
	c := constants{
		unmeasured: make(map[string]ast.Expr),
		lengths:    make(map[string]float64),
	}
	var names []*ast.Ident
	for _, file := range files {
		for _, decl := range file.consts {
			for _, spec := range decl.Specs {
				spec := spec.(*ast.ValueSpec)
				withValue := min(len(spec.Names), len(spec.Values))
				for i, name := range spec.Names[:withValue] {
					c.unmeasured[name.Name] = spec.Values[i]
					names = append(names, name)
				}
			}
		}
	}
	for _, name := range names {
		if c.length(name) > maxConstant {
			return violationf(name, "constant %s is too long: the limit is %d MB", name.Name, maxConstant>>20)
		}
	}
	return nil
}

// constants holds a package's constants by name.
type constants struct {
	unmeasured map[string]ast.Expr
	lengths    map[string]float64
}

// length returns the length of the literals that e concatenates, quotes included.
// It is zero for a constant that is not a string.
func (c constants) length(e ast.Expr) float64 {
	switch e := ast.Unparen(e).(type) {
	case *ast.BasicLit:
		if e.Kind == token.STRING {
			return float64(len(e.Value))
		}
	case *ast.BinaryExpr:
		if e.Op == token.ADD {
			return c.length(e.X) + c.length(e.Y)
		}
	case *ast.Ident:
		if value := c.unmeasured[e.Name]; value != nil {
			delete(c.unmeasured, e.Name) // first, so that a cycle ends
			c.lengths[e.Name] = c.length(value)
		}
		return c.lengths[e.Name]
	}
	return 0
}
