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

	"github.com/graftgo/graft/internal/source/srcfs"
)

// sums is the content of go.sum files. In a key, the version of a go.mod file ends
// in "/go.mod".
type sums map[module.Version][]string

// readSums reads the files that exist.
func readSums(tree srcfs.Tree, names []string) (sums, error) {
	all := make(sums)
	for _, name := range names {
		text, err := readSumFile(tree, name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if err := all.parse(name, text); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func readSumFile(tree srcfs.Tree, name string) ([]byte, error) {
	// Where the file cannot be locked, nobody is writing it under a lock.
	if lock, err := lockToRead(context.Background(), name); err == nil {
		defer lock.Close()
	}
	return tree.ReadText(name)
}

// parse adds the lines of a go.sum file, each of which is "path version checksum".
func (s sums) parse(name string, text []byte) error {
	lines := strings.Split(strings.TrimPrefix(string(text), "\uFEFF"), "\n")
	for i, line := range lines {
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		if len(words) != 3 {
			return fmt.Errorf("malformed go.sum:\n\t%s:%d: wrong number of fields %d", name, i+1, len(words))
		}
		s.add(module.Version{Path: words[0], Version: words[1]}, words[2])
	}
	return nil
}

// bogusSum is the checksum of an empty go.mod, which an early go command wrote by
// mistake for modules that have none. Later ones pass over it.
const bogusSum = "h1:G7mAYYxgmS0lVkHyy2hEOLQCFB0DlQFTMLWggykrydY="

func (s sums) add(key module.Version, hash string) {
	if hash != bogusSum && !slices.Contains(s[key], hash) {
		s[key] = append(s[key], hash)
	}
}

// hashes returns the recorded checksums for key that are of the kind h1, the only one that Go defines.
func (s sums) hashes(key module.Version) []string {
	return slices.DeleteFunc(slices.Clone(s[key]), func(h string) bool { return !strings.HasPrefix(h, "h1:") })
}

// format returns a go.sum file in the go command's order.
func (s sums) format() (text []byte) {
	keys := slices.Collect(maps.Keys(s))
	module.Sort(keys)
	for _, key := range keys {
		for _, hash := range slices.Sorted(slices.Values(s[key])) {
			text = fmt.Appendln(text, key.Path, key.Version, hash)
		}
	}
	return text
}

// record adds a checksum to the file that takes additions. It reads that again under
// the lock, since another process may have added to it.
func (s *store) record(ctx context.Context, key module.Version, hash string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.addInMemory {
		s.sums.add(key, hash)
		return nil
	}
	if _, overlaid := s.build.Overlay[s.addTo]; overlaid {
		return fmt.Errorf("%s needs an entry for %v, but is part of the overlay", s.addTo, key)
	}
	s.tree.Unrepeatable()
	err := editLocked(ctx, s.addTo, func(text []byte) ([]byte, error) {
		file := make(sums)
		err := file.parse(s.addTo, text)
		file.add(key, hash)
		return file.format(), err
	})
	if err == nil {
		s.sums.add(key, hash)
	}
	return err
}

// recorded returns the checksums that are known for key.
func (s *store) recorded(key module.Version) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sums.hashes(key)
}

// requireSum makes sure that there will be something to check key against, before
// anything is downloaded.
func (s *store) requireSum(key module.Version) error {
	if s.addTo != "" || s.addInMemory || len(s.recorded(key)) > 0 {
		return nil
	}
	return fmt.Errorf("missing go.sum entry for %v; to add it, set GOFLAGS=-mod=mod or run:\n\tgo mod download %s", key, key.Path)
}

// verify checks a checksum against go.sum. One that go.sum lacks is checked
// against the checksum database, and added.
func (s *store) verify(ctx context.Context, key module.Version, hash string) error {
	recorded := s.recorded(key)
	for _, want := range recorded {
		if err := compare(key, hash, want, "go.sum"); err != nil {
			return err
		}
	}
	if len(recorded) > 0 {
		return nil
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
	return s.record(ctx, key, hash)
}

// compare returns an error if a checksum is not the one that the named authority gives.
func compare(key module.Version, got, want, authority string) error {
	if got == want {
		return nil
	}
	return fmt.Errorf("verifying %v: checksum mismatch\n\tdownloaded: %s\n\t%s: %s\n\t"+
		"SECURITY ERROR: this is not the module that was published, so nothing was run", key, got, authority, want)
}
