package abi

// What compiled code relies on about types of the standard library, outside the runtime.

// A strings.Builder points to itself once it is in use, so that a copy can be detected.
const (
	BuilderAddr = 0 // the offset of strings.Builder.addr, that pointer
	BuilderBuf  = 8 // the offset of strings.Builder.buf, a []byte
)

// An embed.FS points to a slice of files, which the compiler writes.
const (
	EmbedFiles    = 0  // the offset of embed.FS.files, a *[]embed.file
	EmbedFileName = 0  // the offset of embed.file.name, a string
	EmbedFileData = 16 // the offset of embed.file.data, a string
)

// ValueKindMask selects the kind in the flags of a reflect.Value.
const ValueKindMask = 1<<5 - 1

// MutexState is the offset of the 32 bits of a sync.Mutex that hold MutexLocked.
const MutexState = 0

// AtomicWords has the types of sync/atomic that are nothing but one word without a
// pointer, and the size of each. Their methods are the plain atomic operations on it.
var AtomicWords = []struct {
	Name string
	Size int64
}{
	{"Bool", 4},
	{"Int32", 4},
	{"Uint32", 4},
	{"Int64", 8},
	{"Uint64", 8},
	{"Uintptr", PtrSize},
}

// IsHeader reports whether a type is one of reflect's two headers, whose field
// HeaderDataField is declared as a uintptr but holds a pointer.
func IsHeader(pkgPath, name string) bool {
	return pkgPath == "reflect" && (name == "SliceHeader" || name == "StringHeader")
}

// HeaderDataField is the index of the field Data in both headers.
const HeaderDataField = 0
