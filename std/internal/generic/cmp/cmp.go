package cmp

type Ordered interface {
	~string | ~float32 | ~float64 |
		~int | ~int8 | ~int16 | ~int32 | ~int64 |
		~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// A NaN, the only value that differs from itself, sorts first.

func Less[T Ordered](x, y T) bool {
	return x < y || nan(x) && !nan(y)
}

func Compare[T Ordered](x, y T) int {
	switch {
	case Less(x, y):
		return -1
	case Less(y, x):
		return +1
	}
	return 0
}

func nan[T Ordered](x T) bool {
	same := x
	return x != same
}

func Or[T comparable](vals ...T) T {
	var unset T
	for i := range vals {
		if vals[i] != unset {
			return vals[i]
		}
	}
	return unset
}
