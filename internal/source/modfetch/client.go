package modfetch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
	"golang.org/x/mod/sumdb"
	modzip "golang.org/x/mod/zip"
	"golang.org/x/sync/errgroup"

	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// A Client is a [modules.Store] for choosing versions. It can also ask which versions there
// are. It writes no go.sum: a new checksum is checked against the database, and kept in memory.
// Its requests are safe for concurrent use.
type Client struct {
	*store
	given sums // what go.sum had
}

// NewClient returns a client that starts from the text of a go.sum file. It
// can look up checksums until ctx ends.
func NewClient(ctx context.Context, tree srcfs.Tree, env goenv.Env, build goenv.Build, progress io.Writer, goSum []byte) (*Client, error) {
	given := make(sums)
	if err := given.parse("go.sum", goSum); err != nil {
		return nil, err
	}
	s, err := newStore(tree, env, build, progress, maps.Clone(given))
	if err != nil {
		return nil, err
	}
	s.addInMemory = true
	if db, err := s.openDatabase(ctx); err == nil { // a bad GOSUMDB matters only to a lookup
		s.checker = sumdb.NewClient(db)
	}
	return &Client{store: s, given: given}, nil
}

// HadSum reports whether go.sum had a checksum for the source of m.
func (c *Client) HadSum(m module.Version) bool { return len(c.given.hashes(m)) > 0 }

// GoSum returns the text of go.sum, with the new checksums whose keys are in keep. It
// reports whether there were any of those.
func (c *Client) GoSum(keep map[module.Version]bool) (text []byte, changed bool) {
	all := maps.Clone(c.given)
	for key, hashes := range c.sums {
		if keep[key] && len(hashes) > len(all[key]) {
			all[key] = hashes
			changed = true
		}
	}
	return all.format(), changed
}

// GoModKey returns the key in go.sum of m's go.mod file.
func GoModKey(m module.Version) module.Version {
	return module.Version{Path: m.Path, Version: m.Version + "/go.mod"}
}

// Prefetch puts the go.mod files of some modules in the cache, side by side. It
// reports no error: whoever needs the file will meet that again.
func (c *Client) Prefetch(ctx context.Context, list []module.Version) {
	_ = SideBySide(list, func(m module.Version) error {
		_, err := c.GoMod(ctx, m)
		return err
	})
}

// Download puts the source of some modules in the cache, side by side.
func (c *Client) Download(ctx context.Context, list []module.Version) error {
	return SideBySide(list, func(m module.Version) error {
		_, _, err := c.Dir(ctx, m)
		return err
	})
}

// maxDownloads is how many files are asked for at once. Most of the time for each goes in waiting.
const maxDownloads = 16

// SideBySide calls fetch for each module, several at a time, and returns the first error.
func SideBySide(list []module.Version, fetch func(module.Version) error) error {
	var downloads errgroup.Group
	downloads.SetLimit(maxDownloads)
	for _, m := range list {
		downloads.Go(func() error { return fetch(m) })
	}
	return downloads.Wait()
}

// Versions returns the tagged versions of a module, from the lowest. Here and below,
// the error for what no proxy has matches fs.ErrNotExist.
func (c *Client) Versions(ctx context.Context, path string) ([]string, error) {
	versions, err := c.list(ctx, path)
	return slices.DeleteFunc(versions, module.IsPseudoVersion), err
}

// list is Versions with the pseudo-versions that some proxies add.
func (c *Client) list(ctx context.Context, path string) ([]string, error) {
	reply, err := c.ask(ctx, path, "@v/list")
	if err != nil {
		return nil, err
	}
	var versions []string
	for line := range strings.Lines(string(reply)) {
		v, _, _ := strings.Cut(strings.TrimSpace(line), " ") // a time may follow
		if IsExact(module.Version{Path: path, Version: v}) {
			versions = append(versions, v)
		}
	}
	semver.Sort(versions)
	return versions, nil
}

// IsExact reports whether m's version is one that go.mod could have, as opposed to a query.
func IsExact(m module.Version) bool {
	return m.Version == module.CanonicalVersion(m.Version) && module.Check(m.Path, m.Version) == nil
}

// IsCached reports whether m is an exact version that is known to exist, without asking a proxy.
func (c *Client) IsCached(m module.Version) bool {
	e, err := c.entry(m)
	return err == nil && IsExact(m) && exists(e.file+".mod")
}

// An Info describes a revision of a module.
type Info struct {
	Version string
	Time    time.Time
}

// Stat describes a version, a branch or a commit.
func (c *Client) Stat(ctx context.Context, path, revision string) (Info, error) {
	escaped, err := module.EscapeVersion(revision)
	if err != nil {
		return Info{}, fmt.Errorf("%s: %w", path, err)
	}
	return c.askInfo(ctx, path, "@v/"+escaped+".info")
}

// Latest describes the revision to use of a module that has no suitable tag.
func (c *Client) Latest(ctx context.Context, path string) (Info, error) {
	info, err := c.askInfo(ctx, path, "@latest")
	if !errors.Is(err, fs.ErrNotExist) {
		return info, err
	}
	// A proxy need not answer that. Then it is the newest commit that it lists.
	versions, _ := c.list(ctx, path)
	for _, v := range versions {
		committed, _ := module.PseudoVersionTime(v) // zero for a tag
		if committed.After(info.Time) {
			info, err = Info{Version: v, Time: committed}, nil
		}
	}
	return info, err
}

func (c *Client) askInfo(ctx context.Context, path, file string) (Info, error) {
	reply, err := c.ask(ctx, path, file)
	if err != nil {
		return Info{}, err
	}
	var info Info
	if err := json.Unmarshal(reply, &info); err != nil {
		return Info{}, fmt.Errorf("module %s: invalid response from proxy: %w", path, err)
	}
	if !IsExact(module.Version{Path: path, Version: info.Version}) {
		return Info{}, fmt.Errorf("module %s: proxy returned invalid version %q", path, info.Version)
	}
	return info, nil
}

// ask returns one of a module's files that may change, and so are not cached.
func (c *Client) ask(ctx context.Context, path, file string) ([]byte, error) {
	escaped, err := module.EscapePath(path)
	if err != nil {
		return nil, &downloadError{message: err.Error(), notFound: true}
	}
	var reply bytes.Buffer
	err = c.tryProxies(path, func(proxy string) error {
		reply.Reset()
		return c.get(ctx, proxy, escaped+"/"+file, &reply, modzip.MaxGoMod)
	})
	if err != nil {
		return nil, fmt.Errorf("module %s: %w", path, err)
	}
	return reply.Bytes(), nil
}
