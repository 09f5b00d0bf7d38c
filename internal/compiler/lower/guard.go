package lower

import (
	"reflect"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/guard"
)

// blocking returns the function for a channel operation that may wait: the
// runtime's, or with guards one that a stop can wake.
func (f *function) blocking(h goabi.Helper) *ir.Symbol {
	if f.p.guards == nil {
		return f.helper(h)
	}
	switch h {
	case goabi.ChanSend:
		return f.p.Support("rt.Send", guard.Send)
	case goabi.ChanRecv:
		return f.p.Support("rt.Recv", guard.Recv)
	case goabi.SelectGo:
		return f.p.Support("rt.Select", guard.Select)
	}
	return f.p.Support("rt.Block", guard.Block)
}

// printToInstance lowers print for an instance that has its own standard error.
func (f *function) printToInstance(args []value, helpers []goabi.Helper, newline bool) {
	text := f.basic(reflect.String)
	for i, x := range args {
		switch helpers[i] {
		case goabi.PrintSlice:
			x = f.of(text, f.CallScalars(f.p.Support("rt.FormatSlice", guard.FormatSlice), aString, x.parts...)...)
		case goabi.PrintEface:
			x = f.of(text, f.CallScalars(f.p.Support("rt.FormatInterface", guard.FormatInterface), aString, x.parts...)...)
		case goabi.PrintPointer:
			x = f.of(f.basic(reflect.Uintptr), f.Emit(ir.OpCast, ir.I64, x.ptr()))
		}
		args[i] = f.convert(x, f.p.Types.Any())
	}
	f.callHook("rt.Print", f.p.guards.Printer(), f.boolean(f.Bool(newline)), f.sliceOf(f.p.Types.Any().Slice(), args, ""))
}

// divert returns the code that guarded code calls in place of a method in an itab.
func (f *function) divert(code *ir.Value) *ir.Value {
	word := []*concrete.Type{f.basic(reflect.Uintptr)}
	sig := f.p.Types.Func(word, word, false).Signature()
	return f.Call(ir.OpCall, f.p.Support("rt.Divert", guard.Divert), sig, code)[0]
}
