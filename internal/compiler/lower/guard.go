package lower

import (
	"encoding/binary"
	"fmt"
	"go/ast"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// Plain code has the process to itself, as a built program does. Guarded code is a guest: its
// host can stop it, close it and give it its own output, and it cannot end the process.
// This file and wait.go have all that lowering does differently for the two. The rest of the package
// asks the policy, and never which kind of code it is making.
//
// The checks in loops and on entering functions, and the accounting for memory, are added later, by package opt.

// Guards says which parts of the standard library guarded code does not get to use as
// they are. What it uses instead, a stand-in, is up to each instance.
type Guards interface {
	// ReplacesFunc reports whether a function or method may have a stand-in, and whether
	// that is fixed: no closure, and the same in every instance. Key is as in types.Func.FullName.
	ReplacesFunc(key string) (replaced, fixed bool)
	// KeepsNoMore reports whether what escapes from a function's stand-in is what escapes from the function.
	KeepsNoMore(key string) bool
	// ReplacesVar reports whether a variable may have a stand-in.
	ReplacesVar(key string) bool
	// Diverts reports whether a method of this name and type may have a stand-in, so that
	// a call through an interface must look for one.
	Diverts(method string, typ fmt.Stringer) bool
	// FreeDepth returns the bytes of stack that a goroutine may use before its depth is checked.
	FreeDepth() int64
}

// A policy makes the choices in which plain and guarded code differ.
type policy interface {
	// freesData reports whether package-level variables are ever freed.
	freesData() bool
	// reference returns how code reaches target, which is freed if any data is.
	reference(target *ir.Symbol) *dataRef

	// standInFunc returns what to call in place of a function of the host, or nil.
	standInFunc(key string, callerOutlivesInstance bool) *hostFunc
	// keepsNoMore is Guards.KeepsNoMore.
	keepsNoMore(key string) bool
	// standInVar returns what to use in place of a variable of the host, or nil.
	standInVar(key string) *dataRef
	// methodCode returns the code to call for a method, given that in its itab.
	methodCode(f *function, s *selectedMethod, code *ir.Value) *ir.Value

	// maps returns how f operates on maps.
	maps(f *function) irgen.Maps

	// send does ch <- *elem.
	send(f *function, ch, elem *ir.Value)
	// receive does *elem = <-ch, and returns what chanrecv2 does.
	receive(f *function, ch, elem *ir.Value) *ir.Value
	// block does select {}.
	block(f *function)
	// waitSelect runs a select that has no default, and returns what selectgo does.
	waitSelect(f *function, cases selectTable) []*ir.Value

	// goroutineFunc returns what a goroutine runs for a go statement whose thunk is fn.
	goroutineFunc(f *function, s *ast.GoStmt, fn value) value
	// needsDeferFrame reports whether a deferred call of c must be made from a wrapper's frame.
	needsDeferFrame(c callee) bool
	// jumpIfUnrecoverable jumps to a block if recover must leave the current panic alone.
	jumpIfUnrecoverable(f *function, to *ir.Block)

	// print emits print or, if newline is set, println.
	print(f *function, operands []printOperand, newline bool)
}

func newPolicy(guards Guards, unit *irgen.Unit) policy {
	if guards == nil {
		return plain{}
	}
	return &guarded{guards: guards, unit: unit, statements: make(map[string]*hostFunc)}
}

// plain is the policy for code that does just what gc's does.
type plain struct{}

func (plain) freesData() bool                      { return false }
func (plain) reference(target *ir.Symbol) *dataRef { return &dataRef{target: target} }

func (plain) standInFunc(string, bool) *hostFunc                                  { return nil }
func (plain) keepsNoMore(string) bool                                             { return false }
func (plain) standInVar(string) *dataRef                                          { return nil }
func (plain) methodCode(_ *function, _ *selectedMethod, code *ir.Value) *ir.Value { return code }

func (plain) maps(f *function) irgen.Maps { return irgen.PlainMaps{B: &f.Builder} }

func (plain) send(f *function, ch, elem *ir.Value) { f.CallHelper(abi.ChanSend, nil, ch, elem) }
func (plain) block(f *function)                    { f.CallHelper(abi.Block, nil) }

func (plain) receive(f *function, ch, elem *ir.Value) *ir.Value {
	return f.CallHelper(abi.ChanRecv, irgen.ReturnsBool, ch, elem)[0]
}

func (plain) waitSelect(f *function, cases selectTable) []*ir.Value {
	return cases.callRuntime(&f.Builder, true)
}

func (plain) goroutineFunc(_ *function, _ *ast.GoStmt, fn value) value { return fn }
func (plain) needsDeferFrame(callee) bool                              { return false }
func (plain) jumpIfUnrecoverable(*function, *ir.Block)                 {}

func (plain) print(f *function, operands []printOperand, newline bool) {
	printText := func(s string) {
		text := f.StringConstant(f.Basic(reflect.String), s)
		f.CallHelper(abi.PrintString, nil, text.Parts...)
	}
	f.CallHelper(abi.PrintLock, nil)
	for i, operand := range operands {
		if newline && i > 0 {
			printText(" ")
		}
		f.CallHelper(operand.helper, nil, operand.value.Parts...)
	}
	if newline {
		printText("\n")
	}
	f.CallHelper(abi.PrintUnlock, nil)
}

// guarded is the policy for code that its host can stop and close.
type guarded struct {
	guards     Guards
	unit       *irgen.Unit
	statements map[string]*hostFunc // see callInstance
}

// DepthLimit returns a new word that holds the depth of stack that guarded code may
// use unchecked. Closing the instance makes it zero, and so fails every check of the depth.
// The program must have guards.
func (p *Program) DepthLimit() *ir.Symbol {
	freeDepth := p.policy.(*guarded).guards.FreeDepth()
	word := ir.NewData("guard.depthLimit", abi.PtrSize, 0)
	word.Data.Storage = object.Revocable
	word.Data.Bytes = binary.LittleEndian.AppendUint64(nil, uint64(freeDepth))
	return word
}

func (*guarded) freesData() bool { return true }

func (*guarded) reference(target *ir.Symbol) *dataRef {
	// The slot counts as read-only, as an old value of it is as good as a new one:
	// a frame that has loaded the address keeps the target alive.
	slot := ir.NewData(target.Name+"·slot", abi.PtrSize, ir.ReadOnly)
	slot.Data.Storage = object.Revocable
	slot.Data.Holds = target
	return &dataRef{target: target, slot: slot}
}

func (g *guarded) standInFunc(key string, callerOutlivesInstance bool) *hostFunc {
	replaced, fixed := g.guards.ReplacesFunc(key)
	switch {
	case !replaced:
		return nil
	case callerOutlivesInstance: // it gets a stand-in that serves all instances
		return &hostFunc{funcval: &dataRef{target: g.unit.External(object.SharedFuncval, key)}}
	case fixed: // it can be called directly, and is never freed
		return &hostFunc{
			code:    g.unit.External(object.StandInCode, key),
			funcval: &dataRef{target: g.unit.External(object.StandInFuncval, key)},
		}
	}
	return &hostFunc{funcval: g.reference(g.unit.External(object.StandInFuncval, key))}
}

func (g *guarded) keepsNoMore(key string) bool { return g.guards.KeepsNoMore(key) }

func (g *guarded) standInVar(key string) *dataRef {
	if !g.guards.ReplacesVar(key) {
		return nil
	}
	return g.reference(g.unit.External(object.StandInVar, key))
}

// methodCode looks for a stand-in when the call is made, as only then is the method known.
func (g *guarded) methodCode(f *function, s *selectedMethod, code *ir.Value) *ir.Value {
	if !g.guards.Diverts(s.method.Name, s.typ) {
		return code
	}
	word := []*concrete.Type{f.Basic(reflect.Uintptr)}
	sig := g.unit.Types.Func(word, word, false).Signature()
	return f.Call(ir.OpCall, g.unit.Support(object.Divert), sig, code)[0]
}

// maps makes a race on a map a panic.
func (*guarded) maps(f *function) irgen.Maps { return irgen.LockedMaps{B: &f.Builder} }

// goroutineFunc has the instance wrap fn, so that the goroutine can be stopped and its panic caught.
func (g *guarded) goroutineFunc(f *function, s *ast.GoStmt, fn value) value {
	statement := object.GoStatement
	if f.takesOverLock(s.Call) {
		statement = object.GoWithLockStatement
	}
	return g.callInstance(f, statement, []*concrete.Type{fn.Type}, fn)[0]
}

// needsDeferFrame holds for any call that may run loaded code. A stop gives deferred
// code time to finish, and knows it by its wrapper's frame.
func (*guarded) needsDeferFrame(c callee) bool {
	return c.op != ir.OpCall || c.sym.Flags&ir.Loaded != 0
}

// jumpIfUnrecoverable keeps recover from undoing a stop.
func (*guarded) jumpIfUnrecoverable(f *function, to *ir.Block) {
	stopping := f.CallSupport(object.Unrecoverable, irgen.ReturnsBool)[0]
	f.JumpIf(ir.Ne, f.ExtendBool(stopping), f.Bool(false), to)
}

// print hands the operands, as a []any, to the instance, which may have its own standard error.
// Those that print shows as addresses are first made into text or integers.
func (g *guarded) print(f *function, operands []printOperand, newline bool) {
	text := f.Basic(reflect.String)
	anyType := g.unit.Types.Any()
	boxed := make([]value, len(operands))
	for i, operand := range operands {
		x := operand.value
		switch operand.helper {
		case abi.PrintSlice:
			x = f.ValueOf(text, f.CallSupport(object.FormatSlice, irgen.ReturnsString, x.Parts...)...)
		case abi.PrintEface:
			x = f.ValueOf(text, f.CallSupport(object.FormatInterface, irgen.ReturnsString, x.Parts...)...)
		case abi.PrintPointer:
			x = f.ValueOf(f.Basic(reflect.Uintptr), f.Emit(ir.OpCast, ir.I64, x.Ptr()))
		}
		boxed[i] = f.Convert(x, anyType)
	}
	g.callInstance(f, object.PrintStatement, nil, f.BoolValue(f.Bool(newline)), f.SliceOf(anyType.Slice(), boxed, ""))
}

// callInstance calls the instance's function for a statement, such as object.GoStatement.
func (g *guarded) callInstance(f *function, key string, results []*concrete.Type, args ...value) []value {
	if g.statements[key] == nil {
		g.statements[key] = g.standInFunc(key, false)
	}
	params := make([]*concrete.Type, len(args))
	for i, arg := range args {
		params[i] = arg.Type
	}
	typ := g.unit.Types.Func(params, results, false)
	return f.emitCall(g.statements[key].callee(&f.Builder, typ), args)
}
