package slices

import (
	"cmp"
	"math/bits"
)

// The unstable sort is Orson Peters's pattern-defeating quicksort. Programs come
// to depend on the order it leaves equal elements in, so each threshold and each
// comparison here is the one that Go's makes.

// An order compares elements. It is a type argument, so each instantiation
// calls less directly and can inline it.
type order[E any] interface{ less(a, b E) bool }

type natural[E cmp.Ordered] struct{}

func (natural[E]) less(a, b E) bool { return cmp.Less(a, b) }

type byFunc[E any] func(a, b E) int

func (f byFunc[E]) less(a, b E) bool { return f(a, b) < 0 }

func Sort[S ~[]E, E cmp.Ordered](x S) {
	quicksort([]E(x), 0, bits.Len(uint(len(x))), natural[E]{})
}

func SortFunc[S ~[]E, E any](x S, cmp func(a, b E) int) {
	quicksort([]E(x), 0, bits.Len(uint(len(x))), byFunc[E](cmp))
}

func IsSorted[S ~[]E, E cmp.Ordered](x S) bool { return isSorted([]E(x), natural[E]{}) }

func IsSortedFunc[S ~[]E, E any](x S, cmp func(a, b E) int) bool {
	return isSorted([]E(x), byFunc[E](cmp))
}

func isSorted[E any, O order[E]](s []E, o O) bool {
	i := len(s) - 1
	for i > 0 && !o.less(s[i], s[i-1]) {
		i--
	}
	return i <= 0
}

// quicksort sorts all[start:], none of which is less than anything before it.
// After limit lopsided partitions it switches to heapsort, which bounds the time.
func quicksort[E any, O order[E]](all []E, start, limit int, o O) {
	lopsided, shuffled := false, false // what the last partition found
	for {
		s := all[start:]
		if len(s) <= 12 {
			insertionSort(s, o)
			return
		}
		if limit == 0 {
			heapsort(s, o)
			return
		}
		if lopsided {
			scatter(s)
			limit--
		}

		pivot, inversions := choosePivot(s, o)
		if inversions == allInverted {
			Reverse(s)
			pivot, inversions = len(s)-1-pivot, 0
		}
		if inversions == 0 && !lopsided && !shuffled && finishNearlySorted(all, start, o) {
			return
		}
		s[0], s[pivot] = s[pivot], s[0]
		if start > 0 && !o.less(all[start-1], s[0]) {
			// The pivot is the least value, and probably a common one.
			start += gatherEqual(s, o)
			continue
		}

		// Recur on the shorter side, to bound the depth.
		var below int
		below, shuffled = partition(s, o)
		lopsided = min(below, len(s)-below) < len(s)/8
		if mid := start + below; below < len(s)-below {
			quicksort(all[:mid], start, limit, o)
			start = mid + 1
		} else {
			quicksort(all, mid+1, limit, o)
			all = all[:mid]
		}
	}
}

// allInverted is what choosePivot counts when its nine samples descend.
const allInverted = 12

// choosePivot returns the index of the median of three samples, or in a long
// slice of three such medians, and how many comparisons found a pair inverted.
func choosePivot[E any, O order[E]](s []E, o O) (pivot, inversions int) {
	quarter := len(s) / 4
	samples := [3]int{quarter, 2 * quarter, 3 * quarter}
	if len(s) >= 50 {
		for i, at := range samples {
			samples[i], inversions = median(s, at-1, at, at+1, inversions, o)
		}
	}
	return median(s, samples[0], samples[1], samples[2], inversions, o)
}

func median[E any, O order[E]](s []E, low, mid, high, inversions int, o O) (int, int) {
	if o.less(s[mid], s[low]) {
		low, mid, inversions = mid, low, inversions+1
	}
	if o.less(s[high], s[mid]) {
		mid, inversions = high, inversions+1
	}
	if o.less(s[mid], s[low]) {
		mid, inversions = low, inversions+1
	}
	return mid, inversions
}

// partition moves the pivot s[0] behind all that is less than it. It returns
// the pivot's new index, and whether anything else had to move.
func partition[E any, O order[E]](s []E, o O) (mid int, moved bool) {
	pivot := s[0]
	for left, right := 1, len(s)-1; ; left, right = left+1, right-1 {
		for left <= right && o.less(s[left], pivot) {
			left++
		}
		for left <= right && !o.less(s[right], pivot) {
			right--
		}
		if left > right {
			s[0], s[right] = s[right], s[0]
			return right, moved
		}
		s[left], s[right] = s[right], s[left]
		moved = true
	}
}

// gatherEqual moves the elements equal to s[0], which is the least, to the
// front, and returns their number.
func gatherEqual[E any, O order[E]](s []E, o O) int {
	least := s[0]
	for left, right := 1, len(s)-1; ; left, right = left+1, right-1 {
		for left <= right && !o.less(least, s[left]) {
			left++
		}
		for left <= right && o.less(least, s[right]) {
			right--
		}
		if left > right {
			return left
		}
		s[left], s[right] = s[right], s[left]
	}
}

