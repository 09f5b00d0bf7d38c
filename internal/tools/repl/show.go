package repl

// This file shows the values of the expressions at the top level of an input. The
// first attempts of a draft check them as they were written, to learn their types.
// The last one has each wrapped in a call:
//
//	x + 1      _show[0](x + 1)

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"math"
	"math/big"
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
	syntax := d.stmtSyntax()
	for i, it := range d.stmts {
		stmt, ok := syntax[i].(*ast.ExprStmt)
		if !ok {
			continue
		}
		if !yield(it, stmt.X) {
			return
		}
	}
}

// isLast reports whether it ends the input.
func (d *draft) isLast(it *item) bool { return it == d.last }

// allowUnusedExpressions decides which expressions are to be shown, and withdraws the
// checker's objections to them. They are those that Go does not allow as statements,
// and the one that ends the input, if it has a value.
func (d *draft) allowUnusedExpressions() {
	clear(d.wantShown)
	for it, e := range d.expressions {
		tv := d.Info.Types[e]
		isAllowedType := tv.IsType() && d.isLast(it) && d.allowType
		before := len(d.Mistakes)
		d.Mistakes = slices.DeleteFunc(d.Mistakes, func(m load.Mistake) bool {
			if m.At != e.Pos() {
				return false
			}
			return strings.HasSuffix(m.Msg, " is not used") ||
				isAllowedType && strings.HasSuffix(m.Msg, " is not an expression")
		})
		wasObjectedTo := len(d.Mistakes) < before
		d.wantShown[it] = wasObjectedTo || d.isLast(it) && !tv.IsVoid()
	}
	if len(d.Mistakes) == 0 {
		d.Mistakes = nil
	}
}

// showExpressions arranges for the next attempt to pass on the values of the
// expressions, and reports whether there are any.
func (d *draft) showExpressions() bool {
	d.showStmts = make(map[*item]string)
	for it, e := range d.expressions {
		if d.isLast(it) {
			d.operand = d.Info.Types[e]
		}
		if d.wantShown[it] && !d.checkOnly {
			d.showExpression(it, e)
		}
	}
	return len(d.showStmts) > 0
}

// showExpression adds a result for e, and the statement that supplies its values.
func (d *draft) showExpression(it *item, e ast.Expr) {
	tv := d.Info.Types[e]
	result := Result{
		Values:   describeValues(tv),
		Last:     d.isLast(it),
		Printing: d.isPrinting(e),
	}
	show := fmt.Sprintf("%s_show[%d]", it.lineDirective(), len(d.results))
	huge := hugeValue(tv)
	var stmt string
	switch {
	case huge != nil && !d.address:
		// No variable could hold the constant, so its value comes from the checker.
		result.Values[0] = Value{Value: huge, Type: tv.Type.String()}
		stmt = show + "()"
	case tv.IsType():
		stmt = fmt.Sprintf("%s((*(%s))(nil))", show, it.source())
	case result.Last && d.address && !tv.IsNil():
		// { _value0 := x; _show[0](&_value0) }
		stmt = fmt.Sprintf("{ %s := %s; %s(%s) }", temporaries("", result), it.source(), show, temporaries("&", result))
	case result.Last && !result.Printing && !tv.IsNil() && d.mayNameValue():
		stmt = namingStmt(it, result, show)
		d.namedItem = it
	default:
		stmt = show + "(" + it.source() + ")"
	}
	d.showStmts[it] = stmt
	d.resultOf[it] = len(d.results)
	d.results = append(d.results, result)
}

// temporaries returns a list with a name for each value of r.
func temporaries(prefix string, r Result) string {
	names := make([]string, len(r.Values))
	for i := range names {
		names[i] = fmt.Sprint(prefix, "_value", i)
	}
	return strings.Join(names, ", ")
}

// describeValues returns all that is known of an expression's values before it runs.
func describeValues(tv types.TypeAndValue) (values []Value) {
	list := []types.Type{tv.Type}
	if tuple, ok := tv.Type.(*types.Tuple); ok {
		list = components(tuple)
	}
	for _, t := range list {
		values = append(values, Value{
			Type:      typeString(types.Default(t)),
			Interface: types.IsInterface(t),
			IsType:    tv.IsType(),
		})
	}
	return values
}

// hugeValue returns the value of an untyped constant that cannot take its default
// type, and otherwise nil.
func hugeValue(tv types.TypeAndValue) any {
	if tv.Value == nil {
		return nil
	}
	switch tv.Type {
	case types.Typ[types.UntypedInt], types.Typ[types.UntypedRune]:
		switch v := constant.Val(constant.ToInt(tv.Value)).(type) {
		case *big.Int:
			return new(big.Int).Set(v)
		case int64:
			if tv.Type == types.Typ[types.UntypedRune] && v != int64(rune(v)) {
				return big.NewInt(v)
			}
		}
	case types.Typ[types.UntypedFloat]:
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

// isPrinting reports whether e calls one of the Print or Fprint functions of fmt.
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
