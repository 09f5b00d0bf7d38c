package lower

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"

	"github.com/graftgo/graft/internal/compiler/ir"
)

// A label has the blocks that a branch statement with that label leads to.
type label struct {
	start *ir.Block // for goto
	done  *ir.Block // for break
	next  *ir.Block // for continue
}

// branchTargets says where break and continue lead if they have no label.
type branchTargets struct {
	done *ir.Block
	next *ir.Block // nil outside any loop
}

func (f *function) stmts(list []ast.Stmt) {
	for _, s := range list {
		f.probes.statement(s)
		f.stmt(s)
	}
}

// stmt lowers a statement, which may be nil.
func (f *function) stmt(s ast.Stmt) { f.labelledStmt(s, nil) }

// labelledStmt is stmt for a statement whose label is l, if it has one.
func (f *function) labelledStmt(s ast.Stmt, l *label) {
	if s == nil {
		return
	}
	f.at(s.Pos())
	switch s := s.(type) {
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
		f.withSharedCopies(s, f.returnStmt)
	case *ast.LabeledStmt:
		own := f.label(f.info.Defs[s.Label])
		f.FallInto(own.start)
		f.probes.statement(s.Stmt)
		f.labelledStmt(s.Stmt, own)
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
		f.typeSwitchStmt(s, l)
	case *ast.SelectStmt:
		f.selectStmt(s, l)
	default:
		panic(fmt.Sprintf("unexpected statement %T", s))
	}
}

// label returns the label obj, which a goto may mention before it is declared.
func (f *function) label(obj types.Object) *label {
	if l := f.labels[obj]; l != nil {
		return l
	}
	l := &label{start: f.NewBlock()}
	if obj == nil { // the label is blank
		return l
	}
	if f.labels == nil {
		f.labels = make(map[types.Object]*label)
	}
	f.labels[obj] = l
	return l
}

// breakableBody lowers the body of a loop, a switch or a select, whose label is l if it has one.
// Break leads to done, and continue to next. If next is nil, continue belongs to a loop further out.
func (f *function) breakableBody(body []ast.Stmt, l *label, done, next *ir.Block) {
	if l != nil {
		l.done = done
		l.next = next
	}
	outer := f.targets
	f.targets.done = done
	if next != nil {
		f.targets.next = next
		f.probes.loopBody(body, l)
	} else {
		f.stmts(body)
	}
	f.targets = outer
}

// branchStmt lowers break, continue and goto.
func (f *function) branchStmt(s *ast.BranchStmt) {
	if s.Tok == token.FALLTHROUGH { // switchStmt makes that jump
		return
	}
	var to label
	obj := f.info.Uses[s.Label]
	switch {
	case obj == nil:
		to = label{done: f.targets.done, next: f.targets.next}
	case f.loop == nil || f.loop.declares(obj):
		to = *f.label(obj)

	// In the remaining cases f is the body of a loop over a function, and the label is outside it.
	case f.loop.label != nil && f.loop.label == f.parent.labels[obj] && s.Tok != token.GOTO:
		to = *f.loop.label
	default:
		f.leaveLoop(func(outer *function) { outer.branchStmt(s) })
		return
	}
	switch s.Tok {
	case token.BREAK:
		f.JumpAway(to.done)
	case token.CONTINUE:
		f.JumpAway(to.next)
	default:
		f.JumpAway(to.start)
	}
}

// ifStmt lowers an if statement. Of one with a constant condition, it lowers only the branch that runs.
//
//	           init
//	           if cond goto then else otherwise
//	then:      body
//	           goto done
//	otherwise: else
//	done:
func (f *function) ifStmt(s *ast.IfStmt) {
	f.stmt(s.Init)
	if c := f.info.Types[s.Cond].Value; c != nil {
		if constant.BoolVal(c) {
			f.stmt(s.Body)
		} else {
			f.stmt(s.Else)
		}
		return
	}
	then := f.NewBlock()
	done := f.NewBlock()
	otherwise := done
	if s.Else != nil {
		otherwise = f.NewBlock()
	}
	f.condition(s.Cond, then, otherwise)

	f.Block = then
	f.stmts(s.Body.List)
	if s.Else != nil {
		f.Jump(done)
		f.Block = otherwise
		f.probes.statement(s.Else)
		f.stmt(s.Else)
	}
	f.FallInto(done)
}

// forStmt lowers a loop with three clauses:
//
//	      init
//	head: if cond goto body else done
//	body: ...
//	next: post
//	      goto head
//	done:
//
// If each iteration has its own variables, and the program can tell, they are copied
// as gc's loopvar pass does. No pointer to i then goes round the loop, so i may stay in the frame:
//
//	      carried, first = init, true
//	head: i := carried
//	      if !first { post }
//	      first = false
//	      if cond goto body else done
//	body: ...
//	next: carried = i
//	      goto head
//	done:
func (f *function) forStmt(s *ast.ForStmt, l *label) {
	f.stmt(s.Init)
	fresh := f.perIterationVars(s)
	carried := make([]place, len(fresh))
	for i, v := range fresh {
		carried[i] = f.NewPlace(v.typ)
	}
	carry := func() {
		for i, v := range fresh {
			f.StoreValue(carried[i], f.LoadValue(f.home(v)))
		}
	}
	var firstVar int32
	if len(fresh) > 0 {
		carry()
		firstVar = f.F.NewVar(ir.I32)
		f.Set(firstVar, f.Bool(true))
	}

	head := f.StartBlock()
	body := f.NewBlock()
	next := f.NewBlock()
	done := f.NewBlock()
	if len(fresh) > 0 {
		for i, v := range fresh {
			f.declare(v, f.LoadValue(carried[i]))
		}
		f.EmitIf(ir.Eq, f.Get(firstVar), f.Bool(false), f.NewBlock(), func() { f.stmt(s.Post) })
		f.Set(firstVar, f.Bool(false))
	}
	if s.Cond != nil {
		f.at(s.Cond.Pos())
		f.condition(s.Cond, body, done)
	} else {
		f.Jump(body)
	}

	f.Block = body
	f.breakableBody(s.Body.List, l, done, next)

	f.FallInto(next)
	if len(fresh) > 0 {
		carry()
	} else {
		f.stmt(s.Post)
	}
	f.at(s.For)
	f.Jump(head)
	f.Block = done
}

// perIterationVars returns the variables of a loop that need a new instance in each
// iteration. The program can tell instances apart only if it reaches them by reference.
func (s *scope) perIterationVars(loop *ast.ForStmt) (vars []*variable) {
	init, ok := loop.Init.(*ast.AssignStmt)
	if !ok || init.Tok != token.DEFINE || !s.usage.PerIteration {
		return nil
	}
	for _, e := range init.Lhs {
		obj, _ := s.info.Defs[e.(*ast.Ident)].(*types.Var)
		if v := s.vars[obj]; v != nil && v.byRef {
			vars = append(vars, v)
		}
	}
	return vars
}
