package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/graftgo/graft/internal/engine/cache"
	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/codec"
	"github.com/graftgo/graft/internal/process/perfmap"
	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// A program that has not changed starts from the cache, and nothing of it is parsed.
// What it was compiled from is in two parts. The settings are known before it is loaded,
// and make the key of its slot. The files are not, so the slot has a transcript of all
// that the load asked about them, and is used only while that holds.

// A build is all that the command needs to start a program.
type build struct {
	Object *object.Object `json:"-"`
	Origin load.Origin
	Self   selfUse
}

// A slot is the place in the cache for the last build of one program. A nil slot is always empty.
type slot struct {
	cache   cache.Cache
	key     cache.Key
	tree    srcfs.Tree
	journal *srcfs.Journal // for the load that is to fill the slot
}

// minCachedSource is the least source, in bytes, of a program that is kept. A smaller
// one compiles in a few milliseconds, which is about what it costs to store it.
const minCachedSource = 16 << 10

// findSlot returns the slot for the program that cfg would load from target, or nil.
func findSlot(cfg *load.Config, env goenv.Env, target load.Target, guarded bool) *slot {
	c, ok := cache.FromEnv()
	debug := os.Getenv("GRAFTDEBUG")
	if !ok || debug != "" && debug != perfmap.Setting { // the other settings are for the compiler, so it must run
		return nil
	}
	m := cfg.Modules
	var request bytes.Buffer
	fmt.Fprintf(&request, "target %q %q %q %q\n", target.From, target.Import, target.Files, target.WorkDir)
	fmt.Fprintf(&request, "tags %q %q\n", cfg.Tags, goenv.ToolTags())
	fmt.Fprintf(&request, "modules %q %q %q %q %q\n", m.Mod, m.ModFile, m.Overlay, m.Work, env.GOMODCACHE)
	fmt.Fprintf(&request, "ldflags %q\n", cfg.Linker.Flags)
	fmt.Fprintf(&request, "guarded %t\n", guarded)
	// A go.mod in the first is ignored, and go/types reads the second.
	fmt.Fprintf(&request, "process %q %q\n", os.TempDir(), setting(os.Getenv("GODEBUG"), "gotypesalias"))
	key, err := cache.NewKey(request.String())
	if err != nil {
		return nil
	}
	return &slot{
		cache:   c,
		key:     key,
		tree:    srcfs.OS(m.Overlay),
		journal: &srcfs.Journal{ModuleCache: env.GOMODCACHE},
	}
}

// A slot holds three sections, each after its length: the transcript, the build's
// other fields as JSON, and the object.

// get returns the build in the slot, if the program's files are as they were.
func (s *slot) get() (build, bool) {
	if s == nil {
		return build{}, false
	}
	data, ok := s.cache.Get(s.key)
	if !ok {
		return build{}, false
	}
	transcript, data := cutSection(data)
	fields, data := cutSection(data)
	code, _ := cutSection(data)
	if !srcfs.Transcript(transcript).Holds(s.tree) {
		return build{}, false
	}
	var b build
	err := json.Unmarshal(fields, &b)
	if err != nil {
		return build{}, false
	}
	b.Object, err = codec.Decode(code)
	return b, err == nil
}

// put fills the slot with a build, whose load has reported to the slot's journal.
func (s *slot) put(b build) {
	if s == nil || s.journal.BytesRead() < minCachedSource {
		return
	}
	transcript, repeatable := s.journal.Transcript()
	// If the program embeds the cache, each entry would hold the one before.
	embedsCache := strings.Contains(string(transcript), s.cache.Objects())
	if !repeatable || embedsCache {
		return
	}
	fields, err := json.Marshal(b)
	mangled := bytes.Contains(fields, []byte(`\ufffd`)) // JSON cannot hold a name that is not UTF-8
	if err != nil || mangled {
		return
	}
	var parts [][]byte
	for _, section := range [][]byte{[]byte(transcript), fields, codec.Encode(b.Object)} {
		parts = append(parts, binary.AppendUvarint(nil, uint64(len(section))), section)
	}
	s.cache.Put(s.key, parts...)
	s.cache.Trim()
}

// cutSection returns the section at the start of data, and the rest. Both are empty if there is none.
func cutSection(data []byte) (section, rest []byte) {
	length, n := binary.Uvarint(data)
	if n <= 0 || length > uint64(len(data)-n) {
		return nil, nil
	}
	data = data[n:]
	return data[:length], data[length:]
}
