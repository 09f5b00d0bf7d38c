package graft

import (
	"context"

	"github.com/graftgo/graft/internal/tools/repl"
)

// Eval compiles and runs Go text: any mix of imports, declarations, statements and
// expressions, or a whole file. If the text ends in an expression, Eval returns its
// value, or a []any of them if it has several. Otherwise it returns nil. An untyped
// constant takes its default type, or is a *big.Int or *big.Float if that is too small.
//
// What the text declares, with := too, is there for the engine's later calls of
// Eval. It may be declared again: the functions that use it then follow, while
// values keep their types. A package of [Config.Imports] is imported when its name
// is first used. Nothing has to be used.
//
// The text runs as if under [Engine.Do]. If it does not compile or does not finish,
// nothing that it declares takes effect. Positions name the file "eval".
//
// Calls may overlap, and evaluated code may call Eval. Each sees the declarations
// of the calls that had returned when it began. What a call declares is kept until
// the engine is closed, and so is its code if it makes a func value.
func (e *Engine) Eval(ctx context.Context, text string) (any, error) {
	session, err := e.session()
	if err != nil {
		return nil, err
	}
	prog, err := session.Compile(ctx, repl.Input{Name: "eval", Text: text})
	if err != nil {
		return nil, err
	}
	var values []any
	err = prog.Run(ctx, func(r repl.Result) {
		for _, v := range r.Values {
			if r.Last {
				values = append(values, v.Value)
			}
		}
	})
	switch {
	case err != nil || values == nil:
		return nil, err
	case len(values) == 1:
		return values[0], nil
	}
	return values, nil
}
