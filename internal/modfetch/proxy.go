package modfetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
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
		for list := list; list != ""; {
			end := strings.IndexAny(list+",", ",|")
			proxy, anyFailure := strings.TrimSpace(list[:end]), strings.HasPrefix(list[end:], "|")
			if proxy != "" && !yield(proxy, anyFailure) {
				return
			}
			list = list[min(end+1, len(list)):]
		}
	}
}

// download puts one of a module's files in the cache, if verify accepts it.
func (s *store) download(ctx context.Context, e entry, ext string, limit int64, verify func(name string) error) error {
	const advice = `Graft does not use version control; run "go mod download"`
	if s.env.GOPROXY != "off" && module.MatchPrefixPatterns(s.env.GONOPROXY, e.Path) {
		return fmt.Errorf("%v: GOPRIVATE or GONOPROXY keeps it from the proxy, and %s", e.Version, advice)
	}
	var last error
	for proxy, anyFailure := range proxies(s.env.GOPROXY) {
		if proxy == "off" || proxy == "direct" {
			switch {
			case last != nil: // says more
			case proxy == "off":
				last = errors.New("module lookup disabled by GOPROXY=off")
			default:
				last = errors.New("GOPROXY=direct, but " + advice)
			}
			break
		}
		var body io.ReadCloser
		var rejected error
		if body, last = open(ctx, proxy, e.url+ext); last == nil {
			last = create(e.file+ext, func(f *os.File) error {
				if err := copyAtMost(f, body, limit); err != nil {
					return err
				}
				rejected = verify(f.Name())
				return rejected
			})
			body.Close()
		}
		// A bad checksum is not for the next proxy to put right.
		if last == nil || rejected != nil {
			return last
		}
		if !anyFailure && !errors.Is(last, fs.ErrNotExist) {
			break
		}
	}
	if last == nil {
		last = errors.New("GOPROXY has no entries")
	}
	return fmt.Errorf("%v: %w", e.Version, last)
}

func copyAtMost(dst io.Writer, src io.Reader, limit int64) error {
	n, err := io.Copy(dst, io.LimitReader(src, limit+1))
	if n > limit {
		return fmt.Errorf("download is larger than the limit of %d MB", limit>>20)
	}
	return err
}

// open starts to read a file below a server's address. If the server has no
// such file, the error is fs.ErrNotExist.
func open(ctx context.Context, server, path string) (io.ReadCloser, error) {
	if !strings.Contains(server, "://") {
		server = "https://" + server
	}
	u, err := url.Parse(server)
	if err != nil {
		return nil, fmt.Errorf("invalid proxy address: %w", errors.Unwrap(err)) // without the password
	}
	u = u.JoinPath(path)
	if u.Scheme == "file" {
		if runtime.GOOS == "windows" {
			u.Path = strings.TrimPrefix(u.Path, "/")
		}
		return os.Open(filepath.FromSlash(u.Path))
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	// The program shares this process, and must find http.DefaultClient unused
	// and no connection left open.
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}}
	resp, err := client.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		resp.Body.Close()
		return nil, &statusError{u.Redacted(), resp.StatusCode}
	}
	return resp.Body, nil
}

type statusError struct {
	url  string
	code int
}

func (e *statusError) Error() string {
	return fmt.Sprintf("reading %s: %d %s", e.url, e.code, http.StatusText(e.code))
}

func (e *statusError) Is(target error) bool {
	return target == fs.ErrNotExist && (e.code == http.StatusNotFound || e.code == http.StatusGone)
}
