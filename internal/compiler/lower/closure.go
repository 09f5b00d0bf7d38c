package lower

import (
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"strconv"

	"github.com/graftgo/graft/internal/compiler/capture"
	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object/abi"
)

// A funcval is the address of the code, followed by the captures laid out like
// the fields of a struct. Until escape analysis is over, the IR shows it as a
// Closure of scalars, which the body reads with Capture. So a call of a known
// closure can be inlined like any other.

// A captured is one field of a funcval.
type captured struct {
	variable *variable // or else value is set
	value    value
	t        *concrete.Type
	byRef    bool
	end      int64 // its offset plus its size
}

func (c captured) fieldType() *concrete.Type {
	if c.byRef {
		return c.t.Pointer()
	}
	return c.t
}

// scalarsOf returns the parts of a split type, and cuts any other into words or less.
func scalarsOf(t *concrete.Type) (pieces []ir.Piece) {
	if t.IsSplit() {
		return t.Parts()
	}
	unit := map[int64]ir.Piece{1: {Type: ir.I32, Width: ir.U8}, 2: {Type: ir.I32, Width: ir.U16}, 4: {Type: ir.I32}, 8: {Type: ir.I64}}[t.Align()]
	for ; unit.Offset < t.Size(); unit.Offset += t.Align() {
		if pieces = append(pieces, unit); t.Layout().Layout.IsPointer(unit.Offset) {
			pieces[len(pieces)-1].Type = ir.Ptr
		}
	}
	return pieces
}

// capture adds a field to f's funcval, and returns the place in f of what it stands for.
func (f *function) capture(c captured) place {
	t, off := c.fieldType(), int64(abi.PtrSize)
	if n := len(f.captures); n > 0 {
		off = (f.captures[n-1].end + t.Align() - 1) &^ (t.Align() - 1)
	}
	c.end = off + t.Size()
	f.captures = append(f.captures, c)

	defer func(b *ir.Block) { f.Block = b }(f.Block)
	f.Block = f.F.Entry()
	pieces := scalarsOf(t)
	parts := f.F.List(len(pieces))
	for i, p := range pieces {
		parts[i] = f.Indexed(ir.OpCapture, p.Type, int32(len(f.F.Captures)))
		p.Offset += off
		f.F.Captures = append(f.F.Captures, p)
	}
	if c.byRef {
		parts[0].Flags |= ir.NotNil
		return memory(c.t, parts[0])
	} else if t.IsSplit() {
		return place{t: t, parts: parts}
	}
	f.Block = f.prologue
	addr := f.temp(t)
	for i, p := range pieces {
		f.Store(p.Width, addr, p.Offset, parts[i])
	}
	return memory(t, addr)
}

// captureValue makes x, a value of the parent's, available in f.
func (f *function) captureValue(x value) value {
	c := captured{value: x, t: x.t, byRef: x.addr != nil && x.t.Size() > capture.MaxCopied}
	if c.byRef {
		// Not even a private value will do: it may be in the frame for good.
		c.value.addr = f.parent.temp(x.t)
		f.parent.store(memory(x.t, c.value.addr), x)
	}
	return f.load(f.capture(c))
}

// closureName returns gc's name for the next closure of a kind, such as ".func" or "-range".
func (f *function) closureName(kind string) string {
	// The closures in a loop's body are named after the function around it.
	outer := f.outermost()
	if outer.closures == nil {
		outer.closures = make(map[string]int)
	}
	outer.closures[kind]++
	n := strconv.Itoa(outer.closures[kind])
	if kind == ".func" && outer.parent != nil {
		kind = "."
	}
	return outer.F.Sym.Name + kind + n
}

// literalName returns the name of a function literal. gc numbers them in the order of the source, so
// the first pass of order.go asks for the name before it lowers the literals in the calls that follow.
func (f *function) literalName(e *ast.FuncLit) string {
	if f.literalNames == nil {
		f.literalNames = make(map[*ast.FuncLit]string)
	}
	if f.literalNames[e] == "" {
		f.literalNames[e] = f.closureName(".func")
	}
	return f.literalNames[e]
}

// nested starts a closure within f.
func (f *function) nested(name string, typ *concrete.Type, pos token.Pos) (*function, []value) {
	inner, params := f.newFunction(&ir.Symbol{Name: name, Flags: ir.Loaded}, typ, pos)
	inner.parent = f
	return inner, params
}

// captureAll captures what the source of a closure mentions, in that order.
func (f *function) captureAll(node ast.Node) {
	for _, obj := range f.usage.Funcs[node].Captures {
		if v := f.vars[obj]; v != nil { // or else it is mentioned only in a constant
			f.home(v)
		}
	}
}

// closure finishes inner and returns its funcval.
func (f *function) closure(inner *function, name string) *ir.Value {
	body := inner.finish()
	f.observeClosure(inner, name)
	if !inner.duplicate {
		f.p.Restore(body)
	}
	if len(body.Captures) == 0 {
		return f.F.Addr(ir.Ptr, f.p.Funcval(body.Sym))
	}
	var args []*ir.Value
	fields := []*concrete.Type{f.basic(reflect.Uintptr)}
	for _, c := range inner.captures {
		from := placeOfValue(c.value)
		if c.variable != nil {
			from = f.home(c.variable)
		}
		fields = append(fields, c.fieldType())
		switch {
		case c.byRef:
			args = append(args, f.address(from))
		case c.t.IsSplit():
			args = append(args, f.load(from).parts...)
		default:
			for _, p := range scalarsOf(c.t) {
				args = append(args, f.Load(p.Type, p.Width, from.addr, from.off+p.Offset))
			}
		}
	}
	object := f.F.NewObject(ir.Object{Type: f.p.Types.Tuple(fields...).Layout(), Name: name, Source: f.source})
	v := f.Indexed(ir.OpClosure, ir.Ptr, object, args...)
	v.Sym, v.Sig = body.Sym, &ir.Signature{In: body.Captures}
	return v
}

func (f *function) funcLit(e *ast.FuncLit) value {
	sig := f.info.TypeOf(e).(*types.Signature)
	typ := f.typeFor(sig)
	inner, params := f.nested(f.literalName(e), typ, e.Pos())
	inner.captureAll(e)
	inner.body(e, sig, params, e.Body)
	f.at(e.Pos())
	return f.of(typ, f.closure(inner, "func literal"))
}
