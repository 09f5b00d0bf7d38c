// Package modfetch supplies published modules from the go command's module
// cache, downloading those that it lacks through GOPROXY. Only the command
// links it: the library never uses the network.
//
// It is the [modules.Store] that [Settings] gives to a load. Nothing is handed out
// until its checksum agrees with go.sum. The cache's layout and locks are the go
// command's, so the two can use it at the same time.
package modfetch

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb"
	"golang.org/x/mod/sumdb/dirhash"
	modzip "golang.org/x/mod/zip"

	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// Settings returns the settings for a load with the given environment and flags.
// Each download is announced on progress.
func Settings(env goenv.Env, build goenv.Build, progress io.Writer) modules.Settings {
	open := func(where modules.Sums) (modules.Store, error) {
		sums, err := readSums(where.Tree, where.Files)
		if err != nil {
			return nil, err
		}
		s, err := newStore(where.Tree, env, build, progress, sums)
		if err != nil {
			return nil, err
		}
		if where.Add {
			s.addTo = where.Files[0]
		}
		return s, nil
	}
	return modules.Settings{
		Mod:       build.Mod,
		ModFile:   build.ModFile,
		Overlay:   build.Overlay,
		Work:      env.GOWORK,
		OpenStore: open,
		KeepAlive: KeepAlive,
	}
}

// A store is the module cache, which has this layout:
//
//	example.com/m@v1.0.0/                             the source, read-only
//	cache/download/example.com/m/@v/v1.0.0.mod        its go.mod
//	                                v1.0.0.zip        the source as published
//	                                v1.0.0.ziphash    the checksum of that
//	                                v1.0.0.partial    the source is not all there
//	                                v1.0.0.lock       held to change any but the go.mod
//
// The go command unpacks in place, so only the lock tells whether a partial module
// is abandoned or still being written. A complete one never changes, and is read
// with no lock.
//
// Here everything is checked before it gets its final name, and gets that by a
// rename. So a process that dies leaves nothing half written under a name that counts.
type store struct {
	tree     srcfs.Tree // the load's, which is told what the store reads and writes
	env      goenv.Env
	build    goenv.Build
	progress io.Writer

	// These say where missing checksums go. With neither, they are errors.
	addTo       string // a file
	addInMemory bool

	checker *sumdb.Client // if set, serves every lookup, so that they share what they download

	mu       sync.Mutex                // for progress and the rest, since modules may be fetched side by side
	verified map[module.Version]string // the checksum of each module known to be good
	sums     sums
	database string // the address of the checksum database, once it has been found
}

func newStore(tree srcfs.Tree, env goenv.Env, build goenv.Build, progress io.Writer, sums sums) (*store, error) {
	if !filepath.IsAbs(env.GOMODCACHE) {
		return nil, fmt.Errorf("GOMODCACHE must be an absolute path, not %q", env.GOMODCACHE)
	}
	verified := make(map[module.Version]string)
	return &store{tree: tree, env: env, build: build, progress: progress, sums: sums, verified: verified}, nil
}

// A meter is a writer for progress that can also show how far a download has got.
type meter interface {
	// Downloading returns a writer that counts what has arrived, until it is closed.
	Downloading(name string) io.WriteCloser
}

// An entry names the files of one module version in the cache.
type entry struct {
	module.Version
	url  string // the path of its files below a proxy's address, without the extension
	file string // the name of its files in cache/download, without the extension
	dir  string // holds its source
}

func (s *store) entry(m module.Version) (entry, error) {
	path, err := module.EscapePath(m.Path)
	if err != nil {
		return entry{}, err
	}
	version, err := module.EscapeVersion(m.Version)
	if err != nil {
		return entry{}, err
	}
	url := path + "/@v/" + version
	return entry{
		Version: m,
		url:     url,
		file:    filepath.Join(s.env.GOMODCACHE, "cache", "download", url),
		dir:     filepath.Join(s.env.GOMODCACHE, path+"@"+version),
	}, nil
}

// GoMod implements [modules.Store].
func (s *store) GoMod(ctx context.Context, m module.Version) ([]byte, error) {
	e, err := s.entry(m)
	if err != nil {
		return nil, err
	}
	key := GoModKey(m)
	if err := s.requireSum(key); err != nil {
		return nil, err
	}
	verify := func(data []byte) error {
		hash, err := dirhash.Hash1([]string{"go.mod"}, func(string) (io.ReadCloser, error) {
			return io.NopCloser(bytes.NewReader(data)), nil
		})
		if err != nil {
			return err
		}
		return s.verify(ctx, key, hash)
	}
	defer s.tree.DependOn(e.file + ".mod")
	data, err := os.ReadFile(e.file + ".mod")
	if err == nil {
		return data, verify(data)
	}
	err = s.download(ctx, e, ".mod", modzip.MaxGoMod, io.Discard, func(name string) (err error) {
		data, err = os.ReadFile(name)
		if err != nil {
			return err
		}
		return verify(data)
	})
	return data, err
}

