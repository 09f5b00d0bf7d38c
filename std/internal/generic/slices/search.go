package slices

import "cmp"

func Equal[S ~[]E, E comparable](s1, s2 S) bool {
	if len(s1) != len(s2) {
		return false
	}
	for i, a := range s1 {
		if a != s2[i] {
			return false
		}
	}
	return true
}

func EqualFunc[S1 ~[]E1, S2 ~[]E2, E1, E2 any](s1 S1, s2 S2, eq func(E1, E2) bool) bool {
	if len(s1) != len(s2) {
		return false
	}
	for i := range s1 {
		if !eq(s1[i], s2[i]) {
			return false
		}
	}
	return true
}

func Compare[S ~[]E, E cmp.Ordered](s1, s2 S) int {
	for i := range min(len(s1), len(s2)) {
		if sign := cmp.Compare(s1[i], s2[i]); sign != 0 {
			return sign
		}
	}
	return cmp.Compare(len(s1), len(s2))
}

func CompareFunc[S1 ~[]E1, S2 ~[]E2, E1, E2 any](s1 S1, s2 S2, compare func(E1, E2) int) int {
	for i := range min(len(s1), len(s2)) {
		if sign := compare(s1[i], s2[i]); sign != 0 {
			return sign
		}
	}
	return cmp.Compare(len(s1), len(s2))
}

func Index[S ~[]E, E comparable](s S, v E) int {
	for i, e := range s {
		if e == v {
			return i
		}
	}
	return -1
}

func IndexFunc[S ~[]E, E any](s S, f func(E) bool) int {
	for i, e := range s {
		if f(e) {
			return i
		}
	}
	return -1
}

func Contains[S ~[]E, E comparable](s S, v E) bool { return Index(s, v) != -1 }

func ContainsFunc[S ~[]E, E any](s S, f func(E) bool) bool { return IndexFunc(s, f) != -1 }

func Min[S ~[]E, E cmp.Ordered](x S) E {
	least := first(x, "slices.Min: empty list")
	for _, e := range x[1:] {
		least = min(least, e)
	}
	return least
}

func Max[S ~[]E, E cmp.Ordered](x S) E {
	most := first(x, "slices.Max: empty list")
	for _, e := range x[1:] {
		most = max(most, e)
	}
	return most
}

func MinFunc[S ~[]E, E any](x S, cmp func(a, b E) int) E {
	least := first(x, "slices.MinFunc: empty list")
	for _, e := range x[1:] {
		if cmp(e, least) < 0 {
			least = e
		}
	}
	return least
}

func MaxFunc[S ~[]E, E any](x S, cmp func(a, b E) int) E {
	most := first(x, "slices.MaxFunc: empty list")
	for _, e := range x[1:] {
		if cmp(e, most) > 0 {
			most = e
		}
	}
	return most
}

func first[E any](x []E, ifEmpty any) E {
	if len(x) == 0 {
		panic(ifEmpty)
	}
	return x[0]
}

func BinarySearch[S ~[]E, E cmp.Ordered](x S, target E) (int, bool) {
	lo, hi := 0, len(x)
	for lo < hi {
		if mid := midpoint(lo, hi); cmp.Less(x[mid], target) {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo, lo < len(x) && !cmp.Less(target, x[lo])
}

func BinarySearchFunc[S ~[]E, E, T any](x S, target T, cmp func(E, T) int) (int, bool) {
	lo, hi := 0, len(x)
	for lo < hi {
		if mid := midpoint(lo, hi); cmp(x[mid], target) < 0 {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return lo, lo < len(x) && cmp(x[lo], target) == 0
}

func midpoint(lo, hi int) int { return int(uint(lo+hi) / 2) }
