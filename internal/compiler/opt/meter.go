package opt

import (
	"unicode/utf8"

	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// addMeters makes guarded code account for what it allocates. Each goroutine has a credit,
// and calls package guard only when that runs out. A large allocation asks first, as it
// alone could end the process:
//
//	                             if size >= LargeAlloc { Reserve(meter, size) }
//	p = mallocgc(size)           p = mallocgc(size)
//	store [p], x           =>    store [p], x
//	                             if g.credit < size { Allocated(meter, size, p) }
//	                             else { g.credit -= size }
//
// The charge waits until the stores that fill the object are done, so that they keep
// what the pass for write barriers knows about a fresh object.
func (j *Job) addMeters() bool {
	g := j.Guards
	if g == nil || !anyValue(j.F, func(v *ir.Value) bool { return v.Op == ir.OpCall && isMetered(v.Sym) }) {
		return false
	}
	var call, size, addr *ir.Value // of the allocation that is yet to be charged
	j.F.Rewrite(func(b *ir.Builder, v *ir.Value) {
		if call != nil && (v.IsControl() || v.Op.IsCall()) {
			next := b.Pos
			b.Pos = call.Pos
			g.charge(b, size, heapPart(b, call, addr))
			b.Pos = next
			call = nil
		}
		switch {
		case v.IsControl():
			return
		case v.Op == ir.OpResult && v.Args[0] == call && v.Index == 0:
			addr = v
		case v.Op != ir.OpCall || !isMetered(v.Sym):
		case v.Sym.Kind == object.HostMethod:
			g.checkRoom(b, v, bufferMethods[v.Sym.Name])
		default:
			call, size, addr = v, allocators[v.Sym.Name](b, v.Args), b.Nil()
			g.reserve(b, size)
		}
		b.Append(v)
	})
	return true
}

// heapPart returns what stands for the memory that a call has allocated, given its result.
// For a map whose header is in the frame, that is the directory.
func heapPart(b *ir.Builder, call, result *ir.Value) *ir.Value {
	if call.Sym.Name == abi.MakeMap.String() && inFrame(call.Args[2]) {
		return b.Load(ir.Ptr, ir.Full, call.Args[2], abi.MapDirPtr)
	}
	return result
}

func isMetered(fn *ir.Symbol) bool {
	switch fn.Kind {
	case object.Runtime, object.HostCode:
		return allocators[fn.Name] != nil
	case object.HostMethod:
		return bufferMethods[fn.Name].adds != nil
	}
	return false
}

// meter returns what package guard knows the instance by. It is nil once that is closed,
// and in a function that serves every instance.
func (g *Guards) meter(b *ir.Builder) *ir.Value {
	if b.F.Shared {
		return b.Nil()
	}
	return b.Load(ir.Ptr, ir.Full, b.F.Addr(ir.I64, g.meterSlot()), 0)
}

// meterSlot returns the word that holds that.
func (g *Guards) meterSlot() *ir.Symbol {
	g.makeSlot.Do(func() {
		g.slot = &ir.Symbol{Name: "guard.meter·slot", Data: &ir.Data{
			Storage: object.Revocable,
			Layout:  &object.Layout{Size: wordSize, Align: wordSize},
			Holds:   &ir.Symbol{Kind: object.StandInVar, Name: object.MeterVar},
		}}
	})
	return g.slot
}

func (g *Guards) reserve(b *ir.Builder, size *ir.Value) {
	if size.Op == ir.OpConst && size.Aux < abi.LargeAlloc {
		return
	}
	emitUnlikelyIf(b, ir.GeU, size, b.Int(abi.LargeAlloc), func() {
		b.CallScalars(support[object.Reserve], nil, g.meter(b), size)
	})
}

func (g *Guards) charge(b *ir.Builder, size, addr *ir.Value) {
	goroutine := b.F.Base(ir.OpG)
	credit := b.Ext(ir.U32, b.Load(ir.I32, ir.Full, goroutine, abi.GCredit))
	left := b.Op(ir.OpSub, credit, size)
	spent, covered, done := b.F.NewBlock(), b.F.NewBlock(), b.F.NewBlock()
	spent.Cold, covered.Cold, done.Cold = true, b.Block.Cold, b.Block.Cold
	b.Branch(ir.Lt, left, b.Int(0), spent, covered)

	b.Block = spent
	b.CallScalars(support[object.Allocated], nil, g.meter(b), size, addr)
	b.Jump(done)

	b.Block = covered
	b.Store(ir.Full, goroutine, abi.GCredit, b.Emit(ir.OpTrunc, ir.I32, left))
	b.Jump(done)
	b.Block = done
}

// A sizer emits the number of bytes that a call with the given arguments allocates, before any
// rounding. That is zero if the runtime is going to refuse the call.
type sizer func(b *ir.Builder, args []*ir.Value) *ir.Value

// allocators has the functions that allocate by their arguments, by name. Maps that grow are counted by CommitMap.
var allocators = map[string]sizer{
	abi.Mallocgc.String():  func(_ *ir.Builder, args []*ir.Value) *ir.Value { return args[0] },
	abi.MakeSlice.String(): func(b *ir.Builder, args []*ir.Value) *ir.Value { return arrayBytes(b, args[0], args[2]) },
	abi.GrowSlice.String(): grownBytes,

	abi.MakeMapSmall.String(): fixedBytes(abi.MapSize),
	abi.MakeMap.String():      askSupport(object.MapBytes),
	abi.MakeChan.String():     askSupport(object.ChanBytes),

	abi.ConvT16.String():     boxBytes(2),
	abi.ConvT32.String():     boxBytes(4),
	abi.ConvT64.String():     boxBytes(8),
	abi.ConvTString.String(): fixedBytes(2 * wordSize),
	abi.ConvTSlice.String():  fixedBytes(3 * wordSize),

	abi.ConcatString2.String(): textBytes(1),
	abi.ConcatString3.String(): textBytes(1),
	abi.ConcatStrings.String(): joinedBytes,
	abi.ConcatBytes.String():   joinedBytes,
	abi.BytesToString.String(): textBytes(1),
	abi.StringToBytes.String(): textBytes(1),
	abi.RunesToString.String(): textBytes(1), // as if each rune were ASCII
	abi.StringToRunes.String(): textBytes(4), // likewise

	"strings.Repeat":      product(1, 2),
	"bytes.Repeat":        product(1, 3),
	"bufio.NewReaderSize": scaled(2, 1),
	"bufio.NewWriterSize": scaled(2, 1),
	"container/ring.New":  scaled(0, 4*wordSize),
	"math/rand.Perm":      scaled(0, wordSize),
	"math/rand/v2.Perm":   scaled(0, wordSize),
}

// product is for a function that allocates as many bytes as two of its arguments give when multiplied.
func product(i, j int) sizer {
	return func(b *ir.Builder, args []*ir.Value) *ir.Value {
		overflow := b.Op(ir.OpMulHiU, args[i], args[j])
		size := b.Select(ir.Ne, overflow, b.Int(0), b.Int(0), b.Op(ir.OpMul, args[i], args[j]))
		return times(b, size, 1)
	}
}

// scaled is for one that allocates as many elements of the given size as an argument says.
func scaled(i int, elem int64) sizer {
	return func(b *ir.Builder, args []*ir.Value) *ir.Value { return times(b, args[i], elem) }
}

func fixedBytes(n int64) sizer {
	return func(b *ir.Builder, _ []*ir.Value) *ir.Value { return b.Int(n) }
}

// askSupport leaves it to a function that takes the descriptor and the size that make was given.
func askSupport(key object.SupportKey) sizer {
	return func(b *ir.Builder, args []*ir.Value) *ir.Value {
		return b.CallScalars(support[key], []ir.Type{ir.I64}, args[0], args[1])[0]
	}
}

// boxBytes is for putting a number in an interface. The runtime has a table of the small ones.
func boxBytes(n int64) sizer {
	return func(b *ir.Builder, args []*ir.Value) *ir.Value {
		const tableLen = 256
		return b.Select(ir.LtU, args[0], b.F.Const(args[0].Type, tableLen), b.Int(0), b.Int(n))
	}
}

// arrayBytes returns the size of n elements with the layout that a descriptor has.
func arrayBytes(b *ir.Builder, descriptor, n *ir.Value) *ir.Value {
	return times(b, n, descriptor.Sym.Layout.Size)
}

// times returns the size of n elements, or zero if there cannot be so many.
func times(b *ir.Builder, n *ir.Value, elem int64) *ir.Value {
	if elem == 0 {
		return b.Int(0)
	}
	return b.Select(ir.GtU, n, b.Int(abi.MaxAlloc/elem), b.Int(0), b.OpConst(ir.OpMul, n, elem))
}

// grownBytes is for growslice(array, length, capacity, added, descriptor). A small array
// doubles, and a large one grows by a quarter, as in the runtime's nextslicecap.
func grownBytes(b *ir.Builder, args []*ir.Value) *ir.Value {
	const small = 256
	length, capacity, descriptor := args[1], args[2], args[4]
	quarter := b.OpConst(ir.OpShr, b.OpConst(ir.OpAdd, capacity, 3*small), 2)
	step := b.Select(ir.LtU, capacity, b.Int(small), capacity, quarter)
	grown := b.Op(ir.OpAdd, capacity, step)
	return arrayBytes(b, descriptor, b.Select(ir.GtU, length, grown, length, grown))
}

// textBytes is for a helper that takes a buffer and then strings or a slice, and makes an element
// of the given size for each of theirs.
func textBytes(elem int64) sizer {
	return func(b *ir.Builder, args []*ir.Value) *ir.Value {
		n := args[2]
		for i := 4; i < len(args); i += 2 {
			n = b.Op(ir.OpAdd, n, args[i])
		}
		return b.OpConst(ir.OpMul, unlessBuffered(b, args[0], n), elem)
	}
}

// joinedBytes is for concatstrings(buffer, strings), whose slice has a constant length.
func joinedBytes(b *ir.Builder, args []*ir.Value) *ir.Value {
	strings, count := args[1], args[2].Aux
	n := b.Int(0)
	for i := range count {
		n = b.Op(ir.OpAdd, n, b.Load(ir.I64, ir.Full, strings, (2*i+1)*wordSize))
	}
	return unlessBuffered(b, args[0], n)
}

// unlessBuffered returns n, or zero if that many elements go to a buffer in the frame.
func unlessBuffered(b *ir.Builder, buffer, n *ir.Value) *ir.Value {
	if buffer.IsConst(0) {
		return n
	}
	return b.Select(ir.LeU, n, b.Int(abi.TmpStringBuf), b.Int(0), n)
}

// A bufferMethod is a method of the host that makes room in its receiver's slice of bytes.
type bufferMethod struct {
	slice   int64             // the offset of that slice
	grows   object.SupportKey // is told if there may be too little room
	adds    func(b *ir.Builder, args []*ir.Value) *ir.Value
	doubles bool // it doubles the slice, where append would not
}

// bufferMethods has those of strings.Builder and bytes.Buffer, by name. Checking in line
// keeps a buffer in its frame, which a stand-in would not.
var bufferMethods = func() map[string]bufferMethod {
	argument := func(i int) func(*ir.Builder, []*ir.Value) *ir.Value {
		return func(_ *ir.Builder, args []*ir.Value) *ir.Value { return args[i] }
	}
	constant := func(n int64) func(*ir.Builder, []*ir.Value) *ir.Value {
		return func(b *ir.Builder, _ []*ir.Value) *ir.Value { return b.Int(n) }
	}
	methods := make(map[string]bufferMethod)
	for name, adds := range map[string]func(*ir.Builder, []*ir.Value) *ir.Value{
		"Grow":        argument(1),
		"Write":       argument(2), // the length of the slice
		"WriteString": argument(2),
		"WriteByte":   constant(1),
		"WriteRune":   constant(utf8.UTFMax),
	} {
		methods["(*strings.Builder)."+name] = bufferMethod{abi.BuilderBuf, object.BuilderGrows, adds, name == "Grow"}
		methods["(*bytes.Buffer)."+name] = bufferMethod{abi.BufferBuf, object.BufferGrows, adds, true}
	}
	return methods
}()

// checkRoom emits what comes before a call of a buffer's method:
//
//	if added > cap(buffer.buf) - len(buffer.buf) { grows(meter, buffer, added) }
func (g *Guards) checkRoom(b *ir.Builder, call *ir.Value, method bufferMethod) {
	buffer := call.Args[0]
	added := method.adds(b, call.Args)
	b.Emit(ir.OpNilCheck, ir.Void, buffer) // as the method would
	length := b.Load(ir.I64, ir.Full, buffer, method.slice+wordSize)
	capacity := b.Load(ir.I64, ir.Full, buffer, method.slice+2*wordSize)
	emitUnlikelyIf(b, ir.Gt, added, b.Op(ir.OpSub, capacity, length), func() {
		b.CallScalars(support[method.grows], nil, g.meter(b), buffer, added, b.Bool(method.doubles))
	})
}