// Dir implements [modules.Store].
func (s *store) Dir(ctx context.Context, m module.Version) (dir, sum string, err error) {
	e, err := s.entry(m)
	if err != nil {
		return "", "", err
	}
	s.mu.Lock()
	sum, ok := s.verified[m]
	s.mu.Unlock()
	if ok {
		return e.dir, sum, nil
	}
	if err := s.requireSum(m); err != nil {
		return "", "", err
	}
	sum, ok = e.complete()
	if ok {
		err = s.verify(ctx, m, sum)
	} else {
		sum, err = s.install(ctx, e)
	}
	if err != nil {
		return "", "", err
	}
	s.tree.DependOn(e.file + ".ziphash")
	s.tree.DependOn(e.file + ".partial")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.verified[m] = sum
	return e.dir, sum, nil
}

// unpacked reports whether all of the source is there. The order matters: whoever
// unpacks in place makes the marker before the directory.
func (e entry) unpacked() bool { return exists(e.dir) && !exists(e.file+".partial") }

// complete returns the checksum of a module that is ready for use. Like the go
// command, it trusts the recorded one and does not read the source.
func (e entry) complete() (sum string, ok bool) {
	const length = len("h1:") + 44 // SHA-256 in base64
	text, _ := os.ReadFile(e.file + ".ziphash")
	sum = strings.TrimSpace(string(text))
	wellFormed := len(sum) == length && strings.HasPrefix(sum, "h1:")
	return sum, wellFormed && e.unpacked()
}

// install makes a module complete, and returns its checksum.
func (s *store) install(ctx context.Context, e entry) (string, error) {
	lock, err := lockToWrite(ctx, e.file+".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if sum, ok := e.complete(); ok {
		return sum, s.verify(ctx, e.Version, sum) // whoever had the lock did the work
	}
	sum, err := s.fetchZip(ctx, e)
	if err != nil {
		return "", err
	}
	// With no checksum on record, nothing says that the directory came from this zip file.
	if !e.unpacked() || !exists(e.file+".ziphash") {
		if err := s.unpack(e); err != nil {
			return "", err
		}
	}
	// This goes last, since it is what marks the module as complete.
	return sum, WriteFile(e.file+".ziphash", []byte(sum))
}

// fetchZip makes sure that the cache has a good zip file, and returns its checksum.
func (s *store) fetchZip(ctx context.Context, e entry) (sum string, err error) {
	verify := func(zip string) (err error) {
		if _, err := modzip.CheckZip(e.Version, zip); err != nil {
			return fmt.Errorf("%v: %w", e.Version, err)
		}
		sum, err = dirhash.HashZip(zip, dirhash.Hash1)
		if err != nil {
			return err
		}
		return s.verify(ctx, e.Version, sum)
	}
	if exists(e.file + ".zip") {
		err = verify(e.file + ".zip")
		return sum, err
	}
	if s.env.GOPROXY != "off" {
		s.mu.Lock()
		fmt.Fprintf(s.progress, "graft: downloading %s %s\n", e.Path, e.Version.Version)
		s.mu.Unlock()
	}
	counter := io.Discard
	if m, ok := s.progress.(meter); ok {
		shown := m.Downloading(e.Path + " " + e.Version.Version)
		defer shown.Close()
		counter = shown
	}
	if err := s.download(ctx, e, ".zip", modzip.MaxZipFile, counter, verify); err != nil {
		return "", err
	}
	// Only the go command reads this, and it can do without.
	_ = s.download(ctx, e, ".info", modzip.MaxGoMod, io.Discard, func(string) error { return nil })
	return sum, nil
}

// unpack puts the content of the zip file in the place of whatever is there.
func (s *store) unpack(e entry) error {
	// The lock keeps others from this name, and the go command too would clear it away.
	scratch := e.dir + ".tmp-graft"
	if err := removeTree(scratch); err != nil {
		return err
	}
	defer removeTree(scratch)
	if err := modzip.Unzip(scratch, e.Version, e.file+".zip"); err != nil {
		return err
	}
	if err := removeTree(e.dir); err != nil {
		return err
	}
	if err := os.Rename(scratch, e.dir); err != nil {
		return err
	}
	if !s.build.ModCacheRW {
		chmodDirs(e.dir, 0o555)
	}
	return os.RemoveAll(e.file + ".partial")
}
