package repl

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/source/load"
)

// A Result is what an expression at the top level of an input has come to.
type Result struct {
	Values   []Value
	Last     bool // the expression ends the input
	Printing bool // it calls fmt.Println or the like, whose results nobody wants
}

// A Value is one value of an expression.
type Value struct {
	// Value is a *big.Int or a *big.Float for an untyped constant that its default
	// type cannot hold.
	Value     any
	Type      string // as the source would write it
	Interface bool   // Type is one, and Value is what it holds
	IsType    bool   // the expression is a type; see Input.Address
}

// expressions yields the statements of d that are expressions.
func (d *draft) expressions(yield func(*item, ast.Expr) bool) {
	for i, it := range d.stmts {
		if stmt, ok := d.statements()[i].(*ast.ExprStmt); ok && !yield(it, stmt.X) {
			return
		}
	}
}

// isLast reports whether it ends the input.
func (d *draft) isLast(it *item) bool { return it == d.last }

// excuseExpressions withdraws the checker's objections to the expressions that are
// going to be shown.
func (d *draft) excuseExpressions() {
	clear(d.wanted)
	for it, e := range d.expressions {
		before := len(d.Mistakes)
		d.Mistakes = slices.DeleteFunc(d.Mistakes, func(m load.Mistake) bool {
			return m.At == e.Pos() && (strings.HasSuffix(m.Msg, " is not used") ||
				d.Info.Types[e].IsType() && strings.HasSuffix(m.Msg, " is not an expression") && d.isLast(it) && d.takesType)
		})
		d.wanted[it] = len(d.Mistakes) < before || d.isLast(it) && !d.Info.Types[e].IsVoid()
	}
	if len(d.Mistakes) == 0 {
		d.Mistakes = nil
	}
}

// showExpressions arranges for the next attempt to pass on the values of the
// expressions, and reports whether there are any.
func (d *draft) showExpressions() bool {
	d.shown = make(map[*item]string)
	for it, e := range d.expressions {
		if d.isLast(it) {
			d.operand = d.Info.Types[e]
		}
		if !d.wanted[it] || d.checkOnly {
			continue
		}
		tv := d.Info.Types[e]
		result := Result{Values: describe(tv), Last: d.isLast(it), Printing: d.isPrinting(e)}
		show := fmt.Sprintf("%s_show[%d]", it.mark(), len(d.results))
		switch huge := hugeValue(tv); {
		case huge != nil && !d.address:
			result.Values[0] = Value{Value: huge, Type: tv.Type.String()}
			show += "()"
		case tv.IsType():
			show += fmt.Sprintf("((*(%s))(nil))", it.source())
		case result.Last && d.address && !tv.IsNil():
			show = fmt.Sprintf("{ %s := %s; %s(%s) }", temporaries("", result), it.source(), show, temporaries("&", result))
		default:
			show += "(" + it.source() + ")"
		}
		d.shown[it], d.results = show, append(d.results, result)
	}
	return len(d.shown) > 0
}

// temporaries returns a list with a name for each value of r.
func temporaries(prefix string, r Result) string {
	names := make([]string, len(r.Values))
	for i := range names {
		names[i] = fmt.Sprint(prefix, "_value", i)
	}
	return strings.Join(names, ", ")
}

func describe(tv types.TypeAndValue) (values []Value) {
	list := []types.Type{tv.Type}
	if tuple, ok := tv.Type.(*types.Tuple); ok {
		list = parts(tuple)
	}
	for _, t := range list {
		values = append(values, Value{Type: typeString(types.Default(t)), Interface: types.IsInterface(t), IsType: tv.IsType()})
	}
	return values
}

// hugeValue returns the value of an untyped constant that cannot take its default
// type, and otherwise nil.
func hugeValue(tv types.TypeAndValue) any {
	switch tv.Type {
	case types.Typ[types.UntypedInt], types.Typ[types.UntypedRune]:
		if tv.Value == nil {
			return nil
		}
		switch v := constant.Val(constant.ToInt(tv.Value)).(type) {
		case *big.Int:
			return new(big.Int).Set(v)
		case int64:
			if tv.Type == types.Typ[types.UntypedRune] && v != int64(rune(v)) {
				return big.NewInt(v)
			}
		}
	case types.Typ[types.UntypedFloat]:
		if tv.Value == nil {
			return nil
		}
		if rounded, _ := constant.Float64Val(tv.Value); !math.IsInf(rounded, 0) {
			return nil
		}
		const precision = 512 // go/constant's own
		switch v := constant.Val(constant.ToFloat(tv.Value)).(type) {
		case *big.Rat:
			return new(big.Float).SetPrec(precision).SetRat(v)
		case *big.Float:
			return new(big.Float).Set(v)
		}
	}
	return nil
}

func (d *draft) isPrinting(e ast.Expr) bool {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok {
		return false
	}
	name, _ := call.Fun.(*ast.Ident)
	if sel, ok := call.Fun.(*ast.SelectorExpr); ok {
		name = sel.Sel
	}
	fn, ok := d.Info.Uses[name].(*types.Func)
	return ok && (strings.HasPrefix(fn.FullName(), "fmt.Print") || strings.HasPrefix(fn.FullName(), "fmt.Fprint"))
}

// qualifier leaves the session's own names bare.
func qualifier(pkg *types.Package) string {
	if pkg.Path() == "main" {
		return ""
	}
	return pkg.Name()
}

func typeString(t types.Type) string { return types.TypeString(t, qualifier) }

// tidy returns err without the qualifier that the checker gives to earlier inputs.
func tidy(err *load.Error) *load.Error {
	return &load.Error{Pos: err.Pos, Msg: regexp.MustCompile(`(^|[^\w"/.])main\.`).ReplaceAllString(err.Msg, "$1")}
}
