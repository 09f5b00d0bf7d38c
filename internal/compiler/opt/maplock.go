package opt

import (
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// lockMaps writes out the markers around the operations on maps, so that a race is a panic.
//
// The runtime notices a race by a flag in the map's header, too late to save the map, and then
// ends the process. So it never gets the header, only a copy in the frame. What keeps
// goroutines apart is a sequence lock in the real one; see abi.MapState. A writer takes it:
//
//	state = m.state, as it would be if nobody were writing
//	if !compareAndSwap(&m.state, state, state+locked) panic
//	header = *m
//	... the operation, on &header ...
//	if the map has shrunk or allocated { CommitMap(m, &header) }
//	else { m.used = header.used; m.state = state + 2*locked }
//
// A reader writes nothing, so readers do not slow one another:
//
//	header = *m, with the state that it would have if nobody were writing
//	if m.state != header.state panic
//	... the operation, on &header ...
//	if m.state != header.state panic
//
// So the header that a reader follows is whole, and what it has read while the groups were
// changing is never used. The host's own code takes no lock, but nor does it ever see the flag set.
func (j *Job) lockMaps() bool {
	if j.Guards == nil || !anyValue(j.F, usesSharedMap) {
		return false
	}
	l := &mapLocker{
		Job:       j,
		slot:      j.F.NewSlot(ir.Slot{Layout: mapHeaderLayout}),
		fenceSlot: j.F.NewSlot(ir.Slot{Layout: &object.Layout{Size: wordSize, Align: wordSize}}),
	}
	var hostRead *ir.Value // the map of a call that reads it, until its results have arrived
	j.F.Rewrite(func(b *ir.Builder, v *ir.Value) {
		if hostRead != nil && !v.Op.Arrives() {
			l.validate(b, hostRead, l.lastHeader, object.PanicMapRead)
			hostRead = nil
		}
		switch {
		case v.IsControl():
		case isMarker(v):
			l.expand(b, v)
		case v.Op == ir.OpResult && isMarker(v.Args[0]):
			v.Replace(l.lastHeader)
		case usesSharedMap(v) && hostMapMethods[v.Sym.Name] == reads:
			hostRead = v.Args[0]
			l.lastHeader = l.beginRead(b, hostRead, object.PanicMapRead)
			v.Args[0] = l.lastHeader
			b.Append(v)
		case usesSharedMap(v):
			l.callHostWriter(b, v)
		default:
			b.Append(v)
		}
	})
	j.F.ForwardPhis()
	return true
}

// A mapUse is what a method of the host does with the map that is its receiver.
type mapUse uint8

const (
	reads mapUse = 1 + iota
	writes
)

// hostMapMethods has the methods that count as operations of the caller's. None of them keeps
// the map, calls loaded code, or panics unless the map is nil. Those that write return nothing.
var hostMapMethods = map[string]mapUse{
	"(net/http.Header).Get": reads, "(net/http.Header).Values": reads,
	"(net/http.Header).Set": writes, "(net/http.Header).Add": writes, "(net/http.Header).Del": writes,

	"(net/textproto.MIMEHeader).Get": reads, "(net/textproto.MIMEHeader).Values": reads,
	"(net/textproto.MIMEHeader).Set": writes, "(net/textproto.MIMEHeader).Add": writes, "(net/textproto.MIMEHeader).Del": writes,

	"(net/url.Values).Get": reads, "(net/url.Values).Has": reads,
	"(net/url.Values).Set": writes, "(net/url.Values).Add": writes, "(net/url.Values).Del": writes,
}

func usesSharedMap(v *ir.Value) bool {
	return isMarker(v) || v.Op == ir.OpCall && v.Sym.Kind == object.HostMethod && hostMapMethods[v.Sym.Name] != 0
}

func isMarker(v *ir.Value) bool { return v.Op == ir.OpCall && v.Sym.IsMarker() }

// firstWord follows the copy of a header. It has what dirPtr pointed to before a write,
// from which CommitMap tells whether the map has grown.
const firstWord = abi.MapSize

var mapHeaderLayout = &object.Layout{
	Size:     firstWord + wordSize,
	Align:    wordSize,
	PtrBytes: abi.MapDirPtr + wordSize,
	Mask:     []byte{1 << (abi.MapDirPtr / wordSize)},
}

// A mapLocker expands the markers of one function.
type mapLocker struct {
	*Job
	slot       int32     // for the copy of a header; operations never overlap, so one serves them all
	fenceSlot  int32     // see fence
	lastHeader *ir.Value // the result of the latest Begin
}

func (l *mapLocker) header() *ir.Value { return l.F.SlotAddr(l.slot) }

func (l *mapLocker) expand(b *ir.Builder, marker *ir.Value) {
	m := marker.Args[0]
	switch object.SupportKey(marker.Sym.Name) {
	case ir.BeginMapRead:
		l.lastHeader = l.beginRead(b, m, object.PanicMapRead)
	case ir.EndMapRead:
		l.validate(b, m, marker.Args[1], object.PanicMapRead)
	case ir.BeginMapStep:
		l.lastHeader = l.beginRead(b, m, object.PanicMapIterate)
	case ir.EndMapStep:
		l.validate(b, m, marker.Args[1], object.PanicMapIterate)
	case ir.BeginMapWrite:
		l.lastHeader = l.beginWrite(b, m)
	case ir.EndMapWrite:
		l.endWrite(b, m, marker.Args[2], marker.Args[3].IsConst(1))
	}
}

// beginRead returns the header by which to read m, which may be nil.
func (l *mapLocker) beginRead(b *ir.Builder, m *ir.Value, race object.SupportKey) *ir.Value {
	if inFrame(m) {
		return m // No other goroutine can have it.
	}
	source := l.orEmpty(b, m)
	l.copyHeader(b, source, idleState(b, source))
	l.validate(b, m, l.header(), race)
	return l.header()
}

// validate panics if m has been written since its header was copied, or was being written then.
func (l *mapLocker) validate(b *ir.Builder, m, header *ir.Value, race object.SupportKey) {
	if inFrame(m) {
		return
	}
	l.fence(b)
	state := b.Emit(ir.OpAtomicLoad, ir.I64, b.Offset(l.orEmpty(b, m), abi.MapState))
	expected := b.Load(ir.I64, ir.Full, header, abi.MapState)
	b.PanicIf(ir.Ne, state, expected, support[race])
}

// beginWrite locks m, and returns a copy of its header.
func (l *mapLocker) beginWrite(b *ir.Builder, m *ir.Value) *ir.Value {
	state := idleState(b, m)
	if !inFrame(m) {
		locked := b.OpConst(ir.OpAdd, state, abi.MapLocked)
		won := b.Emit(ir.OpAtomicCAS, ir.I32, b.Offset(m, abi.MapState), state, locked)
		b.PanicIf(ir.Eq, won, b.Bool(false), support[object.PanicMapWrite])
	}
	dirPtr := l.copyHeader(b, m, state)
	readable := b.Select(ir.Eq, dirPtr, b.Nil(), m, dirPtr)
	b.Store(ir.Full, l.header(), firstWord, b.Load(ir.I64, ir.Full, readable, 0))
	return l.header()
}

// endWrite unlocks m, whose type has the given descriptor, and may allocate for each entry.
// Most writes change an element or fill a free slot, and leave only the length to copy back.
func (l *mapLocker) endWrite(b *ir.Builder, m, descriptor *ir.Value, allocatesEntries bool) {
	header := l.header()
	changed, same, done := b.F.NewBlock(), b.F.NewBlock(), b.F.NewBlock()
	changed.Cold = true
	jumpIf := func(cond ir.Cond, x, y *ir.Value, to *ir.Block) {
		rest := b.F.NewBlock()
		b.Branch(cond, x, y, to, rest)
		b.Block = rest
	}
	dirPtr := b.Load(ir.Ptr, ir.Full, m, abi.MapDirPtr)
	jumpIf(ir.Ne, b.Load(ir.Ptr, ir.Full, header, abi.MapDirPtr), dirPtr, changed)
	length := b.Load(ir.I64, ir.Full, header, abi.MapLen)
	before := b.Load(ir.I64, ir.Full, m, abi.MapLen)
	jumpIf(ir.Eq, length, before, same)
	if allocatesEntries {
		b.Jump(changed)
	} else {
		jumpIf(ir.Lt, length, before, changed)
		// A directory's only table is replaced as it grows. See goabi.MapHeader.Growth.
		added := b.F.NewBlock()
		jumpIf(ir.Ne, b.Load(ir.I64, ir.Full, m, abi.MapDirLen), b.Int(1), added)
		first := b.Load(ir.I64, ir.Full, dirPtr, 0)
		b.Branch(ir.Eq, first, b.Load(ir.I64, ir.Full, header, firstWord), added, changed)

		b.Block = added
		b.Store(ir.Full, m, abi.MapLen, length)
		b.Jump(same)
	}

	b.Block = changed
	b.CallScalars(support[object.CommitMap], nil, l.Guards.meter(b), descriptor, m, header)
	b.Jump(done)

	// The state comes from m, as loading it from the copy would stall on the runtime's store of one byte.
	b.Block = same
	unlocked := b.Load(ir.I64, ir.Full, m, abi.MapState)
	unlocked = b.OpConst(ir.OpAdd, b.OpConst(ir.OpOr, unlocked, abi.MapLocked), abi.MapLocked)
	if l.Target.KeepsOrder {
		b.Store(ir.Full, m, abi.MapState, unlocked)
	} else {
		b.Emit(ir.OpAtomicSwap, ir.I64, b.Offset(m, abi.MapState), unlocked)
	}
	b.Jump(done)
	b.Block = done
}

// callHostWriter emits a call of one of hostMapMethods, with the map locked unless it is nil.
func (l *mapLocker) callHostWriter(b *ir.Builder, call *ir.Value) {
	m, rest := call.Args[0], call.Args[1:]
	callOn := func(receiver *ir.Value) {
		b.Call(ir.OpCall, call.Sym, call.Sig, append([]*ir.Value{receiver}, rest...)...)
	}
	isNil, notNil, done := b.F.NewBlock(), b.F.NewBlock(), b.F.NewBlock()
	isNil.Cold = true
	b.Branch(ir.Eq, m, b.Nil(), isNil, notNil)

	b.Block = isNil
	callOn(m)
	b.Jump(done)

	b.Block = notNil
	callOn(l.beginWrite(b, m))
	l.endWrite(b, m, b.Int(0), false) // The host allocates, so the growth is not counted.
	b.Jump(done)
	b.Block = done
}

// copyHeader copies the header of m, with the given state, and returns its dirPtr.
func (l *mapLocker) copyHeader(b *ir.Builder, m, state *ir.Value) (dirPtr *ir.Value) {
	header := l.header()
	b.Indexed(ir.OpVarDef, ir.Void, l.slot)
	dirPtr = b.Load(ir.Ptr, ir.Full, m, abi.MapDirPtr)
	b.Store(ir.Full, header, abi.MapDirPtr, dirPtr)
	b.Store(ir.Full, header, abi.MapState, state)
	for _, offset := range []int64{abi.MapLen, abi.MapSeed, abi.MapDirLen, abi.MapClearSeq} {
		b.Store(ir.Full, header, offset, b.Load(ir.I64, ir.Full, m, offset))
	}
	return dirPtr
}

// idleState returns the state that m has if nobody is writing to it.
func idleState(b *ir.Builder, m *ir.Value) *ir.Value {
	state := b.Emit(ir.OpAtomicLoad, ir.I64, b.Offset(m, abi.MapState))
	return b.OpConst(ir.OpAnd, state, ^(abi.MapLocked | abi.MapWriting))
}

// orEmpty returns m or, if that is nil, an empty map, which reads the same.
func (l *mapLocker) orEmpty(b *ir.Builder, m *ir.Value) *ir.Value {
	return b.Select(ir.Eq, m, b.Nil(), b.F.Addr(ir.Ptr, support[object.EmptyMap]), m)
}

// fence keeps the loads before it from passing an atomic load after it. Any atomic write does that.
func (l *mapLocker) fence(b *ir.Builder) {
	if !l.Target.KeepsOrder {
		b.Emit(ir.OpAtomicSwap, ir.I64, l.F.SlotAddr(l.fenceSlot), b.Int(0))
	}
}
