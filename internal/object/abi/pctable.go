package abi

import "encoding/binary"

// EncodePCTable returns one table in the runtime's encoding, for a function of the given size.
func EncodePCTable(values []PCValue, size int32) []byte {
	return appendPCTable(nil, values, size, pcQuantum())
}

// DecodePCTable undoes EncodePCTable. Other bytes may follow the table.
func DecodePCTable(table []byte) (values []PCValue, size int32) {
	value := int32(-1)
	for values == nil || table[0] != 0 {
		change, n := binary.Varint(table)
		length, m := binary.Uvarint(table[n:])
		value += int32(change)
		values = append(values, PCValue{PC: size, Value: value})
		size += int32(length) * pcQuantum()
		table = table[n+m:]
	}
	return values, size
}

// FirstPCValue returns what an encoded table says at a function's entry.
func FirstPCValue(table []byte) int32 {
	change, _ := binary.Varint(table)
	return int32(change) - 1
}
