// Each function Alloc... allocates only in its own frame, inlined calls included.
// Each function Make... returns a closure.
package agree

var (
	n       = 1000
	text    = "text"
	keptInt *int
	keptAny any
	keptFn  func() int
)

type pair struct{ a, b int }

func (p pair) sum() int { return p.a + p.b }

//go:noinline
func call(f func() int) { f() }

//go:noinline
func look(v any) bool { return v == nil }

func counter() func() int {
	count := 0
	return func() int { count++; return count }
}

func AllocLocalClosure()    { x := n; call(func() int { x++; return x }) }
func AllocCopiedCapture()   { x := n; keptFn = func() int { return x } }
func AllocSharedCapture()   { x := n; keptFn = func() int { x++; return x } }
func AllocStaticClosure()   { keptFn = func() int { return 1 } }
func AllocInlinedAndLocal() { call(counter()) }
func AllocInlinedAway()     { n += counter()() }
func AllocInlinedAndKept()  { keptFn = counter() }
func AllocMethodValue()     { keptFn = pair{n, n}.sum }
func AllocAddress()         { x := n; keptInt = &x }
func AllocChain()           { x := n; keptAny = &struct{ p *int }{&x} }
func AllocLocalBox()        { look(pair{n, n}) }
func AllocBoxes()           { keptAny = n; look(keptAny); keptAny = text }
func AllocFreeBoxes()       { keptAny = keptInt; keptAny = 3.5; keptAny = n > 0; keptAny = struct{}{} }
func AllocTooLarge()        { var big [1 << 18]byte; big[n]++; n += int(big[0]) }

func AllocSmallMap()   { m := map[int]int{n: n}; n = m[n] }
func AllocShortSlice() { s := make([]int, n%2+1); n += s[0] }
func AllocKeptSlice()  { keptInt = &make([]int, n%2+1)[0] }

func MakeStatic() func() int      { return func() int { return n } }
func MakeCounter() func() int     { return counter() }
func MakeMethod() func() int      { return pair{1, n}.sum }
func MakeOtherMethod() func() int { return pair{n, 2}.sum }

func MakeMixed() func() int {
	flag, small, changed, name, big := n > 0, int16(n), n, text, [20]int{n}
	changed++ // before any capture
	var later int
	f := func() int {
		if flag {
			return int(small) + changed + len(name) + big[0] + later
		}
		return 0
	}
	later = 1
	return f
}

func generic[T any](x T) func() int { return func() int { look(x); return 0 } }

func MakeGeneric() func() int { return generic(pair{n, n}) }

func MakeLoop() (f func() int) {
	for i := 0; i < n; i++ {
		f = func() int { return i }
	}
	return f
}
