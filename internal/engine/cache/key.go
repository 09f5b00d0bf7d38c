package cache

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/graftgo/graft/internal/compiler/compile"
)

// A Key names an entry.
type Key [sha256.Size]byte

// The Go linker puts a binary's build ID, which is a hash of its content, within this many bytes of its start.
const buildIDWithin = 32 << 10

// NewKey returns the key for code that this executable compiles, on this processor,
// for a request. The request must spell out everything else that the code depends on.
func NewKey(request string) (Key, error) {
	name, err := os.Executable()
	if err != nil {
		return Key{}, err
	}
	executable, err := os.Open(name)
	if err != nil {
		return Key{}, err
	}
	defer executable.Close()
	info, err := executable.Stat()
	if err != nil {
		return Key{}, err
	}

	// The size and the time are for a binary that was linked with -buildid=.
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %v %d %d\n", request, compile.Target(), info.Size(), info.ModTime().UnixNano())
	// An upgrade may just have replaced the file, but not what this process says of itself.
	if own, ok := debug.ReadBuildInfo(); ok {
		fmt.Fprintln(hash, own.Main.Version)
	}
	if _, err := io.CopyN(hash, executable, buildIDWithin); err != nil {
		return Key{}, err
	}
	return Key(hash.Sum(nil)), nil
}
