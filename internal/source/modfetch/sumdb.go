package modfetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb"
	"golang.org/x/mod/sumdb/note"
)

// publicKey verifies the default checksum database, which GOSUMDB names without
// a key.
const publicKey = "sum.golang.org+033de0ae+Ac4zctda0e5eza+HJyk9SxEdh+s3Ux18htTTAD8OuAn8"

// maxReply is far more than any record or tile of the database takes.
const maxReply = 1 << 20

// lookUp returns the checksum that the database of GOSUMDB gives for key.
func (s *store) lookUp(ctx context.Context, key module.Version) (string, error) {
	checker := s.checker
	if checker == nil {
		db, err := s.openDatabase(ctx)
		if err != nil {
			return "", err
		}
		checker = sumdb.NewClient(db)
	}
	lines, err := checker.Lookup(key.Path, key.Version)
	if err != nil {
		return "", err
	}
	// The lines are as in go.sum.
	for _, line := range lines {
		words := strings.Fields(line)
		hash := words[len(words)-1]
		if strings.HasPrefix(hash, "h1:") {
			return hash, nil
		}
	}
	return "", errors.New("not in the checksum database")
}

// openDatabase reads GOSUMDB, which is "name", "name+key" or "name+key address".
func (s *store) openDatabase(ctx context.Context) (*database, error) {
	key, address, _ := strings.Cut(strings.TrimSpace(s.env.GOSUMDB), " ")
	address = strings.TrimSpace(address)
	switch key {
	case "sum.golang.google.cn": // a mirror
		address = key
		key = publicKey
	case "sum.golang.org":
		key = publicKey
	}
	verifier, err := note.NewVerifier(key)
	if err != nil {
		return nil, fmt.Errorf("invalid GOSUMDB: %w", err)
	}
	if !filepath.IsAbs(s.env.GOPATH) { // see configFile
		return nil, fmt.Errorf("GOPATH must be an absolute path, not %q", s.env.GOPATH)
	}
	return &database{ctx: ctx, store: s, name: verifier.Name(), key: key, address: address}, nil
}

// findDatabase returns the address of the named database: at the first proxy
// that offers to relay it, or else its own.
func (s *store) findDatabase(ctx context.Context, name string) (string, error) {
	for proxy, anyFailure := range proxies(s.env.GOPROXY) {
		if proxy == "off" {
			return "", errors.New("checksum database lookup disabled by GOPROXY=off")
		}
		if proxy == "direct" {
			break
		}
		err := s.get(ctx, proxy, "sumdb/"+name+"/supported", io.Discard, maxReply)
		if err == nil {
			return strings.TrimSuffix(proxy, "/") + "/sumdb/" + name, nil
		}
		if !anyFailure && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return name, nil
}

// A database implements [sumdb.ClientOps]. It gives the client its network and its
// files, which it shares with the go command.
type database struct {
	ctx       context.Context
	store     *store
	name, key string
	address   string // empty if GOSUMDB gives none
}

func (db *database) ReadRemote(path string) ([]byte, error) {
	address, err := db.locate()
	if err != nil {
		return nil, err
	}
	var buf bytes.Buffer
	err = db.store.get(db.ctx, address, path, &buf, maxReply)
	return buf.Bytes(), err
}

// locate returns the database's address. It is not sought until a file is wanted from there,
// so a checksum that has been looked up before needs no network.
func (db *database) locate() (address string, err error) {
	if db.address != "" {
		return db.address, nil
	}
	s := db.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.database == "" {
		s.database, err = s.findDatabase(db.ctx, db.name)
	}
	return s.database, err
}

// configFile is where the latest signed tree is kept: outside the module cache,
// so that it survives "go clean -modcache".
func (db *database) configFile(file string) string {
	return filepath.Join(db.store.env.GOPATH, "pkg", "sumdb", file)
}

func (db *database) ReadConfig(file string) ([]byte, error) {
	if file == "key" {
		return []byte(db.key), nil
	}
	data, err := readLocked(db.ctx, db.configFile(file))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // the empty tree
	}
	return data, err
}

func (db *database) WriteConfig(file string, old, new []byte) error {
	return editLocked(db.ctx, db.configFile(file), func(now []byte) ([]byte, error) {
		if !bytes.Equal(now, old) {
			return nil, sumdb.ErrWriteConflict
		}
		return new, nil
	})
}

func (db *database) cacheFile(file string) string {
	return filepath.Join(db.store.env.GOMODCACHE, "cache", "download", "sumdb", file)
}

func (db *database) ReadCache(file string) ([]byte, error) {
	data, err := readLocked(db.ctx, db.cacheFile(file))
	if err == nil && len(data) == 0 {
		return nil, fs.ErrNotExist // the go command has created it, and is about to lock it
	}
	return data, err
}

func (db *database) WriteCache(file string, data []byte) {
	_ = WriteFile(db.cacheFile(file), data) // it can be fetched again
}

func (db *database) Log(string) {}

func (db *database) SecurityError(msg string) { fmt.Fprintln(db.store.progress, msg) }
