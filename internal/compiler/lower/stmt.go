package lower

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// A label has the blocks that goto, break and continue lead to.
type label struct{ start, done, next *ir.Block }

// targets is a stack of the statements that an unlabelled break or continue may mean.
type targets struct {
	done, next *ir.Block
	outer      *targets
}

func (f *function) stmts(list []ast.Stmt) {
	for _, s := range list {
		f.stmt(s)
	}
}

func (f *function) stmt(s ast.Stmt) { f.labelled(s, nil) }

// labelled lowers a statement, which may be nil, and whose label is l if it has one.
func (f *function) labelled(s ast.Stmt, l *label) {
	if s == nil {
		return
	}
	switch f.at(s.Pos()); s := s.(type) {
	case *ast.EmptyStmt:
	case *ast.BlockStmt:
		f.stmts(s.List)
	case *ast.ExprStmt:
		f.tuple(s.X)
	case *ast.DeclStmt:
		f.declStmt(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		f.assignStmt(s)
	case *ast.IncDecStmt:
		f.incDecStmt(s)
	case *ast.SendStmt:
		f.sendStmt(s)
	case *ast.GoStmt:
		f.goStmt(s)
	case *ast.DeferStmt:
		f.deferStmt(s)
	case *ast.ReturnStmt:
		f.returnStmt(s)
	case *ast.LabeledStmt:
		l := f.label(f.info.Defs[s.Label])
		f.enter(l.start)
		f.labelled(s.Stmt, l)
	case *ast.BranchStmt:
		f.branchStmt(s)
	case *ast.IfStmt:
		f.ifStmt(s)
	case *ast.ForStmt:
		f.forStmt(s, l)
	case *ast.RangeStmt:
		f.rangeStmt(s, l)
	case *ast.SwitchStmt:
		f.switchStmt(s, l)
	case *ast.TypeSwitchStmt:
		f.typeSwitch(s, l)
	case *ast.SelectStmt:
		f.selectStmt(s, l)
	default:
		panic(fmt.Sprintf("unexpected statement %T", s))
	}
}

func (f *function) label(obj types.Object) *label {
	if obj == nil { // _
		return &label{start: f.newBlock()}
	}
	if f.labels[obj] == nil {
		if f.labels == nil {
			f.labels = make(map[types.Object]*label)
		}
		f.labels[obj] = &label{start: f.newBlock()}
	}
	return f.labels[obj]
}

// breakable lowers the body of a statement that break leaves for done and that,
// if it is a loop, continue takes to next.
func (f *function) breakable(l *label, done, next *ir.Block, body func()) {
	if l != nil {
		l.done, l.next = done, next
	}
	if next == nil && f.targets != nil {
		next = f.targets.next
	}
	f.targets = &targets{done, next, f.targets}
	body()
	f.targets = f.targets.outer
}

func (f *function) branchStmt(s *ast.BranchStmt) {
	var to label
	switch obj := f.info.Uses[s.Label]; {
	case s.Tok == token.FALLTHROUGH: // see switchStmt
		return
	case obj == nil:
		to = label{done: f.targets.done, next: f.targets.next}
	case f.loop == nil || f.loop.stmt.Body.Pos() <= obj.Pos() && obj.Pos() < f.loop.stmt.Body.End():
		to = *f.label(obj)
	case f.loop.label != nil && f.loop.label == f.parent.labels[obj] && s.Tok != token.GOTO:
		to = *f.loop.label
	default:
		f.leaveLoop(func(outer *function) { outer.branchStmt(s) })
		return
	}
	switch s.Tok {
	case token.BREAK:
		f.leave(to.done)
	case token.CONTINUE:
		f.leave(to.next)
	default:
		f.leave(to.start)
	}
}

func (f *function) ifStmt(s *ast.IfStmt) {
	f.stmt(s.Init)
	if c := f.info.Types[s.Cond].Value; c != nil {
		if constantBits(f.typeOf(s.Cond), c, 0) != 0 {
			f.stmt(s.Body)
		} else {
			f.stmt(s.Else)
		}
		return
	}
	then, done := f.newBlock(), f.newBlock()
	otherwise := done
	if s.Else != nil {
		otherwise = f.newBlock()
	}
	f.cond(s.Cond, then, otherwise)
	f.Block = then
	if f.stmts(s.Body.List); s.Else != nil {
		f.Jump(done)
		f.Block = otherwise
		f.stmt(s.Else)
	}
	f.enter(done)
}

// forStmt lowers a loop with three clauses. If each iteration has its own
// variables, and that can be told, they are copied as gc's loopvar pass does:
//
//	for i := init; cond; post { body }
//
//	carried := init
//	for first := true; ; first = false {
//		i := carried
//		if !first { post }
//		if !cond { break }
//		body
//		carried = i
//	}
//
// So no pointer to i goes round the loop, and i may stay on the stack.
func (f *function) forStmt(s *ast.ForStmt, l *label) {
	f.stmt(s.Init)
	vars := f.sharedLoopVars(s)
	carried := make([]place, len(vars))
	carry := func() {
		for i, v := range vars {
			f.store(carried[i], f.load(f.home(v)))
		}
	}
	first := int32(-1)
	if len(vars) > 0 {
		for i, v := range vars {
			carried[i] = f.newPlace(v.t)
		}
		carry()
		first = f.F.NewVar(ir.I32)
		f.Set(first, f.Bool(true))
	}
	head, body, next, done := f.next(), f.newBlock(), f.newBlock(), f.newBlock()
	for i, v := range vars {
		f.declare(v, f.load(carried[i]))
	}
	if len(vars) > 0 {
		f.when(ir.Eq, f.Get(first), f.Bool(false), f.newBlock(), func() { f.stmt(s.Post) })
		f.Set(first, f.Bool(false))
	}
	if s.Cond != nil {
		f.at(s.Cond.Pos())
		f.cond(s.Cond, body, done)
	} else {
		f.Jump(body)
	}
	f.Block = body
	f.breakable(l, done, next, func() { f.stmts(s.Body.List) })
	if f.enter(next); len(vars) == 0 {
		f.stmt(s.Post)
	}
	carry()
	f.at(s.For)
	f.Jump(head)
	f.Block = done
}

// sharedLoopVars returns the variables of s that need a new instance in each iteration.
func (f *function) sharedLoopVars(s *ast.ForStmt) (vars []*variable) {
	if init, ok := s.Init.(*ast.AssignStmt); ok && init.Tok == token.DEFINE && f.usage.PerIteration {
		for _, e := range init.Lhs {
			obj, _ := f.info.Defs[e.(*ast.Ident)].(*types.Var)
			if v := f.vars[obj]; v != nil && v.shared {
				vars = append(vars, v)
			}
		}
	}
	return vars
}
