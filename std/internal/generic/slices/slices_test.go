package slices_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	ours "github.com/graftgo/graft/std/internal/generic/slices"
)

// outcome describes all that a caller can see of f's work on a slice of the
// given length and capacity.
func outcome(length, capacity int, f func([]int) any) (text string) {
	backing := make([]int, capacity)
	for i := range backing {
		backing[i] = i/2 + 1
	}
	defer func() { text = fmt.Sprint(text, backing, recover()) }()
	result := f(backing[:length])
	if s, ok := result.([]int); ok {
		return fmt.Sprint(s, cap(s), s == nil)
	}
	return fmt.Sprint(result)
}

func pair(a, b any) any { return [2]any{a, b} }

func TestAgainstReal(t *testing.T) {
	odd := func(e int) bool { return e%2 == 1 }
	near := func(a, b int) bool { return a-b == 1 }
	byParity := func(a, b int) int { return a%2 - b%2 }
	minus := func(a, b int) int { return a - b }
	var i, j int
	var v func(s []int) []int // the other operand, which may overlap s
	type call = func(s []int) any
	calls := map[string][2]call{
		"Insert":      {func(s []int) any { return ours.Insert(s, i, v(s)...) }, func(s []int) any { return slices.Insert(s, i, v(s)...) }},
		"Replace":     {func(s []int) any { return ours.Replace(s, i, j, v(s)...) }, func(s []int) any { return slices.Replace(s, i, j, v(s)...) }},
		"Delete":      {func(s []int) any { return ours.Delete(s, i, j) }, func(s []int) any { return slices.Delete(s, i, j) }},
		"DeleteFunc":  {func(s []int) any { return ours.DeleteFunc(s, odd) }, func(s []int) any { return slices.DeleteFunc(s, odd) }},
		"Compact":     {func(s []int) any { return ours.Compact(s) }, func(s []int) any { return slices.Compact(s) }},
		"CompactFunc": {func(s []int) any { return ours.CompactFunc(s, near) }, func(s []int) any { return slices.CompactFunc(s, near) }},
		"Clone":       {func(s []int) any { return ours.Clone(v(s)) }, func(s []int) any { return slices.Clone(v(s)) }},
		"Clip":        {func(s []int) any { return ours.Clip(s) }, func(s []int) any { return slices.Clip(s) }},
		"Grow":        {func(s []int) any { return ours.Grow(s, i) }, func(s []int) any { return slices.Grow(s, i) }},
		"Concat":      {func(s []int) any { return ours.Concat(s, v(s)) }, func(s []int) any { return slices.Concat(s, v(s)) }},
		"Repeat":      {func(s []int) any { return ours.Repeat(s, i) }, func(s []int) any { return slices.Repeat(s, i) }},
		"Compare":     {func(s []int) any { return ours.Compare(s, v(s)) }, func(s []int) any { return slices.Compare(s, v(s)) }},
		"CompareFunc": {func(s []int) any { return ours.CompareFunc(s, v(s), minus) }, func(s []int) any { return slices.CompareFunc(s, v(s), minus) }},
		"Equal":       {func(s []int) any { return ours.Equal(s, v(s)) }, func(s []int) any { return slices.Equal(s, v(s)) }},
		"EqualFunc":   {func(s []int) any { return ours.EqualFunc(s, v(s), near) }, func(s []int) any { return slices.EqualFunc(s, v(s), near) }},
		"Index":       {func(s []int) any { return pair(ours.Index(s, i), ours.ContainsFunc(s, odd)) }, func(s []int) any { return pair(slices.Index(s, i), slices.ContainsFunc(s, odd)) }},
		"Min":         {func(s []int) any { return pair(ours.Min(s), ours.MaxFunc(s, byParity)) }, func(s []int) any { return pair(slices.Min(s), slices.MaxFunc(s, byParity)) }},
		"Max":         {func(s []int) any { return pair(ours.Max(s), ours.MinFunc(s, byParity)) }, func(s []int) any { return pair(slices.Max(s), slices.MinFunc(s, byParity)) }},
		"Search":      {func(s []int) any { return pair(ours.BinarySearch(s, i)) }, func(s []int) any { return pair(slices.BinarySearch(s, i)) }},
		"SearchFunc":  {func(s []int) any { return pair(ours.BinarySearchFunc(s, i, minus)) }, func(s []int) any { return pair(slices.BinarySearchFunc(s, i, minus)) }},
		"IsSorted":    {func(s []int) any { return pair(ours.IsSorted(s), ours.IsSortedFunc(s, byParity)) }, func(s []int) any { return pair(slices.IsSorted(s), slices.IsSortedFunc(s, byParity)) }},
		"Chunk":       {func(s []int) any { return ours.Collect(ours.Chunk(s, i)) }, func(s []int) any { return slices.Collect(slices.Chunk(s, i)) }},
		"Sorted":      {func(s []int) any { return fmt.Sprint(ours.SortedFunc(ours.Values(s), byParity)) }, func(s []int) any { return fmt.Sprint(slices.SortedFunc(slices.Values(s), byParity)) }},
	}
	r := rand.New(rand.NewPCG(1, 2))
	for name, c := range calls {
		for range 2000 {
			capacity := r.IntN(10)
			length := r.IntN(capacity + 1)
			i, j = r.IntN(capacity+3)-1, r.IntN(capacity+3)-1
			to := r.IntN(length + 1)
			from, kind := r.IntN(to+1), r.IntN(4)
			v = func(s []int) []int { return [][]int{nil, {7, 8, 9}, s[from:to], s[from:to]}[kind] }
			if got, want := outcome(length, capacity, c[0]), outcome(length, capacity, c[1]); got != want {
				t.Errorf("%s with len %d, cap %d, i %d, j %d, operand %d [%d:%d]:\ngot  %s\nwant %s", name, length, capacity, i, j, kind, from, to, got, want)
				break
			}
		}
	}
}

