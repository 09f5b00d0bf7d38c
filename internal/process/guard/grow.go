package guard

import (
	"bytes"
	"math/big"
	"reflect"
	"strings"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
)

// This file meters the functions of the standard library that allocate as much as their arguments
// say. Those whose size is plain to see are in compiler/opt/meter.go.

func init() {
	Register(Funcs{
		"strings.Join":       Fixed(joinStrings).KeepingNoMore(),
		"strings.Replace":    Fixed(replaceInString).KeepingNoMore(),
		"strings.ReplaceAll": Fixed(replaceAllInString).KeepingNoMore(),
		"bytes.Join":         Fixed(joinBytes).KeepingNoMore(),
		"bytes.Replace":      Fixed(replaceInBytes).KeepingNoMore(),
		"bytes.ReplaceAll":   Fixed(replaceAllInBytes).KeepingNoMore(),

		"(*math/big.Int).Lsh":    Fixed(shiftLeft).KeepingNoMore(),
		"(*math/big.Int).SetBit": Fixed(setBit).KeepingNoMore(),

		"reflect.New":             Bound(func(in *Instance) any { return in.reflectNew }),
		"reflect.MakeSlice":       Bound(func(in *Instance) any { return in.reflectMakeSlice }),
		"reflect.MakeChan":        Bound(func(in *Instance) any { return in.reflectMakeChan }),
		"reflect.MakeMapWithSize": Bound(func(in *Instance) any { return in.reflectMakeMap }),

		"reflect.Append":       Fixed(reflectAppend).KeepingNoMore(),
		"reflect.AppendSlice":  Fixed(reflectAppendSlice).KeepingNoMore(),
		"(reflect.Value).Grow": Fixed(reflectGrow).KeepingNoMore(),
	})
}

// takeAhead accounts for an allocation that the host's code is about to make. One that is
// past all bounds is left for that code to refuse.
func takeAhead(in *Instance, size int64) {
	if size <= 0 || size > abi.MaxAlloc {
		return
	}
	if size >= abi.LargeAlloc {
		Reserve(in, size) // Nothing says when the promise has been kept, so it expires.
	}
	charge(in, size, nil)
}

// BuilderGrows is what compiled code calls before it adds n bytes to a builder that may lack the room.
func BuilderGrows(in *Instance, b *strings.Builder, n int64, doubles bool) {
	if doubles {
		takeAhead(in, 2*int64(b.Cap())+n)
		return
	}
	takeAhead(in, appendTakes(b.Len(), b.Cap(), n))
}

// BufferGrows is BuilderGrows for a buffer, which always doubles.
func BufferGrows(in *Instance, b *bytes.Buffer, n int64, _ bool) { takeAhead(in, bufferTakes(b, n)) }

// appendTakes returns the length of the array that append makes to add n elements to a slice, or zero if they fit.
func appendTakes(length, capacity int, n int64) int64 {
	needed, old := int64(length)+n, int64(capacity)
	switch {
	case needed <= old:
		return 0
	case old < 256:
		return max(needed, 2*old)
	}
	return max(needed, old+old/4)
}

// bufferTakes is appendTakes for a buffer.
func bufferTakes(b *bytes.Buffer, n int64) int64 {
	needed, capacity := int64(b.Len())+n, int64(b.Cap())
	// It makes do with its array if moving the unread bytes to the start leaves enough room.
	reuses := needed <= capacity/2 || b.Len() == 0 && n <= capacity
	if reuses || n <= int64(b.Available()) {
		return 0
	}
	return max(needed, 2*capacity)
}

// MakeRoom returns if the host's code can allocate size bytes at once, and otherwise aborts the caller's task.
// It charges nobody. A size that is past all bounds is left for that code to refuse.
func MakeRoom(size int64) {
	if size >= abi.LargeAlloc && size <= abi.MaxAlloc {
		watch.admit(size)
	}
}

// These stand in for functions whose result can be many times the size of their arguments.

func joinStrings(parts []string, separator string) string {
	if len(parts) > 1 { // A single one is not copied.
		MakeRoom(joinedSize(parts, separator))
	}
	return strings.Join(parts, separator)
}

