package repl

import (
	"context"
	"go/types"
	"strings"
)

// TypeOf returns the type of an expression without running it. For a type, it
// returns what that is made of, and its methods.
func (s *Session) TypeOf(ctx context.Context, in Input) (text string, err error) {
	err = s.exclusive(ctx, func() error {
		var err error
		text, err = s.typeOf(ctx, in)
		return err
	})
	return text, err
}

func (s *Session) typeOf(ctx context.Context, in Input) (string, error) {
	// Generic functions and types are no expressions until they are instantiated, so
	// a bare name is looked up and not checked.
	switch obj := s.top.object(strings.TrimSpace(in.Text)).(type) {
	case *types.Func:
		return typeString(obj.Type()), nil
	case *types.TypeName:
		return declarationOf(obj.Type()), nil
	}
	tv, err := s.checkOperand(ctx, in)
	switch {
	case err != nil:
		return "", err
	case tv.IsType():
		return declarationOf(tv.Type), nil
	case tv.IsVoid():
		return "no value", nil
	}
	return typeString(tv.Type), nil
}

// checkOperand checks an input that ends in an expression or a type, and describes that.
func (s *Session) checkOperand(ctx context.Context, in Input) (types.TypeAndValue, error) {
	b := s.newBuilder(ctx, in)
	b.checkOnly = true
	b.allowType = true
	defer b.release()
	err := b.checkSteps()
	if err == nil && b.operand.Type == nil {
		indent := len(b.input.text) - len(strings.TrimLeft(b.input.text, " \t"))
		err = b.input.from(indent).errorf("not an expression")
	}
	return b.operand, err
}

// declarationOf writes out a type. A defined one comes with its methods, a line each.
func declarationOf(t types.Type) string {
	t = types.Unalias(t)
	named, ok := t.(*types.Named)
	if !ok {
		return typeString(t)
	}
	lines := []string{"type " + typeString(named) + " " + typeString(named.Underlying())}
	for m := range named.Methods() {
		if !isVisible(m) {
			continue
		}
		recv := typeString(m.Signature().Recv().Type())
		signature := strings.TrimPrefix(typeString(m.Signature()), "func")
		lines = append(lines, "func ("+recv+") "+m.Name()+signature)
	}
	return strings.Join(lines, "\n")
}

// isVisible reports whether an input may refer to a field or method.
func isVisible(obj types.Object) bool {
	return obj.Exported() || obj.Name() != "_" && isOwn(obj.Pkg())
}

// isOwn reports whether pkg is one of the packages that the session has made of its
// inputs. They all have the path "main".
func isOwn(pkg *types.Package) bool { return pkg != nil && pkg.Path() == "main" }

// typeString writes t as an input would, with the session's own names unqualified.
func typeString(t types.Type) string {
	return types.TypeString(t, func(pkg *types.Package) string {
		if isOwn(pkg) {
			return ""
		}
		return pkg.Name()
	})
}
