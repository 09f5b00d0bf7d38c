package guard

import (
	"fmt"
	"strconv"
	"unsafe"
)

// print does the statements print and println. An argument is a bool, int64, uint64,
// float32, float64, complex64, complex128 or string, or a uintptr that stands for a pointer.
func (in *Instance) print(newline bool, args ...any) {
	var line []byte
	for i, arg := range args {
		if newline && i > 0 {
			line = append(line, ' ')
		}
		line = appendPrinted(line, arg)
	}
	if newline {
		line = append(line, '\n')
	}
	if stderr := in.env.stderr; stderr != nil {
		_, _ = stderr.Write(line) // The statement has no way to fail.
	} else {
		print(string(line))
	}
}

// appendPrinted formats arg as the runtime does. It keeps no reference to it.
func appendPrinted(b []byte, arg any) []byte {
	switch v := arg.(type) {
	case bool:
		return strconv.AppendBool(b, v)
	case int64:
		return strconv.AppendInt(b, v, 10)
	case uint64:
		return strconv.AppendUint(b, v, 10)
	case float32:
		return strconv.AppendFloat(b, float64(v), 'g', -1, 32)
	case float64:
		return strconv.AppendFloat(b, v, 'g', -1, 64)
	case complex64:
		return append(b, strconv.FormatComplex(complex128(v), 'g', -1, 64)...)
	case complex128:
		return append(b, strconv.FormatComplex(v, 'g', -1, 128)...)
	case uintptr:
		return strconv.AppendUint(append(b, "0x"...), uint64(v), 16)
	}
	return append(b, arg.(string)...)
}

// FormatSlice returns what print shows for a slice.
func FormatSlice(ptr unsafe.Pointer, len, cap int) string {
	return fmt.Sprintf("[%d/%d]%#x", len, cap, uintptr(ptr))
}

// FormatInterface returns what print shows for an interface value.
func FormatInterface(tab uintptr, data unsafe.Pointer) string {
	return fmt.Sprintf("(%#x,%#x)", tab, uintptr(data))
}