func joinBytes(parts [][]byte, separator []byte) []byte {
	MakeRoom(joinedSize(parts, separator))
	return bytes.Join(parts, separator)
}

func joinedSize[Text string | []byte](parts []Text, separator Text) int64 {
	size := -int64(len(separator))
	for _, part := range parts {
		size += int64(len(part) + len(separator))
	}
	return size
}

func replaceInString(s, old, new string, limit int) string {
	MakeRoom(replacedSize(s, old, new, limit, strings.Count))
	return strings.Replace(s, old, new, limit)
}

func replaceInBytes(s, old, new []byte, limit int) []byte {
	MakeRoom(replacedSize(s, old, new, limit, bytes.Count))
	return bytes.Replace(s, old, new, limit)
}

func replaceAllInString(s, old, new string) string { return replaceInString(s, old, new, -1) }
func replaceAllInBytes(s, old, new []byte) []byte  { return replaceInBytes(s, old, new, -1) }

// replacedSize returns the size of s with up to limit replacements, or all if that is negative.
// It returns zero if there are none, and where it can tell without counting that the size is small.
func replacedSize[Text string | []byte](s, old, new Text, limit int, count func(s, old Text) int) int64 {
	length, gain := int64(len(s)), int64(len(new)-len(old))
	if length+(length+1)*max(gain, 0) < abi.LargeAlloc {
		return 0
	}
	matches := count(s, old)
	if limit >= 0 {
		matches = min(matches, limit)
	}
	if matches == 0 {
		return 0
	}
	return length + int64(matches)*gain
}

func shiftLeft(z, x *big.Int, bits uint) *big.Int {
	if x.Sign() != 0 {
		MakeRoom(int64(x.BitLen()/8) + int64(bits/8))
	}
	return z.Lsh(x, bits)
}

func setBit(z, x *big.Int, i int, bit uint) *big.Int {
	// Past its end, a number has the bit of its sign already.
	if (bit == 1) == (x.Sign() >= 0) && i >= x.BitLen() {
		MakeRoom(int64(i / 8))
	}
	return z.SetBit(x, i, bit)
}

// These stand in for the functions of package reflect, which are left to refuse a wrong type.

func (in *Instance) reflectNew(t reflect.Type) reflect.Value {
	if t != nil {
		takeAhead(in, int64(t.Size()))
	}
	return reflect.New(t)
}

func (in *Instance) reflectMakeSlice(t reflect.Type, length, capacity int) reflect.Value {
	if t.Kind() == reflect.Slice {
		if elem := int64(t.Elem().Size()); elem > 0 && int64(capacity) <= abi.MaxAlloc/elem {
			takeAhead(in, elem*int64(max(capacity, 0)))
		}
	}
	return reflect.MakeSlice(t, length, capacity)
}

func (in *Instance) reflectMakeChan(t reflect.Type, capacity int) reflect.Value {
	if t.Kind() == reflect.Chan {
		takeAhead(in, ChanBytes(goabi.TypeOf(t), int64(capacity)))
	}
	return reflect.MakeChan(t, capacity)
}

func (in *Instance) reflectMakeMap(t reflect.Type, hint int) reflect.Value {
	if t.Kind() == reflect.Map {
		takeAhead(in, MapBytes(goabi.TypeOf(t), int64(hint)))
	}
	return reflect.MakeMapWithSize(t, hint)
}

func reflectAppend(s reflect.Value, elems ...reflect.Value) reflect.Value {
	makeRoomToAppend(s, len(elems))
	return reflect.Append(s, elems...)
}

func reflectAppendSlice(s, more reflect.Value) reflect.Value {
	if more.Kind() == reflect.Slice {
		makeRoomToAppend(s, more.Len())
	}
	return reflect.AppendSlice(s, more)
}

func reflectGrow(s reflect.Value, n int) {
	makeRoomToAppend(s, n)
	s.Grow(n)
}

func makeRoomToAppend(s reflect.Value, n int) {
	if s.Kind() != reflect.Slice || n <= s.Cap()-s.Len() {
		return
	}
	if elem := int64(s.Type().Elem().Size()); elem > 0 && int64(n) <= abi.MaxAlloc/elem {
		MakeRoom(elem * appendTakes(s.Len(), s.Cap(), int64(n)))
	}
}
