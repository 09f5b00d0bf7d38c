package modget

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/graftgo/graft/internal/source/modfetch"
	"github.com/graftgo/graft/internal/source/script"
)

// A memo is the go.mod and go.sum of a program that has none, as they were once worked out.
//
// It is kept in the module cache, beside the modules that it names, and not with the compiled code.
// That may be turned off, emptied or trimmed, and none of those should change a script's
// versions or make it need the network.
type memo struct {
	name string // of its file

	Named   map[string]string // the version that each of the program's own requirements came to
	Demand  string            // what the rest was worked out for
	Require map[string]string
	Release string `json:",omitempty"` // whose GODEBUG defaults hold, if not the latest
	GoSum   string
}

func (g Getter) memoDir() string { return filepath.Join(g.Env.GOMODCACHE, "cache", "graft") }

// newMemo returns the memo for whatever key describes, as yet unread.
func (g Getter) newMemo(key string) *memo {
	hash := sha256.Sum256([]byte(key))
	return &memo{name: filepath.Join(g.memoDir(), fmt.Sprintf("%x.json", hash[:16]))}
}

// scriptMemo returns the memo for a script with the given absolute name and requirements. The
// name counts, so that "latest" in a new script does not mean what it did in an old one.
func (g Getter) scriptMemo(name string, lines []script.Line) *memo {
	if real, err := filepath.EvalSymlinks(name); err == nil {
		name = real
	}
	key := "script " + name
	for _, line := range lines {
		key += "\n" + line.Version.String()
	}
	return g.newMemo(key)
}

// read fills in the memo from its file. One that is missing or damaged is left empty.
func (m *memo) read() {
	text, _ := os.ReadFile(m.name)
	if json.Unmarshal(text, m) != nil {
		*m = memo{name: m.name}
	}
}

// write saves the memo if it can. If not, the next run works it out again.
func (m *memo) write() {
	text, _ := json.MarshalIndent(m, "", "\t") // strings and maps of them cannot fail
	_ = modfetch.WriteFile(m.name, text)
}
