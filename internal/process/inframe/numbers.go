package inframe

import (
	"strconv"
	"unsafe"
)

// numbers has variants that gc cannot give us, as it does not inline these functions.
// The room holds any number in any base.
var numbers = []Variant{
	{"strconv.Itoa", func(room *TextRoom, _ Caller, i int) string {
		return asString(strconv.AppendInt(room[:0], int64(i), 10))
	}},
	{"strconv.FormatInt", func(room *TextRoom, _ Caller, i int64, base int) string {
		return asString(strconv.AppendInt(room[:0], i, base))
	}},
	{"strconv.FormatUint", func(room *TextRoom, _ Caller, i uint64, base int) string {
		return asString(strconv.AppendUint(room[:0], i, base))
	}},
}

func asString(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
