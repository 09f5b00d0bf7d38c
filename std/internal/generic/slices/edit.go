package slices

import (
	"math"
	"unsafe"
)

// Programs can see the capacity of a result and the text of a bounds error, so
// these functions grow slices with append and check bounds by slicing.

func Insert[S ~[]E, E any](s S, i int, v ...E) S {
	_ = s[i:]
	return splice(s, i, i, v)
}

func Replace[S ~[]E, E any](s S, i, j int, v ...E) S {
	_ = s[i:j]
	return splice(s, i, j, v)
}

func Delete[S ~[]E, E any](s S, i, j int) S {
	_ = s[i:j:len(s)]
	if i == j {
		return s
	}
	return truncate(s, i+copy(s[i:], s[j:]))
}

// splice puts v in place of s[i:j].
func splice[E any](s []E, i, j int, v []E) []E {
	tail := s[j:]
	end := i + len(v)
	size := end + len(tail)
	switch {
	case i == j && len(v) == 0:
		return s
	case size <= len(s):
		copy(s[i:], v)
		copy(s[end:], tail)
		return truncate(s, size)
	case size > cap(s):
		grown := append(s[:i], make([]E, size-i)...)
		copy(grown[i:], v)
		copy(grown[end:], tail)
		return grown
	}
	s = s[:size]
	if len(tail) > 0 && overlap(v, s[end:]) {
		v = Clone(v) // moving the tail would overwrite it
	}
	copy(s[end:], tail)
	copy(s[i:], v)
	return s
}

// overlap reports whether two slices, neither empty, share memory.
func overlap[E any](a, b []E) bool {
	address := func(e *E) uintptr { return uintptr(unsafe.Pointer(e)) }
	return address(&a[0]) <= address(&b[len(b)-1]) && address(&b[0]) <= address(&a[len(a)-1])
}

// truncate returns s[:n]. It zeroes the rest, which could keep garbage alive.
func truncate[E any](s []E, n int) []E {
	clear(s[n:])
	return s[:n]
}

func DeleteFunc[S ~[]E, E any](s S, del func(E) bool) S {
	kept := 0
	for i, e := range s {
		if del(e) {
			continue
		}
		if kept != i {
			s[kept] = e
		}
		kept++
	}
	return truncate(s, kept)
}

func Compact[S ~[]E, E comparable](s S) S {
	return CompactFunc(s, func(a, b E) bool { return a == b })
}

func CompactFunc[S ~[]E, E any](s S, eq func(E, E) bool) S {
	kept := min(len(s), 1)
	for i := 1; i < len(s); i++ {
		if eq(s[i], s[i-1]) {
			continue
		}
		if kept != i {
			s[kept] = s[i]
		}
		kept++
	}
	return truncate(s, kept)
}

func Clone[S ~[]E, E any](s S) S {
	if s == nil {
		return nil // Returning s would make it escape with the result.
	}
	return append(S{}, s...)
}

func Grow[S ~[]E, E any](s S, n int) S {
	if n < 0 {
		panic("cannot be negative")
	}
	missing := n - (cap(s) - len(s))
	if missing <= 0 {
		return s
	}
	return append(s[:cap(s)], make(S, missing)...)[:len(s)]
}

func Clip[S ~[]E, E any](s S) S {
	n := len(s)
	return s[:n:n]
}

func Reverse[S ~[]E, E any](s S) {
	for front, back := 0, len(s)-1; front < back; front, back = front+1, back-1 {
		s[front], s[back] = s[back], s[front]
	}
}

func Concat[S ~[]E, E any](slices ...S) S {
	total := 0
	for _, s := range slices {
		if len(s) > math.MaxInt-total {
			panic("len out of range")
		}
		total += len(s)
	}
	joined := Grow(S(nil), total)
	for _, s := range slices {
		joined = append(joined, s...)
	}
	return joined
}

func Repeat[S ~[]E, E any](x S, count int) S {
	if count < 0 {
		panic("cannot be negative")
	}
	if count > 0 && len(x) > math.MaxInt/count {
		panic("the result of (len(x) * count) overflows")
	}
	repeated := make(S, len(x)*count)
	for done := copy(repeated, x); done < len(repeated); {
		done += copy(repeated[done:], repeated[:done])
	}
	return repeated
}
