package lower

import (
	"encoding/binary"
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// Guards is the policy for guarded code: which parts of the standard library it
// does not get to use as they are. What it uses instead is up to each instance.
type Guards interface {
	// ReplacesFunc reports whether a function or method may have a stand-in, and whether
	// that is fixed: no closure, and the same in every instance. Key is as in types.Func.FullName.
	ReplacesFunc(key string) (replaced, fixed bool)
	// ReplacesVar reports whether a variable may have a stand-in.
	ReplacesVar(key string) bool
	// Diverts reports whether a method of this name may have a stand-in, so that
	// a call through an interface must look for one.
	Diverts(method string) bool
	// MaxDepth returns the bytes of stack past which a recursion is stopped.
	MaxDepth() int64
}

// standIn returns what guarded code calls in place of a function of the host, or nil.
// Shared code outlives the instance, so it gets a stand-in that serves them all.
func (p *Program) standIn(key string, shared bool) *hostFunc {
	if p.guards == nil {
		return nil
	}
	switch replaced, fixed := p.guards.ReplacesFunc(key); {
	case !replaced:
		return nil
	case shared:
		return &hostFunc{funcval: &root{target: p.external(object.SharedFuncval, key)}}
	case fixed:
		return &hostFunc{code: p.external(object.StandInCode, key), funcval: &root{target: p.external(object.StandInFuncval, key)}}
	}
	return &hostFunc{funcval: p.newRoot(p.external(object.StandInFuncval, key))}
}

// standInVar returns what guarded code uses in place of a variable of the host, or nil.
func (p *Program) standInVar(key string) *root {
	if p.guards == nil || !p.guards.ReplacesVar(key) {
		return nil
	}
	return p.newRoot(p.external(object.StandInVar, key))
}

// callInstance calls the instance's function for a statement, such as object.GoStatement.
func (f *function) callInstance(key string, results []*concrete.Type, args ...value) []value {
	hooks := f.p.hooks
	if hooks[key] == nil {
		hooks[key] = f.p.standIn(key, false)
	}
	params := make([]*concrete.Type, len(args))
	for i, a := range args {
		params[i] = a.t
	}
	return f.invoke(f.hostCallee(hooks[key], f.p.Types.Func(params, results, false)), args)
}

// DepthLimit returns a new word that holds the depth of stack that guarded code may
// use. Closing the instance makes it zero, and so fails every check of the depth.
func (p *Program) DepthLimit() *ir.Symbol {
	word := newData("guard.depthLimit", abi.PtrSize, 0)
	word.Data.Storage = object.Revocable
	word.Data.Bytes = binary.LittleEndian.AppendUint64(nil, uint64(p.guards.MaxDepth()))
	return word
}

// blocking returns the function for a channel operation that may wait: the
// runtime's, or with guards one that a stop can wake.
func (f *function) blocking(h abi.Helper) *ir.Symbol {
	if f.p.guards == nil {
		return f.helper(h)
	}
	switch h {
	case abi.ChanSend:
		return f.p.Support(object.Send)
	case abi.ChanRecv:
		return f.p.Support(object.Recv)
	case abi.SelectGo:
		return f.p.Support(object.Select)
	}
	return f.p.Support(object.Block)
}

// printToInstance lowers print for guarded code, whose instance may have its own standard error.
func (f *function) printToInstance(args []value, helpers []abi.Helper, newline bool) {
	text := f.basic(reflect.String)
	for i, x := range args {
		switch helpers[i] {
		case abi.PrintSlice:
			x = f.of(text, f.CallScalars(f.p.Support(object.FormatSlice), aString, x.parts...)...)
		case abi.PrintEface:
			x = f.of(text, f.CallScalars(f.p.Support(object.FormatInterface), aString, x.parts...)...)
		case abi.PrintPointer:
			x = f.of(f.basic(reflect.Uintptr), f.Emit(ir.OpCast, ir.I64, x.ptr()))
		}
		args[i] = f.convert(x, f.p.Types.Any())
	}
	f.callInstance(object.PrintStatement, nil, f.boolean(f.Bool(newline)), f.sliceOf(f.p.Types.Any().Slice(), args, ""))
}

// divert returns the code that guarded code calls in place of a method in an itab.
func (f *function) divert(code *ir.Value) *ir.Value {
	word := []*concrete.Type{f.basic(reflect.Uintptr)}
	sig := f.p.Types.Func(word, word, false).Signature()
	return f.Call(ir.OpCall, f.p.Support(object.Divert), sig, code)[0]
}