// finishNearlySorted repairs a few inversions in all[start:], and reports
// whether that left it sorted.
func finishNearlySorted[E any, O order[E]](all []E, start int, o O) bool {
	next := start + 1
	for range 5 {
		for next < len(all) && !o.less(all[next], all[next-1]) {
			next++
		}
		if next == len(all) {
			return true
		}
		if len(all)-start < 50 {
			break
		}
		all[next-1], all[next] = all[next], all[next-1]
		if next-1 > start {
			sinkLast(all[:next], o)
		}
		for i := next + 1; i < len(all) && o.less(all[i], all[i-1]); i++ {
			all[i-1], all[i] = all[i], all[i-1]
		}
	}
	return false
}

// scatter swaps the middle three elements with others chosen by a xorshift
// generator, to spoil whatever pattern led to a bad pivot.
func scatter[E any](s []E) {
	state := uint64(len(s))
	mask := uint64(1)<<bits.Len(uint(len(s))) - 1
	for i := range 3 {
		state ^= state << 13
		state ^= state >> 7
		state ^= state << 17
		here, there := len(s)/4*2-1+i, int(state&mask)%len(s)
		s[here], s[there] = s[there], s[here]
	}
}

func insertionSort[E any, O order[E]](s []E, o O) {
	for n := 2; n <= len(s); n++ {
		sinkLast(s[:n], o)
	}
}

// sinkLast moves the last element of s down past those greater than it. It
// swaps at each step, so that a comparison that panics loses no element.
func sinkLast[E any, O order[E]](s []E, o O) {
	for i := len(s) - 1; i > 0 && o.less(s[i], s[i-1]); i-- {
		s[i-1], s[i] = s[i], s[i-1]
	}
}

func heapsort[E any, O order[E]](s []E, o O) {
	for node := (len(s) - 1) / 2; node >= 0; node-- {
		siftDown(s, node, o)
	}
	for last := len(s) - 1; last > 0; last-- {
		s[0], s[last] = s[last], s[0]
		siftDown(s[:last], 0, o)
	}
}

func siftDown[E any, O order[E]](heap []E, node int, o O) {
	for child := 2*node + 1; child < len(heap); node, child = child, 2*child+1 {
		if child+1 < len(heap) && o.less(heap[child], heap[child+1]) {
			child++
		}
		if !o.less(heap[node], heap[child]) {
			break
		}
		heap[node], heap[child] = heap[child], heap[node]
	}
}

// SortStableFunc sorts short runs by insertion and merges them in place.
func SortStableFunc[S ~[]E, E any](x S, cmp func(a, b E) int) {
	const firstRun = 20
	s, o := []E(x), byFunc[E](cmp)
	for at := 0; at < len(s); at += firstRun {
		insertionSort(s[at:min(at+firstRun, len(s))], o)
	}
	for run := firstRun; run < len(s); run *= 2 {
		for at := 0; at+run < len(s); at += 2 * run {
			merge(s[at:min(at+2*run, len(s))], run, o)
		}
	}
}

// merge merges the sorted runs s[:split] and s[split:] by Kim and Kutzner's
// SymMerge: it exchanges the end of the first with the start of the second, so
// that each half of s holds the right elements, and merges within each half.
func merge[E any, O order[E]](s []E, split int, o O) {
	last := len(s) - 1
	switch split {
	case 0, len(s):
		return
	case 1:
		lo, hi := 1, len(s)
		for lo < hi {
			if i := midpoint(lo, hi); o.less(s[i], s[0]) {
				lo = i + 1
			} else {
				hi = i
			}
		}
		e := s[0]
		copy(s, s[1:lo])
		s[lo-1] = e
		return
	case last:
		lo, hi := 0, last
		for lo < hi {
			if i := midpoint(lo, hi); o.less(s[last], s[i]) {
				hi = i
			} else {
				lo = i + 1
			}
		}
		e := s[last]
		copy(s[lo+1:], s[lo:last])
		s[lo] = e
		return
	}

	half := len(s) / 2
	mirror := half + split // s[i] is weighed against s[mirror-1-i]
	from, hi := max(0, mirror-len(s)), min(split, half)
	for from < hi {
		if i := midpoint(from, hi); o.less(s[mirror-1-i], s[i]) {
			hi = i
		} else {
			from = i + 1
		}
	}
	to := mirror - from
	rotate(s[from:to], split-from)
	merge(s[:half], from, o)
	merge(s[half:], to-half, o)
}

// rotate moves the first n elements of s to its end.
func rotate[E any](s []E, n int) {
	if 0 < n && n < len(s) {
		Reverse(s[:n])
		Reverse(s[n:])
		Reverse(s)
	}
}
