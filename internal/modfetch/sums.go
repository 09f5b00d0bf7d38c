package modfetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/module"

	"github.com/graftgo/graft/internal/srcfs"
)

// sums is the content of a workspace's go.sum files. In a key, the version of
// a go.mod file ends in "/go.mod".
type sums struct {
	hashes map[module.Version][]string
	file   string // the one that takes additions
}

func readSums(files []string) (*sums, error) {
	s := &sums{make(map[module.Version][]string), files[0]}
	for _, name := range files {
		data, err := srcfs.Tree{}.ReadText(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for i, line := range strings.Split(string(data), "\n") {
			switch words := strings.Fields(line); {
			case len(words) == 0:
			case len(words) != 3:
				return nil, fmt.Errorf("malformed go.sum:\n\t%s:%d: wrong number of fields %d", name, i+1, len(words))
			default:
				key := module.Version{Path: words[0], Version: words[1]}
				s.hashes[key] = append(s.hashes[key], words[2])
			}
		}
	}
	return s, nil
}

// hash returns the recorded checksum of the one kind that exists so far.
func (s *sums) hash(key module.Version) string {
	for _, h := range s.hashes[key] {
		if strings.HasPrefix(h, "h1:") {
			return h
		}
	}
	return ""
}

// add records a checksum, keeping the file in the go command's order.
func (s *sums) add(key module.Version, hash string) error {
	own, err := readSums([]string{s.file})
	if err != nil {
		return err
	}
	if own.hash(key) == "" {
		own.hashes[key] = append(own.hashes[key], hash)
	}
	s.hashes[key] = append(s.hashes[key], hash)
	keys := slices.Collect(maps.Keys(own.hashes))
	module.Sort(keys)
	var text []byte
	for _, k := range keys {
		for _, h := range own.hashes[k] {
			text = fmt.Appendln(text, k.Path, k.Version, h)
		}
	}
	return writeFile(s.file, text)
}

// needSum makes sure that there will be something to check key against, before
// anything is downloaded.
func (s *store) needSum(key module.Version) error {
	if s.addSums || s.sums.hash(key) != "" {
		return nil
	}
	return fmt.Errorf("missing go.sum entry for %v; to add it, set GOFLAGS=-mod=mod or run:\n\tgo mod download %s", key, key.Path)
}

// verify checks a checksum against go.sum. One that go.sum lacks is checked
// against the checksum database, and added.
func (s *store) verify(ctx context.Context, key module.Version, hash string) error {
	if want := s.sums.hash(key); want != "" {
		return compare(key, hash, want, "go.sum")
	}
	if s.env.GOSUMDB != "off" && !module.MatchPrefixPatterns(s.env.GONOSUMDB, key.Path) {
		want, err := s.lookUp(ctx, key)
		if err != nil {
			return fmt.Errorf("verifying %v: %w", key, err)
		}
		if err := compare(key, hash, want, "checksum database"); err != nil {
			return err
		}
	}
	return s.sums.add(key, hash)
}

func compare(key module.Version, got, want, authority string) error {
	if got == want {
		return nil
	}
	return fmt.Errorf("verifying %v: checksum mismatch\n\tdownloaded: %s\n\t%s: %s\n\t"+
		"SECURITY ERROR: this is not the module that was published, so nothing was run", key, got, authority, want)
}
