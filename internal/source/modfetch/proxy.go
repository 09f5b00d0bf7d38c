package modfetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/mod/module"
)

// proxies yields the elements of a GOPROXY list, each with whether the next may
// be tried after any failure (a bar) or only after "not found" (a comma).
func proxies(list string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		rest := list
		for rest != "" {
			end := strings.IndexAny(rest+",", ",|")
			proxy := strings.TrimSpace(rest[:end])
			anyFailure := strings.HasPrefix(rest[end:], "|")
			if proxy != "" && !yield(proxy, anyFailure) {
				return
			}
			rest = rest[min(end+1, len(rest)):]
		}
	}
}

// download puts one of a module's files in the cache, if verify accepts it. Counter sees the bytes arrive.
func (s *store) download(ctx context.Context, e entry, ext string, limit int64, counter io.Writer, verify func(name string) error) error {
	var rejected error
	err := s.tryProxies(e.Path, func(proxy string) error {
		err := create(e.file+ext, func(f *os.File) error {
			if err := s.get(ctx, proxy, e.url+ext, io.MultiWriter(f, counter), limit); err != nil {
				return err
			}
			rejected = verify(f.Name())
			return rejected
		})
		if rejected != nil {
			return nil // a bad checksum is not for the next proxy to put right
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("%v: %w", e.Version, err)
	}
	return rejected
}

// tryProxies calls try with each proxy that may be asked about a module, until it succeeds
// or GOPROXY says to stop. If there is none to ask, the error matches fs.ErrNotExist.
func (s *store) tryProxies(modPath string, try func(proxy string) error) error {
	const advice = `Graft does not use version control; run "go mod download"`
	unavailable := func(why string) error { return &downloadError{message: why, notFound: true} }
	if s.env.GOPROXY != "off" && module.MatchPrefixPatterns(s.env.GONOPROXY, modPath) {
		return unavailable("GOPRIVATE or GONOPROXY keeps it from the proxy, and " + advice)
	}
	var last error // the failure of an earlier proxy says more than "off" or "direct"
	for proxy, anyFailure := range proxies(s.env.GOPROXY) {
		switch proxy {
		case "off":
			return cmp.Or(last, unavailable("module lookup disabled by GOPROXY=off"))
		case "direct":
			return cmp.Or(last, unavailable("GOPROXY=direct, but "+advice))
		}
		last = try(proxy)
		if last == nil || !anyFailure && !errors.Is(last, fs.ErrNotExist) {
			return last
		}
	}
	return cmp.Or(last, errors.New("GOPROXY has no entries"))
}

// get copies a file of at most limit bytes from below a server's address to dst.
// If the server has no such file, the error is fs.ErrNotExist.
func (s *store) get(ctx context.Context, server, path string, dst io.Writer, limit int64) error {
	if !strings.Contains(server, "://") {
		server = "https://" + server
	}
	u, err := url.Parse(server)
	if err != nil {
		return fmt.Errorf("invalid proxy address: %w", errors.Unwrap(err)) // without the password
	}
	u.Path = cmp.Or(u.Path, "/")
	u = u.JoinPath(path)
	if u.Scheme != "file" {
		req := request{URL: u.String(), Login: s.loginFor(u)}
		return req.fetch(ctx, dst, limit)
	}

	if runtime.GOOS == "windows" {
		u.Path = strings.TrimPrefix(u.Path, "/") // file:///C:/dir has the path /C:/dir
	}
	f, err := os.Open(filepath.FromSlash(u.Path))
	if err != nil {
		return err
	}
	defer f.Close()
	_, err = io.Copy(&limitedWriter{dst: dst, limit: limit}, f)
	return err
}

// A limitedWriter fails past its limit.
type limitedWriter struct {
	dst            io.Writer
	limit, written int64
}

func (w *limitedWriter) Write(p []byte) (int, error) {
	w.written += int64(len(p))
	if w.written > w.limit {
		return 0, fmt.Errorf("download is larger than the limit of %d MB", w.limit>>20)
	}
	return w.dst.Write(p)
}
