package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/source/edit"
	"github.com/graftgo/graft/internal/source/load"
)

// An edit is taken in two steps. Redefine gives each instance of the function a new body. Once those
// have been lowered, and with them the literals in them, Succeed leads the old entries of each literal
// to its new code.
//
// The closures that exist keep their captures. If the new code has the same, it is used as it is. If it
// has fewer, or another order, an adapter goes in between:
//
//	old: func() { n++; log(name) }      adapter: n, name = its captures
//	new: func() { log(name) }                    closure f.func1 (name) ()

// A Redefiner is a Program that takes edits. It is a type of its own so that hosts do not link its methods.
type Redefiner struct{ *Program }

// Entries returns the entries of a function or a literal, by its latest syntax.
func (p Redefiner) Entries(node ast.Node) []*Entry { return p.patching.entries[node] }

// Redefine replaces the code of a declaration. It must be called for all of a revision's before any is lowered.
func (p Redefiner) Redefine(e *load.Edit) {
	for current, old := range edit.SameLocalTypes(e.Old, e.New) {
		p.Types.Identify(current, old)
	}
	if e.New.Func() == nil {
		return
	}
	obj := e.New.Objects[0].(*types.Func)
	delete(p.decls, obj)
	decl := p.declaration(obj)
	for _, entry := range p.Entries(e.Old.Node) {
		body := p.define(entry.Stub.Name, func(sym *ir.Symbol) *ir.Func {
			return p.lowerDeclaration(sym, obj, decl, entry.typeArgs)
		})
		entry.Bodies = append(entry.Bodies, body)
		p.redirect(entry, body)
	}
	p.inherit(e.Pairs[0])
}

// LowerLiterals lowers the literals in the initialisers of an edited variable. The rest
// of those has run, and is not needed again.
func (p Redefiner) LowerLiterals(e *load.Edit) {
	s := p.newScope(e.New.Info, nil)
	s.patchable = true
	s.usage.PerIteration = !e.SharesLoopVars
	f, _ := s.newFunction(&ir.Symbol{Name: object.Prefix(e.Package.Path) + ".init"}, p.thunkType(), token.NoPos)
	f.runsOnce = true
	f.literalNames = make(map[*ast.FuncLit]string)
	for _, pair := range e.Pairs {
		if old := p.Entries(pair.Old); pair.Parent == e.Old.Node && old != nil {
			lit := pair.New.(*ast.FuncLit)
			f.literalNames[lit] = old[0].Stub.Name
			f.usage.Run(lit)
			f.funcLit(lit)
		}
	}
}

// inherit files the entries of a function under its new syntax, if it has any.
func (p Redefiner) inherit(pair edit.Pair) {
	entries := p.patching.entries
	if pair.New != nil {
		entries[pair.New] = slices.Concat(entries[pair.Old], entries[pair.New])
	}
	delete(entries, pair.Old)
}

// Succeed leads the old entries of a literal to its new code. It returns those for which
// that cannot be done, each with the reason. They keep the code that they have.
func (p Redefiner) Succeed(pair edit.Pair) (stuck map[*Entry]string) {
	stuck = make(map[*Entry]string)
	successors := p.Entries(pair.New)
	for _, old := range p.Entries(pair.Old) {
		i := slices.IndexFunc(successors, func(e *Entry) bool { return slices.Equal(e.typeArgs, old.typeArgs) })
		if i < 0 {
			stuck[old] = "is gone"
			continue
		}
		next := successors[i]
		switch reason := old.mismatch(next); {
		case reason != "":
			stuck[old] = reason
		case slices.Equal(old.names, next.names) && slices.EqualFunc(old.captures, next.captures, isHeldAlike):
			p.redirect(old, next.Target())
		default:
			p.redirect(old, p.adapter(old, next))
		}
	}
	p.inherit(pair)
	return stuck
}

func isHeldAlike(a, b captured) bool { return a.byRef == b.byRef }

// mismatch says why the closures of e lack something that the code of next needs, or returns "".
func (e *Entry) mismatch(next *Entry) string {
	if e.typ != next.typ {
		return "has another type"
	}
	for i, name := range next.names {
		j := slices.Index(e.names, name)
		switch {
		case j < 0:
			return "now captures " + name
		case e.captures[j].typ != next.captures[i].typ:
			return fmt.Sprintf("captures %s, which has another type", name)
		case next.captures[i].byRef && !e.captures[j].byRef:
			return fmt.Sprintf("now shares %s, of which it had a copy", name)
		}
	}
	return ""
}

// adapter returns code for the closures of old that calls the code of next.
func (p Redefiner) adapter(old, next *Entry) *ir.Symbol {
	return p.define(old.Stub.Name, func(sym *ir.Symbol) *ir.Func {
		f, params := p.newScope(nil, nil).newFunction(sym, old.typ, token.NoPos)
		f.F.Wrapper = true
		f.F.NoInline = true
		held := make(map[string]place)
		for i, c := range old.captures {
			held[old.names[i]] = f.capture(c)
		}
		var needed []place
		for _, name := range next.names {
			needed = append(needed, held[name])
		}
		funcval := f.newClosure(next.Stub, next.pieces, next.captures, needed, funcLiteral)
		f.Return(f.emitCall(closureCallee(next.typ, funcval), params))
		return f.finish()
	})
}

// signature returns the type of obj with the parameters that d's body refers to.
func (d *declaration) signature(obj *types.Func) *types.Signature {
	if d.Info == nil {
		return obj.Signature()
	}
	return d.Info.Defs[d.Syntax.Name].Type().(*types.Signature)
}

// envOf binds the type parameters of a signature: those of the receiver, then its own.
func envOf(sig *types.Signature, typeArgs []*concrete.Type) (env *concrete.Env) {
	env = env.With(sig.RecvTypeParams(), typeArgs)
	return env.With(sig.TypeParams(), typeArgs[sig.RecvTypeParams().Len():])
}
