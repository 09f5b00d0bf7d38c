package cache

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync"

	"github.com/graftgo/graft/internal/compiler/compile"
	"github.com/graftgo/graft/internal/process/goabi"
)

// A Key names an entry.
type Key [sha256.Size]byte

// NewKey returns the key for code that this executable compiles, on this processor,
// for a request. The request must spell out everything else that the code depends on.
// Only the first call costs more than a hash of the request.
func NewKey(request string) (Key, error) {
	build, err := thisBuild()
	if err != nil {
		return Key{}, err
	}
	return sha256.Sum256(append(build[:], request...)), nil
}

// thisBuild identifies the compiler, the host that it is part of, and the processor's features.
var thisBuild = sync.OnceValues(func() (Key, error) {
	id, err := executableID()
	return sha256.Sum256(fmt.Appendf(nil, "%x %v", id, compile.Target())), err
})

// executableID returns a hash of the running binary. A deployment may have put another
// under its name since it started, and a container's files all have the same time, so
// neither its path nor its time can stand for it.
func executableID() ([]byte, error) {
	// Except in ELF, the linker puts the build ID at the start of the code.
	if id := findBuildID(goabi.HostText(), textMark); id != nil {
		return id, nil
	}
	if runtime.GOOS != "linux" {
		return nil, errors.New("the executable has no build ID")
	}
	executable, err := os.Open("/proc/self/exe") // the file that is running, even if it has no name now
	if err != nil {
		return nil, err
	}
	defer executable.Close()
	return contentID(executable)
}

// contentID returns the build ID of an ELF file. If it was linked with -buildid, as
// reproducible builds often are, the whole file has to be hashed.
func contentID(elf io.Reader) ([]byte, error) {
	head := make([]byte, buildIDWithin)
	if _, err := io.ReadFull(elf, head); err != nil {
		return nil, err
	}
	if id := findBuildID(head, noteMark); id != nil {
		return id, nil
	}
	hash := sha256.New()
	hash.Write(head)
	_, err := io.Copy(hash, elf)
	return hash.Sum(nil), err
}

// The go command's build ID is four hashes with slashes between them, of which the last is
// of the binary's content. It follows a mark, near the start of the file or of the code.
const (
	buildIDSize   = 4*20 + 3
	buildIDWithin = 8 << 10

	textMark = "\xff Go build ID: \""
	noteMark = "\x53\x00\x00\x00\x04\x00\x00\x00Go\x00\x00" // the ID's size, the note's type and its name
)

// findBuildID returns the build ID that follows mark near the start of binary, or nil.
func findBuildID(binary []byte, mark string) []byte {
	head := binary[:min(len(binary), buildIDWithin)]
	_, rest, _ := bytes.Cut(head, []byte(mark))
	if len(rest) < buildIDSize || bytes.Count(rest[:buildIDSize], []byte("/")) != 3 {
		return nil
	}
	return rest[:buildIDSize]
}
