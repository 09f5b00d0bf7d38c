package graft

import (
	"context"
	"fmt"
	"reflect"

	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/tools/repl"
)

// Func compiles source, which is one function literal, and returns the function as an F.
// It suits a rule or a formula that a user has typed.
//
// The literal sees nothing that [Engine.Eval] or another Func has declared. It imports a
// package of [Config.Imports] by using its name, as Eval does. Mistakes are reported as by
// [Engine.Compile], and their positions name the file "func".
//
// The function belongs to the returned package: call it under [Package.Do] to guard
// it, and close the package to free it.
func Func[F any](ctx context.Context, eng *Engine, source string) (F, *Package, error) {
	var fn F
	compiled, err := eng.engine.Compile(ctx, func(cfg *load.Config) (*load.Program, error) {
		return repl.LoadLiteral(ctx, cfg, eng.engine.Imports(), repl.Input{Name: "func", Text: source})
	})
	if err != nil {
		return fn, nil, err
	}
	prog := &Program{compiled}
	pkg, err := prog.Start(ctx, Options{})
	if err != nil {
		return fn, nil, err
	}

	// Only an instance has the descriptor that can be compared with F.
	export := prog.Exports()[0]
	v, err := pkg.pkg.Lookup(export.Name)
	if err != nil {
		return fn, nil, err // The engine has been closed meanwhile.
	}
	to := reflect.ValueOf(&fn).Elem()
	if !v.Type().AssignableTo(to.Type()) {
		pkg.pkg.Discard()
		mismatch := fmt.Sprintf("the function has type %s, not %s", v.Type(), to.Type())
		return fn, nil, load.ErrorList{{Pos: export.Pos, Msg: mismatch}}
	}
	to.Set(v)
	return fn, pkg, nil
}
