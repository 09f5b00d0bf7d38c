// Package sample has one of each kind of declaration, for the tests of the
// generator and of the importer. Its binding is in binding.go.
package sample

import (
	"cmp"
	"fmt"
	"iter"
	"strings"
	"time"
)

// Constants, some of which no variable could hold exactly.
const (
	Third                 = -1.0 / 3
	Huge                  = 1 << 100
	Tiny                  = 1e-5000
	Mask                  = 1<<64 - 1
	Turn                  = 0.5 + 2i
	Letter                = 'é'
	Motto                 = "a `quoted` word"
	Yes                   = true
	Delay   time.Duration = 3 * time.Second
	Quarter float32       = 0.25
)

// Limit is a variable.
var Limit = 10

// Clock is an alias.
type Clock = time.Time

// A Queue and the generic declarations need each other.
type Queue struct {
	Items List[int]
	owner ID[Queue]
}

// Head returns an instance in a method's signature.
func (q *Queue) Head() *List[int] { return &q.Items }

// Owner returns an instance whose argument is only in its name.
func (q *Queue) Owner() ID[Queue] { return q.owner }

// An ID has a phantom type parameter.
type ID[T any] int

// A List is a generic type.
type List[T any] struct {
	first *node[T]
	queue *Queue
}

type node[T any] struct {
	value T
	next  *node[T]
}

// IntList is an alias of an instance.
type IntList = List[int]

// Pair is a generic alias.
type Pair[T any] = [2]T

// Push adds v to the front.
func (l *List[T]) Push(v T) { l.first = &node[T]{v, l.first} }

// Queue returns the queue that l is in.
func (l *List[T]) Queue() (*Queue, *IntList) { return l.queue, l.queue.Head() }

// All yields the elements.
func (l *List[T]) All() iter.Seq[T] {
	return func(yield func(T) bool) {
		for n := l.first; n != nil && yield(n.value); n = n.next {
		}
	}
}

// Number is a constraint.
type Number interface{ ~int | ~float64 }

// Describe uses a constraint, a helper, a variable and other packages.
func Describe[T Number](v T) string {
	return strings.ToUpper(fmt.Sprint(`at most `, clamp(v, T(Limit))))
}

func clamp[T cmp.Ordered](v, limit T) T { return min(v, limit) }

var calls int

// Count cannot be bound, because of calls.
func Count[T any](T) int { calls++; return calls }

// A Counter cannot be bound, because of Count.
type Counter[T any] struct{ Last T }

// Add counts v.
func (c *Counter[T]) Add(v T) int { c.Last = v; return Count(v) }

// NewCounter returns an instance that has to stay opaque.
func NewCounter() *Counter[string] { return new(Counter[string]) }
