// Package intrinsic has all that the compiler knows about particular functions of the
// standard library, in the one table of this file.
//
// The host's functions exist only as machine code, so they cannot be inlined. An
// intrinsic stands in for both gc's intrinsics and its inlining: it emits the IR for
// the whole of a small function, or for the common case of a larger one.
//
//	r, n := utf8.DecodeRuneInString(s)    if len(s) > 0 && s[0] < 0x80 { r, n = s[0], 1 }
//	                                      else { r, n = utf8.DecodeRuneInString(s) }
//
// Nothing that Lookup returns may change what a program does, so that the table can be
// turned off: GRAFTDEBUG=off=intrinsic. A function is known by its name in the binary,
// which tells the standard library from a package that only has its path.
//
// To add an intrinsic, write an Expander, give it a row in the table, and compare it with
// the real function in test/testdata/compiler/intrinsics.go.
package intrinsic

import (
	"reflect"
	"runtime"
	"strings"
	"sync"

	"github.com/graftgo/graft/internal/compiler/concrete"
	"github.com/graftgo/graft/internal/compiler/ir"
	"github.com/graftgo/graft/internal/compiler/irgen"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// An Entry is what is known about one function. The zero Entry knows nothing.
type Entry struct {
	Expand   Expander // nil if the function must be called
	Iterator Iterator // nil unless a loop over the function's result can be a plain one

	// BorrowsBody says that the function returns an iterator which only calls its argument, on the same goroutine.
	BorrowsBody bool

	// Methods has expanders for methods of the interface that the function returns,
	// by name. Their receiver is the interface's data word, and they only read any bytes that they are given.
	Methods map[string]Expander

	// Borrowers names methods of that interface which are called, but keep none of their
	// arguments, except in their first result. They too only read the bytes that they are given.
	Borrowers []string

	// Leaf says that the function cannot find loaded code by itself. So if
	// it is given no pointer, it never calls any.
	Leaf bool
}

// An Expander emits what a call does, and returns the pieces of its results. It
// may report false instead, having emitted nothing, and the function is then called.
type Expander func(b *irgen.Builder, call Call) (results []*ir.Value, ok bool)

// A Call is a call that is to be expanded.
type Call struct {
	Args    []irgen.Value // with the receiver first
	Results []*concrete.Type

	// Emit emits the real call, for the cases that the expansion leaves to it.
	Emit func() []irgen.Value
	// Funcval returns the function as a value. It is not for a method.
	Funcval func() *ir.Value
	// Method returns a way to call a method that a type of the host declares, or nil if it has no such.
	Method func(recv *concrete.Type, name string) MethodCall
}

// A MethodCall emits a call with the given arguments, the receiver first, and returns the results.
type MethodCall func(args ...irgen.Value) []irgen.Value

// Lookup returns what is known about the function that has the given name in the host's binary.
func Lookup(symbol string) Entry {
	entry := table()[symbol]
	entry.Leaf = strings.HasPrefix(symbol, "math.") || strings.HasPrefix(symbol, "math/")
	return entry
}

// IsSystemCall reports whether a function of the host is one of those in package syscall whose
// uintptr arguments may be pointers. This is no optimisation, and so is never turned off.
func IsSystemCall(pkgPath, name string) bool {
	return pkgPath == "syscall" && (strings.Contains(name, "Syscall") || name == "Call")
}

// HoldsStackStill reports whether the function with the given name in the host's binary
// makes a system call, or is a part of one, and cannot move the stack before that is over.
func HoldsStackStill(symbol string) bool {
	switch symbol {
	case "syscall.Syscall", "syscall.Syscall6", "syscall.RawSyscall", "syscall.RawSyscall6",
		"runtime.entersyscall", "runtime.exitsyscall":
		return runtime.GOOS != "windows" // There the system may call back into Go.
	}
	return false
}

// OnlyReadsBytes reports whether a function of the standard library neither changes nor keeps nor
// returns any slice of bytes that it is given. Its name is as in types.Func.FullName.
func OnlyReadsBytes(name string) bool {
	switch name {
	case "bytes.Compare", "bytes.Contains", "bytes.Count", "bytes.Equal", "bytes.EqualFold", "bytes.HasPrefix",
		"bytes.HasSuffix", "bytes.Index", "bytes.IndexByte", "bytes.LastIndex",
		"(*bytes.Buffer).Write", "(*strings.Builder).Write",
		"crypto/md5.Sum", "crypto/sha1.Sum", "crypto/sha256.Sum256", "crypto/sha512.Sum512",
		"crypto/subtle.ConstantTimeCompare", "hash/crc32.ChecksumIEEE",
		"(*encoding/base64.Encoding).EncodeToString", "encoding/hex.EncodeToString",
		"unicode/utf8.RuneCount", "unicode/utf8.Valid":
		return true
	}
	return false
}

var table = sync.OnceValue(func() map[string]Entry {
	entries := make(map[string]Entry, 256)
	// add gives an expander to a function or, if there are suffixes, to one for each.
	add := func(name string, expand Expander, suffixes ...string) {
		if suffixes == nil {
			entries[name] = Entry{Expand: expand}
		}
		for _, suffix := range suffixes {
			entries[name+suffix] = Entry{Expand: expand}
		}
	}

	add("math.Sqrt", instruction(ir.OpSqrt))
	add("math.Abs", instruction(ir.OpAbs))
	add("math.Floor", instruction(ir.OpFloor))
	add("math.Ceil", instruction(ir.OpCeil))
	add("math.Trunc", instruction(ir.OpRoundToZero))
	add("math.RoundToEven", instruction(ir.OpRoundToEven))
	add("math.FMA", instruction(ir.OpFMA))
	add("math.Float32bits", reinterpret(ir.I32))
	add("math.Float64bits", reinterpret(ir.I64))
	add("math.Float32frombits", reinterpret(ir.F32))
	add("math.Float64frombits", reinterpret(ir.F64))
	add("math.IsNaN", isNaN)
	add("math.Signbit", signbit)
	add("math.Inf", infinity)
	add("math.Copysign", copysign)

	add("math/bits.LeadingZeros", leadingZeros, "", "8", "16", "32", "64")
	add("math/bits.TrailingZeros", trailingZeros, "", "8", "16", "32", "64")
	add("math/bits.Len", bitLen, "", "8", "16", "32", "64")
	add("math/bits.OnesCount", onesCount, "", "8", "16", "32", "64")
	add("math/bits.ReverseBytes", reverseBytes, "", "16", "32", "64")
	add("math/bits.RotateLeft", rotateLeft, "", "32", "64")
	add("math/bits.Add", add64, "", "64")
	add("math/bits.Sub", sub64, "", "64")
	add("math/bits.Mul", mul64, "", "64")

	add("encoding/binary.littleEndian.Uint", littleEndian.get, "16", "32", "64")
	add("encoding/binary.littleEndian.PutUint", littleEndian.put, "16", "32", "64")
	add("encoding/binary.bigEndian.Uint", bigEndian.get, "16", "32", "64")
	add("encoding/binary.bigEndian.PutUint", bigEndian.put, "16", "32", "64")

	add("encoding/binary.littleEndian.AppendUint", littleEndian.append, "16", "32", "64")
	add("encoding/binary.bigEndian.AppendUint", bigEndian.append, "16", "32", "64")

	add("bytes.NewReader", newReader("[]uint8"))
	add("strings.NewReader", newReader("string"))
	add("bytes.NewBuffer", construct(bufferFields, fillFromArgs))
	add("bytes.NewBufferString", construct(bufferFields, fillBufferFromString))
	entries["errors.New"] = Entry{Expand: newError, Methods: map[string]Expander{"Error": errorText}}
	add("fmt.Errorf", plainError)
	add("bufio.NewReader", newBuffered(readerFields, "rd", "lastByte", "lastRuneSize"), "", "Size")
	add("bufio.NewWriter", newBuffered(writerFields, "wr"), "", "Size")
	add("io.NewSectionReader", newSectionReader)
	add("math/big.NewInt", construct(structFields{"neg bool", "abs big.nat"}, fillBigInt))
	add("reflect.Value.MapRange", mapRange)
	add("reflect.Value.Kind", valueKind)
	add("reflect.Value.IsValid", valueIsValid)

	add("strings.(*Builder).Len", whole(builderFields, builderLen))
	add("strings.(*Builder).String", whole(builderFields, builderString))
	add("strings.(*Builder).Write", common(builderFields, builderWrite), "", "String")
	add("bytes.(*Buffer).Len", whole(bufferFields, bufferLen))
	add("bytes.(*Buffer).Bytes", whole(bufferFields, bufferBytes))
	add("bytes.(*Buffer).Reset", whole(bufferFields, bufferReset))
	add("bytes.(*Buffer).String", common(bufferFields, bufferString))
	add("bytes.(*Buffer).WriteByte", common(bufferFields, bufferWriteByte))
	add("bufio.(*Writer).WriteByte", common(writerFields, writerWriteByte))
	add("bufio.(*Reader).ReadByte", common(readerFields, readerReadByte))
	add("bufio.(*Scanner).Bytes", whole(scannerFields, scannerBytes))
	add("bufio.(*Scanner).Text", whole(scannerFields, scannerText))

	entries["hash/fnv.New32"] = fnvHash{object.FNV32Itab, reflect.Uint32, fnvBasis32, fnvPrime32, false}.entry()
	entries["hash/fnv.New32a"] = fnvHash{object.FNV32aItab, reflect.Uint32, fnvBasis32, fnvPrime32, true}.entry()
	entries["hash/fnv.New64"] = fnvHash{object.FNV64Itab, reflect.Uint64, fnvBasis64, fnvPrime64, false}.entry()
	entries["hash/fnv.New64a"] = fnvHash{object.FNV64aItab, reflect.Uint64, fnvBasis64, fnvPrime64, true}.entry()
	hashMethods := []string{"Write", "Sum", "Reset", "Size", "BlockSize"}
	for _, name := range []string{
		"md5.New", "sha1.New", "sha256.New", "sha256.New224",
		"sha512.New", "sha512.New384", "sha512.New512_224", "sha512.New512_256",
	} {
		entries["crypto/"+name] = Entry{Expand: newHash, Borrowers: hashMethods}
	}
	entries["hash/adler32.New"] = Entry{Expand: newHash, Borrowers: append(hashMethods, "Sum32")}

	for _, model := range []string{
		"Alpha", "Alpha16", "CMYK", "Gray", "Gray16", "NRGBA", "NRGBA64", "NYCbCrA", "RGBA", "RGBA64", "YCbCr",
	} {
		add("image.(*"+model+").At", pixelAt(model+"At"))
	}

	add("sort.Search", search)

	add("bytes.Equal", equalBytes)
	for _, verb := range []string{"Trim", "Cut"} {
		add("strings."+verb+"Prefix", cutAffix(hasPrefix, true))
		add("strings."+verb+"Suffix", cutAffix(hasSuffix, false))
	}
	add("strings.(*Builder).Write", writeByte, "Byte", "Rune")
	for _, pkg := range []string{"strings", "bytes"} {
		add(pkg+".HasPrefix", hasPrefix)
		add(pkg+".HasSuffix", hasSuffix)
		entries[pkg+".Lines"] = Entry{Iterator: textIterator(object.CutLine)}
		entries[pkg+".FieldsSeq"] = Entry{Iterator: textIterator(object.CutField)}
		entries[pkg+".FieldsFuncSeq"] = Entry{Iterator: textIterator(object.CutFieldFunc)}
		entries[pkg+".SplitSeq"] = Entry{Iterator: textIterator(object.CutBefore)}
		entries[pkg+".SplitAfterSeq"] = Entry{Iterator: textIterator(object.CutAfter)}
	}
	for method, iterator := range map[string]indexIterator{
		"(*Interface).EmbeddedTypes":   {"NumEmbeddeds", "EmbeddedType"},
		"(*Interface).ExplicitMethods": {"NumExplicitMethods", "ExplicitMethod"},
		"(*Interface).Methods":         {"NumMethods", "Method"},
		"(*MethodSet).Methods":         {"Len", "At"},
		"(*Named).Methods":             {"NumMethods", "Method"},
		"(*Scope).Children":            {"NumChildren", "Child"},
		"(*Struct).Fields":             {"NumFields", "Field"},
		"(*Tuple).Variables":           {"Len", "At"},
		"(*TypeList).Types":            {"Len", "At"},
		"(*TypeParamList).TypeParams":  {"Len", "At"},
		"(*Union).Terms":               {"Len", "Term"},
	} {
		entries["go/types."+method] = Entry{Iterator: iterator}
	}
	for _, name := range []string{"go/ast.Preorder", "reflect.Value.Fields", "reflect.Value.Methods"} {
		entries[name] = Entry{BorrowsBody: true}
	}

	add("unicode/utf8.DecodeRune", decodeRune, "", "InString")
	add("unicode/utf8.EncodeRune", encodeRune)
	add("unicode/utf8.AppendRune", appendRune)
	add("unicode/utf8.RuneLen", runeLen)
	add("unicode/utf8.RuneStart", runeStart)
	add("unicode.ToLower", changeCase('A', 'a'))
	add("unicode.ToUpper", changeCase('a', 'A'))
	add("unicode.IsDigit", inASCIIClass(runeRange{'0', '9'}))
	add("unicode.IsUpper", inASCIIClass(runeRange{'A', 'Z'}))
	add("unicode.IsLower", inASCIIClass(runeRange{'a', 'z'}))
	add("unicode.IsLetter", inASCIIClass(runeRange{'A', 'Z'}, runeRange{'a', 'z'}))
	add("unicode.IsSpace", inASCIIClass(runeRange{'\t', '\r'}, runeRange{' ', ' '}))

	add("runtime.KeepAlive", keepAlive)

	add("sync.(*Mutex).Lock", changeMutex(0, abi.MutexLocked))
	add("sync.(*Mutex).Unlock", changeMutex(abi.MutexLocked, 0))

	// Storing a pointer takes a write barrier, and is left to the library.
	add("sync/atomic.LoadPointer", atomicLoad)
	addAtomic := func(operation string, expand Expander) {
		add("sync/atomic."+operation, expand, "Int32", "Uint32", "Int64", "Uint64", "Uintptr")
		for _, word := range abi.AtomicWords {
			add("sync/atomic.(*"+word.Name+")."+operation, expand)
		}
	}
	addAtomic("Load", atomicLoad)
	addAtomic("Store", atomicSwap) // the exchange orders memory as a store must
	addAtomic("Swap", atomicSwap)
	addAtomic("Add", atomicAdd)
	addAtomic("CompareAndSwap", atomicCompareAndSwap)
	return entries
})