func TestIteratorsStop(t *testing.T) {
	var seen []int
	s := []int{5, 6, 7}
	for _, seq := range []func(func(int, int) bool){ours.All(s), ours.Backward(s)} {
		for i, e := range seq {
			if seen = append(seen, i, e); i == 1 {
				break
			}
		}
	}
	if want := []int{0, 5, 1, 6, 2, 7, 1, 6}; !slices.Equal(seen, want) {
		t.Errorf("saw %v, want %v", seen, want)
	}
}

type item struct{ key, id int }

// inputs returns slices that between them take every path of the sorts.
func inputs() [][]item {
	r := rand.New(rand.NewPCG(3, 4))
	var all [][]item
	for _, n := range []int{0, 1, 2, 12, 13, 20, 21, 49, 50, 51, 100, 333, 1000, 4096} {
		for _, key := range []func(i int) int{
			func(int) int { return r.IntN(n) },
			func(int) int { return r.IntN(4) },
			func(i int) int { return i / 3 },
			func(i int) int { return -i },
			func(i int) int { return min(i, n-i) },
			func(i int) int { return i % 17 },
			func(i int) int { return i + 40*(r.IntN(n/2+1)/max(n/2, 1)) },
			func(i int) int { return i ^ r.IntN(200)/199*255 },
		} {
			s := make([]item, n)
			for i := range s {
				s[i] = item{key(i), i}
			}
			all = append(all, s)
		}
	}
	return all
}

// The same sequence of comparisons means the same result, even for a function
// that is no ordering.
func TestSortsCompareAsRealOnes(t *testing.T) {
	type sorter = func([]item, func(a, b item) int)
	orders := map[string]func(a, b item) int{
		"by key":       func(a, b item) int { return a.key - b.key },
		"never equal":  func(a, b item) int { return 2*(a.key-b.key) - 1 },
		"inconsistent": func(a, b item) int { return (a.id*7+b.id*13)%16 - 1 },
	}
	for name, sorts := range map[string][2]sorter{
		"SortFunc":       {ours.SortFunc[[]item], slices.SortFunc[[]item]},
		"SortStableFunc": {ours.SortStableFunc[[]item], slices.SortStableFunc[[]item]},
	} {
		for orderName, order := range orders {
			for n, input := range inputs() {
				var traces [2][]item
				for i, sort := range sorts {
					s := slices.Clone(input)
					sort(s, func(a, b item) int {
						traces[i] = append(traces[i], a, b)
						return order(a, b)
					})
					traces[i] = append(traces[i], s...)
				}
				if !slices.Equal(traces[0], traces[1]) {
					t.Errorf("%s %s differs on input %d, of length %d", name, orderName, n, len(input))
					break
				}
			}
		}
	}
}

func TestFloats(t *testing.T) {
	nan, negZero := math.NaN(), math.Copysign(0, -1)
	got := slices.Repeat([]float64{1, nan, 0, negZero, math.Inf(-1), 0, nan}, 9)
	want := slices.Clone(got)
	ours.Sort(got)
	slices.Sort(want)
	for _, target := range []float64{nan, 0, 0.5, 2} {
		g := fmt.Sprint(got, ours.Min(got), pair(ours.BinarySearch(got, target)))
		if w := fmt.Sprint(want, slices.Min(want), pair(slices.BinarySearch(want, target))); g != w {
			t.Errorf("got  %s\nwant %s", g, w)
		}
	}
}
