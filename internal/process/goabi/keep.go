package goabi

import "unsafe"

// The linker drops what the host never uses. Each function here uses some
// language features so that their helpers stay; none of them ever runs.

var kept struct {
	funcs []func(*sample)
	x     sample
}

func init() {
	// This is never true, but neither the compiler nor the linker can tell.
	if kept.x.n != 0 {
		kept.funcs = []func(*sample){keepMemory, keepControl, keepConversions, keepMaps, keepChannels, keepPrint}
	}
}

// A sample has operands whose values the compiler cannot know, so it must call the helpers.
type sample struct {
	n      int
	ok     bool
	s      string
	bytes  []byte
	runes  []rune
	ptrs   []*int
	e      any
	err    error
	c      complex128
	ch     chan int
	seq    func(func() bool)
	p      *byte
	two    *struct{ a, b *int }
	three  *struct{ a, b, c *int }
	four   *struct{ a, b, c, d *int }
	m      map[complex128]int
	m32    map[uint32]int
	m64    map[uint64]int
	mPtr   map[*byte]int
	mStr   map[string]int
	copied *[64]*int
}

// Error has a value receiver, so the method of the pointer type calls panicwrap.
func (sample) Error() string { return "" }

func keepMemory(x *sample) {
	a, b, c, d := x.ptrs[0], x.ptrs[1], x.ptrs[2], x.ptrs[3]
	two, three, four := x.two, x.three, x.four
	two.a, two.b = a, b
	clear(x.ptrs)
	three.a, three.b, three.c = a, b, c
	clear(x.bytes)
	four.a, four.b, four.c, four.d = a, b, c, d
	x.n = copy(x.ptrs, x.copied[:]) / x.n << x.n
	x.ptrs = append(make([]*int, x.n, len(x.s)), x.ptrs...)
	local := make([]byte, x.n, 8)
	x.n = len(local)
	x.bytes, x.s = unsafe.Slice(x.p, x.n), unsafe.String(x.p, x.n)
}

func keepControl(x *sample) {
	defer keepMemory(x)
	for range x.seq {
		defer keepMemory(x)
	}
	for range x.n {
		defer func() { x.e = recover() }()
	}
	go keepMemory(x)
	x.n, x.err = x.e.(int), x.err.(*sample)
	x.e = x.err.(any)
	panic(x.e)
}

func keepConversions(x *sample) {
	kept.x.ok = x.e == kept.x.e && x.err == kept.x.err && x.s < kept.x.s
	for i, e := range []any{uint16(x.n), uint32(x.n), x.n, x.s, x.bytes} {
		x.e, x.n = e, i
	}
	x.s = x.s + string(x.bytes)
	x.s = x.s + string(x.runes) + string(rune(x.n))
	x.s = x.s + x.s + x.s + x.s + x.s + x.s
	x.bytes = []byte(x.s + x.s + x.s + x.s + x.s + x.s)
	x.s = string(x.bytes)
	x.bytes, x.runes = []byte(x.s), []rune(x.s)
	for _, r := range x.s {
		x.n += int(r)
	}
	x.c /= kept.x.c
}

func keepMaps(x *sample) {
	x.m, x.m32 = make(map[complex128]int, x.n), map[uint32]int{}
	x.m[0], x.ok = x.m[x.c]
	x.m32[0], x.ok = x.m32[1]
	x.m64[0], x.ok = x.m64[1]
	x.mStr[x.s], x.ok = x.mStr[""]
	x.mPtr[x.p] = 0
	delete(x.m, 0)
	delete(x.m32, 0)
	delete(x.m64, 0)
	delete(x.mStr, "")
	for _, x.n = range x.m {
		clear(x.m32)
	}
}

func keepChannels(x *sample) {
	x.ch = make(chan int, len(x.ch)+cap(x.ch))
	x.ch <- 0
	x.n, x.ok = <-x.ch
	close(x.ch)
	select {
	case x.ch <- 0:
	default:
	}
	select {
	case <-x.ch:
	default:
	}
	select {
	case x.ch <- 0:
	case <-kept.x.ch:
	}
	select {}
}

func keepPrint(x *sample) {
	print(x.ok, x.n, uint(x.n), float32(x.n), real(x.c), complex64(x.c), x.c, x.s, x.p, x.bytes, x.e)
}
