// The fixed part of every random program. The shrinker may drop a declaration marked "keep" once nothing
// uses it, but does not edit it. What most tests call is not inlined, which halves the time that gc takes.
package main

import (
	"fmt"
	"math"
	"math/bits"
	"runtime"
)

var (
	checksum    uint64
	collections int // that the running test may still force
	growths     int // of the stack, so far in the running test
	ticks       uint64
	garbage     []*uint64
	zeros       [16]uintptr // which no compiler can know to stay so
)

var (
	inf     = math.Inf(1)
	nan     = math.NaN()
	negZero = math.Copysign(0, -1)
)

// run gives each test a new goroutine, and with it a small stack that will have to move.
//
//go:noinline
func run(name string, steps ...func()) { // keep
	checksum, collections, growths, ticks = 0, 2, 0, 0
	done := make(chan any)
	go func() {
		defer func() { done <- recover() }()
		for _, step := range steps {
			step()
		}
	}()
	if r := <-done; r != nil {
		fmt.Println(name, "panicked:", r)
		return
	}
	fmt.Printf("%s %016x\n", name, checksum)
}

func mix(h, x uint64) uint64 { // keep
	return (bits.RotateLeft64(h, 23) ^ x + 1) * 0x9e3779b97f4a7c15
}

//go:noinline
func note(x uint64) { // keep
	checksum = mix(checksum, x)
}

//go:noinline
func notePanic(r any) { // keep
	switch r := r.(type) {
	case nil:
		note(0)
	case runtime.Error:
		note(sumString(r.Error()))
	case uint64:
		note(r)
	default:
		panic(r)
	}
}

// tick returns a different number each time.
//
//go:noinline
func tick() uint64 { // keep
	ticks++
	return mix(ticks, 0) >> 7
}

func sumBool(b bool) uint64 { // keep
	if b {
		return 1
	}
	return 0
}

// sumFloat hides the sign and payload of a NaN, which processors choose differently.
//
//go:noinline
func sumFloat(f float64) uint64 { // keep
	if f != f {
		return 1
	}
	return math.Float64bits(f)
}

//go:noinline
func sumComplex(c complex128) uint64 { // keep
	return mix(sumFloat(real(c)), sumFloat(imag(c)))
}

//go:noinline
func sumString(s string) (h uint64) { // keep
	for i := range len(s) {
		h = mix(h, uint64(s[i]))
	}
	return h
}

// collect frees whatever the stack maps have missed, then allocates over it.
//
//go:noinline
func collect() { // keep
	if collections == 0 {
		return
	}
	collections--
	runtime.GC()
	for n := 1; n <= 32; n++ {
		garbage = make([]*uint64, n)
		for i := range garbage {
			garbage[i] = new(uint64(0xdeadbeef))
		}
	}
}

// grow moves the stack, by needing more of it each time.
//
//go:noinline
func grow() { // keep
	if growths < 6 {
		growths++
		descend(8 << growths)
	}
}

//go:noinline
func descend(n int) int { // keep
	var pad [32]int
	pad[n%32] = n
	if n == 0 {
		return 0
	}
	return descend(n-1) + pad[n/2%32]
}

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// same hides a constant from the type checker, but not from an optimiser that inlines.
func same[T any](x T) T { // keep
	return x
}

//go:noinline
func opaque[T any](x T) T { // keep
	return x
}

// shaken returns x after a collection and a move of the stack, in the middle of the caller's expression.
func shaken[T any](x T) T { // keep
	grow()
	collect()
	return x
}

// after returns x, with the effects of a call.
func after[T any](effects func(), x T) T { // keep
	effects()
	return x
}

//go:noinline
func opaqueAfter[T any](effects func(), x T) T { // keep
	effects()
	return x
}

// replace stores x and returns what was there.
func replace[T any](p *T, x T) (old T) { // keep
	old, *p = *p, x
	return old
}

// ready returns a channel from which x can be received.
func ready[T any](x T) chan T { // keep
	c := make(chan T, 1)
	c <- x
	return c
}

func either[T any](first bool, a, b T) T { // keep
	if first {
		return a
	}
	return b
}

func swap[T any](p, q *T) { // keep
	*p, *q = *q, *p
}

func clip[S ~[]E, E any](s S) S { // keep
	return s[:len(s):len(s)]
}

// clamp makes f safe to convert to an integer type that holds lo and hi.
//
//go:noinline
func clamp(f, lo, hi float64) float64 { // keep
	if f != f {
		return 0
	}
	return min(max(f, lo), hi)
}

// short stops strings from doubling in a loop.
//
//go:noinline
func short(s string) string { // keep
	if len(s) > 40 {
		return s[len(s)-37:]
	}
	return s
}

//go:noinline
func substring(s string, i, j uint) string { // keep
	i, j = i%uint(len(s)+1), j%uint(len(s)+1)
	return s[min(i, j):max(i, j)]
}

type pair[A, B any] struct {
	first  A
	second B
}

func (p pair[A, B]) flip() pair[B, A] { // keep
	return pair[B, A]{p.second, p.first}
}

type getter[T any] interface{ get() T }

func (p pair[A, B]) get() A { // keep
	return p.first
}

// A chain is a linked stack, whose links only write barriers and stack maps keep alive.
type chain[T any] struct{ top *link[T] }

type link[T any] struct {
	value T
	next  *link[T]
}

func (c *chain[T]) push(x T) { // keep
	c.top = &link[T]{x, c.top}
}

func (c *chain[T]) reverse() { // keep
	var done *link[T]
	for l := c.top; l != nil; {
		l.next, done, l = done, l, l.next
	}
	c.top = done
}

func (c *chain[T]) all(yield func(T) bool) { // keep
	for l := c.top; l != nil && yield(l.value); l = l.next {
	}
}

func upTo[N integer](n N) func(func(N) bool) { // keep
	return func(yield func(N) bool) {
		for i := range uint8(n) {
			if !yield(N(i)) {
				return
			}
		}
	}
}

// backward defers a call, so that a return or a panic in the loop's body has a frame to unwind.
func backward[S ~[]E, E any](s S) func(func(int, E) bool) { // keep
	return func(yield func(int, E) bool) {
		defer grow()
		for i := len(s) - 1; i >= 0 && yield(i, s[i]); i-- {
		}
	}
}
