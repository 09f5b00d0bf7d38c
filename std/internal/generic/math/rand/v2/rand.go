package rand

type intType interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

func N[Int intType](n Int) Int {
	return Int(Uint64N(bound(n)))
}

func bound[Int intType](n Int) uint64 {
	if n > 0 {
		return uint64(n)
	}
	panic("invalid argument to N")
}
