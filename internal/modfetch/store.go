// Package modfetch supplies published modules from the go command's module
// cache, downloading those that it lacks through GOPROXY. Only the command
// links it: the library never uses the network.
package modfetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb/dirhash"
	modzip "golang.org/x/mod/zip"

	"github.com/graftgo/graft/internal/goenv"
	"github.com/graftgo/graft/internal/modules"
)

// Settings returns the settings for a load in the given environment. The -mod
// flag, if not empty, overrides that of GOFLAGS. Each download is announced on
// progress.
func Settings(env goenv.Env, mod string, progress io.Writer) modules.Settings {
	mod = cmp.Or(mod, env.Flag("mod"))
	return modules.Settings{
		Mod:  mod,
		Work: env.GOWORK,
		OpenStore: func(sumFiles []string) (modules.Store, error) {
			if !filepath.IsAbs(env.GOMODCACHE) {
				return nil, fmt.Errorf("GOMODCACHE must be an absolute path, not %q", env.GOMODCACHE)
			}
			sums, err := readSums(sumFiles)
			return &store{
				env:      env,
				sums:     sums,
				addSums:  mod == "mod",
				progress: progress,
				dirs:     make(map[module.Version]string),
			}, err
		},
	}
}

// A store is the module cache, which has this layout:
//
//	example.com/m@v1.0.0/                             the source, read-only
//	cache/download/example.com/m/@v/v1.0.0.mod        its go.mod
//	                                v1.0.0.zip        the source as published
//	                                v1.0.0.ziphash    the checksum of that
//	                                v1.0.0.partial    the go command is still unpacking
//
// Everything is checked before it gets its final name, and gets that by a
// rename. So other processes may use the cache at the same time, and one that
// dies leaves nothing half written under a name that counts.
type store struct {
	env      goenv.Env
	sums     *sums
	addSums  bool // a module that go.sum lacks may be added to it
	progress io.Writer
	dirs     map[module.Version]string // those known to be good
}

// An entry names the files of one module version in the cache.
type entry struct {
	module.Version
	url  string // below a proxy, less the extension
	file string // less the extension
	dir  string
}

func (s *store) entry(m module.Version) (entry, error) {
	path, err := module.EscapePath(m.Path)
	if err != nil {
		return entry{}, err
	}
	version, err := module.EscapeVersion(m.Version)
	url := path + "/@v/" + version
	return entry{
		Version: m,
		url:     url,
		file:    filepath.Join(s.env.GOMODCACHE, "cache", "download", url),
		dir:     filepath.Join(s.env.GOMODCACHE, path+"@"+version),
	}, err
}

// GoMod implements [modules.Store].
func (s *store) GoMod(ctx context.Context, m module.Version) ([]byte, error) {
	e, err := s.entry(m)
	if err != nil {
		return nil, err
	}
	key := module.Version{Path: m.Path, Version: m.Version + "/go.mod"}
	if err := s.needSum(key); err != nil {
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
	data, err := os.ReadFile(e.file + ".mod")
	if err == nil {
		return data, verify(data)
	}
	err = s.download(ctx, e, ".mod", modzip.MaxGoMod, func(name string) (err error) {
		if data, err = os.ReadFile(name); err != nil {
			return err
		}
		return verify(data)
	})
	return data, err
}

// Dir implements [modules.Store].
func (s *store) Dir(ctx context.Context, m module.Version) (string, error) {
	if dir, ok := s.dirs[m]; ok {
		return dir, nil
	}
	e, err := s.entry(m)
	if err != nil {
		return "", err
	}
	if err := s.needSum(m); err != nil {
		return "", err
	}
	// Like the go command, trust the recorded checksum of what is unpacked.
	if hash, readErr := os.ReadFile(e.file + ".ziphash"); readErr == nil && e.unpacked() {
		err = s.verify(ctx, m, strings.TrimSpace(string(hash)))
	} else {
		err = s.install(ctx, e)
	}
	if err != nil {
		return "", err
	}
	s.dirs[m] = e.dir
	return e.dir, nil
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

func (e entry) unpacked() bool { return exists(e.dir) && !exists(e.file+".partial") }

// install unpacks a module, from the zip file in the cache or else a new one.
func (s *store) install(ctx context.Context, e entry) error {
	var hash string
	verify := func(zip string) (err error) {
		if _, err := modzip.CheckZip(e.Version, zip); err != nil {
			return fmt.Errorf("%v: %w", e.Version, err)
		}
		if hash, err = dirhash.HashZip(zip, dirhash.Hash1); err != nil {
			return err
		}
		return s.verify(ctx, e.Version, hash)
	}
	if exists(e.file + ".zip") {
		if err := verify(e.file + ".zip"); err != nil {
			return err
		}
	} else {
		if s.env.GOPROXY != "off" {
			fmt.Fprintf(s.progress, "graft: downloading %s %s\n", e.Path, e.Version.Version)
		}
		if err := s.download(ctx, e, ".zip", modzip.MaxZipFile, verify); err != nil {
			return err
		}
		// Only the go command reads this, and it can do without.
		_ = s.download(ctx, e, ".info", modzip.MaxGoMod, func(string) error { return nil })
	}
	if err := writeFile(e.file+".ziphash", []byte(hash)); err != nil {
		return err
	}
	if e.unpacked() {
		return nil
	}
	return e.unpack()
}

func (e entry) unpack() error {
	parent := filepath.Dir(e.dir)
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(parent, filepath.Base(e.dir)+".tmp-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	fresh := filepath.Join(scratch, "new")
	if err := modzip.Unzip(fresh, e.Version, e.file+".zip"); err != nil {
		return err
	}
	if exists(e.file + ".partial") {
		chmodDirs(e.dir, 0o755)
		if err := errors.Join(os.RemoveAll(e.dir), os.RemoveAll(e.file+".partial")); err != nil {
			return err
		}
	}
	// To lose a race with another process is as good as to win it.
	if err := os.Rename(fresh, e.dir); err != nil && !exists(e.dir) {
		return err
	}
	chmodDirs(e.dir, 0o555)
	return nil
}

// chmodDirs sets the mode of a tree's directories, as far as it is allowed to.
func chmodDirs(root string, mode fs.FileMode) {
	filepath.WalkDir(root, func(name string, e fs.DirEntry, err error) error {
		if err == nil && e.IsDir() {
			os.Chmod(name, mode)
		}
		return nil
	})
}

// create makes the named file whole or not at all. fill writes it under another
// name, and can reject it.
func create(name string, fill func(*os.File) error) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(name), filepath.Base(name)+"*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if err := errors.Join(fill(f), f.Chmod(0o644), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), name)
}

func writeFile(name string, data []byte) error {
	return create(name, func(f *os.File) error {
		_, err := f.Write(data)
		return err
	})
}
