package image

import (
	"bufio"
	"encoding/hex"
	"hash"
	"reflect"
	"strconv"
	"sync"
	"time"
	"unicode/utf16"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
	"github.com/graftgo/graft/internal/process/goabi"
)

// Compiled code calls these in place of functions of the standard library whose results
// do not escape. Each writes the result in room that the caller has in its frame, and
// returns its length, or else noRoom, and the code then calls the function itself.

const noRoom = -1

type textRoom = [abi.TmpStringBuf]byte

// lengthIn returns the length of text, which has been appended to none of room, if it is still there.
func lengthIn(room *textRoom, text []byte) int {
	if unsafe.SliceData(text) != &room[0] {
		return noRoom
	}
	return len(text)
}

func writeDecimal(room *textRoom, i int) int { return writeInt(room, int64(i), 10) }

// isWideBase reports whether base is valid, and gives any number few enough digits.
func isWideBase(base int) bool { return 10 <= base && base <= 36 }

func writeInt(room *textRoom, i int64, base int) int {
	if !isWideBase(base) {
		return noRoom
	}
	return len(strconv.AppendInt(room[:0], i, base))
}

func writeUint(room *textRoom, i uint64, base int) int {
	if !isWideBase(base) {
		return noRoom
	}
	return len(strconv.AppendUint(room[:0], i, base))
}

func writeFloat(room *textRoom, f float64, format byte, precision, bits int) int {
	// Outgrowing the room would mean doing the work twice.
	const maxPrecision, large, small = 16, 1e13, 1e-13
	magnitude := max(f, -f)
	isLong := format == 'f' && (magnitude > large || precision < 0 && 0 < magnitude && magnitude < small)
	if isLong || precision > maxPrecision || bits != 32 && bits != 64 {
		return noRoom
	}
	return lengthIn(room, strconv.AppendFloat(room[:0], f, format, precision, bits))
}

func writeQuoted(room *textRoom, s string) int {
	if len(s)+len(`""`) > len(room) {
		return noRoom
	}
	return lengthIn(room, strconv.AppendQuote(room[:0], s))
}

func writeText(room *textRoom, s string) int {
	if len(s) > len(room) {
		return noRoom
	}
	return copy(room[:], s)
}

// writeDuration counts on gc to inline String, as writeRunes does for Decode.
func writeDuration(room *textRoom, d time.Duration) int { return copy(room[:], d.String()) }

func writeRunes(room *[abi.RuneRoom]rune, s []uint16) int {
	if len(s) > len(room) {
		return noRoom
	}
	clear(room[:]) // The program can see the whole capacity.
	return copy(room[:], utf16.Decode(s))
}

func writeHex(room *textRoom, data []byte) int {
	if hex.EncodedLen(len(data)) > len(room) {
		return noRoom
	}
	return hex.Encode(room[:], data)
}

// writeHardwareAddr writes bytes as in 00:00:5e:00:53:01.
func writeHardwareAddr(room *textRoom, addr []byte) int {
	if len(addr) == 0 || len("00:")*len(addr) > len(room) {
		return noRoom
	}
	text := room[:0]
	for i := range addr {
		text = append(hex.AppendEncode(text, addr[i:i+1]), ':')
	}
	return len(text) - len(":")
}

// scanLines is how a new bufio.Scanner splits its input.
var scanLines bufio.SplitFunc = bufio.ScanLines

// A freshHash is what a constructor of hashes returns each time.
type freshHash struct {
	itab  *goabi.Itab // nil if the state cannot be copied
	state []byte
}

// freshHashes has a *freshHash for the funcval of each constructor that has been called.
var freshHashes sync.Map

// copyHash puts in room the state of a new hash, and returns its itab, or nil if it cannot.
func copyHash(room *[abi.HashRoomWords * 8]byte, constructor func() hash.Hash) *goabi.Itab {
	key := goabi.Funcval(reflect.ValueOf(constructor))
	known, ok := freshHashes.Load(key)
	if !ok {
		known, _ = freshHashes.LoadOrStore(key, describeHash(constructor(), len(room)))
	}
	fresh := known.(*freshHash)
	copy(room[:], fresh.state)
	return fresh.itab
}

// describeHash describes h, if it points to a state of at most maxSize bytes, with no pointer among them.
func describeHash(h hash.Hash, maxSize int) *freshHash {
	v := reflect.ValueOf(h)
	if v.Kind() != reflect.Pointer {
		return new(freshHash)
	}
	state := v.Type().Elem()
	if int(state.Size()) > maxSize || goabi.TypeOf(state).PtrBytes() > 0 {
		return new(freshHash)
	}
	return &freshHash{goabi.ItabOf(h), unsafe.Slice((*byte)(v.UnsafePointer()), state.Size())}
}
