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
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object/abi"
)

// A funcval is the address of the code, followed by the captures laid out like
// the fields of a struct. Until escape analysis is over, the IR shows it as a
// Closure of scalars, which the body reads with Capture. So a call of a known
// closure can be inlined like any other. If n changes and step does not:
//
//	inc := func() { n += step }    inc = closure f.func1 (&n, step)
//
//	                               f.func1: p = capture 0
//	                                        step = capture 1
//	                                        *p += step

// A captured is one field of a funcval.
type captured struct {
	variable *variable // or else value is set
	value    value     // in the parent
	typ      *concrete.Type
	byRef    bool // the field points to a typ
	offset   int64
}

func (c captured) fieldType() *concrete.Type {
	if c.byRef {
		return c.typ.Pointer()
	}
	return c.typ
}

// scalarsOf returns the parts of a split type. It cuts any other into pieces as wide as its alignment.
func scalarsOf(t *concrete.Type) (pieces []ir.Piece) {
	if t.IsSplit() {
		return t.Parts()
	}
	var unit ir.Piece
	switch t.Align() {
	case 1:
		unit = ir.Piece{Type: ir.I32, Width: ir.U8}
	case 2:
		unit = ir.Piece{Type: ir.I32, Width: ir.U16}
	case 4:
		unit = ir.Piece{Type: ir.I32}
	default:
		unit = ir.Piece{Type: ir.I64}
	}
	for offset := int64(0); offset < t.Size(); offset += t.Align() {
		piece := unit
		piece.Offset = offset
		if t.Layout().Layout.IsPointer(offset) {
			piece.Type = ir.Ptr
		}
		pieces = append(pieces, piece)
	}
	return pieces
}

// alignUp rounds offset up to a multiple of align, which is a power of two.
func alignUp(offset, align int64) int64 { return (offset + align - 1) &^ (align - 1) }

// capture adds a field to f's funcval, and returns the place in f of what it stands for.
func (f *function) capture(c captured) place {
	t := c.fieldType()
	c.offset = abi.PtrSize // after the address of the code
	if n := len(f.captures); n > 0 {
		previous := f.captures[n-1]
		c.offset = alignUp(previous.offset+previous.fieldType().Size(), t.Align())
	}
	f.captures = append(f.captures, c)

	// Captures arrive in the entry block, however late they are found.
	current := f.Block
	defer func() { f.Block = current }()
	f.Block = f.F.Entry()
	pieces := scalarsOf(t)
	parts := f.F.List(len(pieces))
	for i, piece := range pieces {
		parts[i] = f.Indexed(ir.OpCapture, piece.Type, int32(len(f.F.Captures)))
		piece.Offset += c.offset
		f.F.Captures = append(f.F.Captures, piece)
	}
	if c.byRef {
		parts[0].Flags |= ir.NotNil
		return irgen.Memory(c.typ, parts[0])
	}
	if t.IsSplit() {
		return place{Type: t, Parts: parts}
	}
	// Any other value needs an address, so it is put together again in memory.
	f.Block = f.prologue
	addr := f.NewTemp(t)
	for i, piece := range pieces {
		f.Store(piece.Width, addr, piece.Offset, parts[i])
	}
	return irgen.Memory(t, addr)
}

// captureValue makes x, a value of the parent's, available in f.
func (f *function) captureValue(x value) value {
	c := captured{value: x, typ: x.Type}
	if x.Addr != nil && x.Type.Size() > capture.MaxCopied {
		// The funcval points to a copy, which can escape with it. Not even a
		// private value will do: it may be in the frame for good.
		c.byRef = true
		c.value.Addr = f.parent.NewTemp(x.Type)
		f.parent.StoreValue(irgen.Memory(x.Type, c.value.Addr), x)
	}
	return f.LoadValue(f.capture(c))
}

// captureAll captures what the source of a closure mentions, in that order.
func (f *function) captureAll(node ast.Node) {
	for _, obj := range f.usage.Funcs[node].Captures {
		if v := f.vars[obj]; v != nil { // or else it is mentioned only in a constant
			f.home(v)
		}
	}
}

// closureName returns gc's name for the next closure of a kind, such as ".func" or "-range".
func (f *function) closureName(kind string) string {
	// The closures in a loop's body are named after the function around it.
	outer := f.outermost()
	if outer.closureCounts == nil {
		outer.closureCounts = make(map[string]int)
	}
	outer.closureCounts[kind]++
	number := strconv.Itoa(outer.closureCounts[kind])
	if kind == ".func" && outer.parent != nil {
		kind = "." // the first literal in f.func1 is f.func1.1
	}
	return outer.F.Sym.Name + kind + number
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

// startClosure starts a function within f, and returns it with its parameters.
func (f *function) startClosure(name string, typ *concrete.Type, pos token.Pos) (*function, []value) {
	inner, params := f.newFunction(&ir.Symbol{Name: name, Flags: ir.Loaded}, typ, pos)
	inner.parent = f
	return inner, params
}

// finishClosure finishes inner and returns its funcval. What is the name that tools give that.
func (f *function) finishClosure(inner *function, what string) *ir.Value {
	body := inner.finish()
	f.p.observeClosure(inner, what)
	if !inner.duplicate {
		f.p.Restore(body) // so that Lower finds it
	}
	if len(body.Captures) == 0 {
		return f.F.Addr(ir.Ptr, f.p.Funcval(body.Sym))
	}
	return f.newClosure(body.Sym, body.Captures, inner.captures, f.placesOf(inner.captures), what)
}

// placesOf returns where f has what a closure in it captures.
func (f *function) placesOf(captures []captured) []place {
	places := make([]place, len(captures))
	for i, c := range captures {
		places[i] = irgen.PlaceOf(c.value)
		if c.variable != nil {
			places[i] = f.home(c.variable) // which may make f capture it in turn
		}
	}
	return places
}

// newClosure returns a funcval for code, which expects the given captures and their pieces. Places has their values.
func (f *function) newClosure(code *ir.Symbol, pieces []ir.Piece, captures []captured, places []place, what string) *ir.Value {
	var scalars []*ir.Value
	fields := []*concrete.Type{f.Basic(reflect.Uintptr)}
	for i, c := range captures {
		from := places[i]
		fields = append(fields, c.fieldType())
		switch {
		case c.byRef:
			scalars = append(scalars, f.Address(from))
		case c.typ.IsSplit():
			scalars = append(scalars, f.LoadValue(from).Parts...)
		default:
			for _, piece := range scalarsOf(c.typ) {
				scalars = append(scalars, f.Load(piece.Type, piece.Width, from.Addr, from.Offset+piece.Offset))
			}
		}
	}
	object := f.F.NewObject(ir.Object{Type: f.p.Types.Tuple(fields...).Layout(), Name: what, Source: f.Source})
	funcval := f.Indexed(ir.OpClosure, ir.Ptr, object, scalars...)
	funcval.Sym = code
	funcval.Sig = &ir.Signature{In: pieces}
	return funcval
}

func (f *function) funcLit(e *ast.FuncLit) value {
	sig := f.info.TypeOf(e).(*types.Signature)
	typ := f.typeFor(sig)
	inner, params := f.startClosure(f.literalName(e), typ, e.Pos())
	inner.captureAll(e)
	inner.enter(e)
	inner.body(e, sig, params, e.Body)
	f.at(e.Pos())
	if f.patchable {
		return f.ValueOf(typ, f.patchableClosure(e, inner))
	}
	return f.ValueOf(typ, f.finishClosure(inner, funcLiteral))
}
