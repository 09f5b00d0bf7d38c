package modfetch

import (
	"archive/zip"
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb"
	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/mod/sumdb/note"

	"github.com/graftgo/graft/internal/source/goenv"
	"github.com/graftgo/graft/internal/source/modules"
	"github.com/graftgo/graft/internal/source/srcfs"
)

// The capital letter has to be escaped in addresses and file names.
var lib = module.Version{Path: "example.com/Lib", Version: "v1.0.0"}

const (
	libMod    = "module example.com/Lib\n\ngo 1.21\n"
	libSource = "package lib\n"
)

// A world is a main module that requires lib, an empty cache, and a proxy on
// loopback. Nothing in it refers to any other server.
type world struct {
	*testing.T
	dir, sums string
	env       goenv.Env
	build     goenv.Build
	addSums   bool
	tree      srcfs.Tree
	served    map[string][]byte // by extension
	requests  atomic.Int32
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func zipOf(t *testing.T, files map[string]string) (data []byte, hash string) {
	var buf bytes.Buffer
	z := zip.NewWriter(&buf)
	for name, text := range files {
		f, err := z.Create(lib.String() + "/" + name)
		check(t, err)
		io.WriteString(f, text)
	}
	check(t, z.Close())
	name := filepath.Join(t.TempDir(), "m.zip")
	check(t, os.WriteFile(name, buf.Bytes(), 0o666))
	hash, err := dirhash.HashZip(name, dirhash.Hash1)
	check(t, err)
	return buf.Bytes(), hash
}

func newWorld(t *testing.T) *world {
	w := &world{T: t, dir: t.TempDir()}
	data, zipHash := zipOf(t, map[string]string{"go.mod": libMod, "lib.go": libSource})
	modHash, _ := dirhash.Hash1([]string{"go.mod"}, func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(libMod)), nil
	})
	w.served = map[string][]byte{".zip": data, ".mod": []byte(libMod), ".info": []byte(`{"Version":"v1.0.0"}`)}
	w.sums = fmt.Sprintf("%s v1.0.0 %s\n%[1]s v1.0.0/go.mod %[3]s\n", lib.Path, zipHash, modHash)
	w.write("go.sum", w.sums)

	proxy := w.serve(func(rw http.ResponseWriter, r *http.Request) {
		w.requests.Add(1)
		if data, ok := w.served[strings.TrimPrefix(r.URL.Path, "/example.com/!lib/@v/v1.0.0")]; ok {
			rw.Write(data)
		} else {
			http.NotFound(rw, r)
		}
	})
	gopath := t.TempDir()
	t.Cleanup(func() { chmodDirs(gopath, 0o777) })
	w.env = goenv.Env{GOPATH: gopath, GOMODCACHE: filepath.Join(gopath, "pkg", "mod"), GOPROXY: proxy, GOSUMDB: "off"}
	return w
}

func (w *world) serve(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	w.Cleanup(server.Close)
	return server.URL
}

func (w *world) write(name, text string) {
	check(w.T, os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o666))
}

// fetch gets lib as a new process would, and returns what that prints.
func (w *world) fetch() (string, error) {
	var progress strings.Builder
	store, err := Settings(w.env, w.build, &progress).OpenStore(modules.Sums{Tree: w.tree, Files: []string{filepath.Join(w.dir, "go.sum")}, Add: w.addSums})
	if err != nil {
		return "", err
	}
	dir, _, err := store.Dir(w.Context(), lib)
	if err != nil {
		return "", err
	}
	mod, err := store.GoMod(w.Context(), lib)
	if source, _ := os.ReadFile(filepath.Join(dir, "lib.go")); err == nil && string(mod)+string(source) != libMod+libSource {
		w.Errorf("fetched %q and %q", mod, source)
	}
	return progress.String(), err
}

func (w *world) mustFetch() string {
	w.Helper()
	progress, err := w.fetch()
	check(w.T, err)
	return progress
}

func (w *world) mustFail(want string) {
	w.Helper()
	if _, err := w.fetch(); err == nil || !strings.Contains(err.Error(), want) {
		w.Fatalf("got %v, want an error about %q", err, want)
	}
}

func (w *world) cached() (names []string) {
	filepath.WalkDir(w.env.GOMODCACHE, func(_ string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() {
			names = append(names, e.Name())
		}
		return nil
	})
	return names
}

func TestDownload(t *testing.T) {
	w := newWorld(t)
	if got := w.mustFetch(); got != "graft: downloading example.com/Lib v1.0.0\n" {
		t.Errorf("progress: %q", got)
	}
	w.env.GOPROXY = "off"
	if got := w.mustFetch(); got != "" {
		t.Errorf("progress from the cache: %q", got)
	}

	// The go command must take the cache for its own.
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip(err)
	}
	w.write("go.mod", "module m\n\ngo 1.21\n\nrequire example.com/Lib v1.0.0\n")
	for _, args := range [][]string{{"list", lib.Path}, {"mod", "verify"}, {"mod", "download"}} {
		cmd := exec.Command("go", args...)
		cmd.Dir = w.dir
		cmd.Env = append(cmd.Environ(), "GOMODCACHE="+w.env.GOMODCACHE, "GOPROXY=off", "GOSUMDB=off", "GOFLAGS=", "GOWORK=off", "GOTOOLCHAIN=local")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("go %s: %v\n%s", args, err, out)
		}
	}
}

func TestRefusals(t *testing.T) {
	for want, spoil := range map[string]func(*world){
		"checksum mismatch":      func(w *world) { w.served[".zip"], _ = zipOf(w.T, map[string]string{"lib.go": "changed"}) },
		"malformed file path":    func(w *world) { w.served[".zip"], _ = zipOf(w.T, map[string]string{"a:b": ""}) },
		"not a valid zip":        func(w *world) { w.served[".zip"] = w.served[".zip"][:100] },
		"404 Not Found":          func(w *world) { delete(w.served, ".zip"); w.env.GOPROXY += ",direct" },
		"missing go.sum entry":   func(w *world) { w.write("go.sum", "") },
		"malformed go.sum":       func(w *world) { w.write("go.sum", "<<<<<<< HEAD\n") },
		"disabled by GOPROXY":    func(w *world) { w.env.GOPROXY = "off" },
		"GOPROXY=direct":         func(w *world) { w.env.GOPROXY = "direct" },
		"GOPRIVATE or GONOPROXY": func(w *world) { w.env.GONOPROXY = "other.org,*.com" },
		"unexpected EOF": func(w *world) {
			w.env.GOPROXY = w.serve(func(rw http.ResponseWriter, _ *http.Request) {
				rw.Header().Set("Content-Length", "1000")
				io.WriteString(rw, "PK")
			})
		},
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t)
			spoil(w)
			w.mustFail(want)
			if left := strings.Join(w.cached(), " "); left != "" && left != "v1.0.0.lock" {
				t.Errorf("left in the cache: %s", left)
			}
			if strings.Contains(want, "GO") && w.requests.Load() != 0 {
				t.Error("the proxy was asked")
			}
		})
	}
}

func TestMismatchInCache(t *testing.T) {
	w := newWorld(t)
	w.mustFetch()
	for _, version := range []string{"v1.0.0", "v1.0.0/go.mod"} {
		w.write("go.sum", strings.Replace(w.sums, version+" h1:", version+" h1:x", 1))
		w.mustFail(version + ": checksum mismatch")
	}
}

func TestProxyList(t *testing.T) {
	w := newWorld(t)
	good := w.env.GOPROXY
	broken := w.serve(func(rw http.ResponseWriter, _ *http.Request) { rw.WriteHeader(500) })
	w.env.GOPROXY = broken + "," + good
	w.mustFail("500 Internal Server Error")
	w.env.GOPROXY = w.serve(http.NotFound) + "," + broken + "|" + good
	w.mustFetch()

	// One cache can serve as the proxy of another.
	other := newWorld(t)
	other.env.GOPROXY = "file:///" + strings.TrimPrefix(filepath.ToSlash(w.env.GOMODCACHE), "/") + "/cache/download"
	other.mustFetch()
}

func TestInterruptedUnpacking(t *testing.T) {
	w := newWorld(t)
	w.mustFetch()
	e, _ := (&store{env: w.env}).entry(lib)
	chmodDirs(e.dir, 0o777)
	check(t, os.Remove(filepath.Join(e.dir, "lib.go")))
	check(t, os.WriteFile(e.file+".partial", nil, 0o666))
	w.env.GOPROXY = "off"
	w.mustFetch()
}

func TestConcurrent(t *testing.T) {
	w := newWorld(t)
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			if _, err := w.fetch(); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if got, want := strings.Join(w.cached(), " "), "v1.0.0.info v1.0.0.lock v1.0.0.mod v1.0.0.zip v1.0.0.ziphash go.mod lib.go"; got != want {
		t.Errorf("the cache holds %s, want %s", got, want)
	}
}

func TestAddSums(t *testing.T) {
	withDatabase := func(edit func(string) string) *world {
		w := newWorld(t)
		secret, public, err := note.GenerateKey(rand.Reader, "localhost")
		check(t, err)
		db := sumdb.NewTestServer(secret, func(string, string) ([]byte, error) { return []byte(edit(w.sums)), nil })
		w.env.GOSUMDB, w.addSums = public+" "+w.serve(sumdb.NewServer(db).ServeHTTP), true
		w.write("go.sum", "")
		return w
	}
	w := withDatabase(func(sums string) string { return sums })
	w.mustFetch()
	if got, _ := os.ReadFile(filepath.Join(w.dir, "go.sum")); string(got) != w.sums {
		t.Errorf("go.sum is\n%s\nwant\n%s", got, w.sums)
	}

	w = withDatabase(func(sums string) string { return strings.ReplaceAll(sums, "h1:", "h1:x") })
	w.mustFail("checksum database: h1:x")
	w.env.GONOSUMDB = "example.com"
	w.mustFetch()
}

func TestJournalCoversTheStore(t *testing.T) {
	w := newWorld(t)
	fetch := func() (srcfs.Transcript, bool) {
		journal := &srcfs.Journal{ModuleCache: w.env.GOMODCACHE}
		w.tree = srcfs.Tree{}.WithJournal(journal)
		w.mustFetch()
		return journal.Transcript()
	}
	w.write("go.sum", "")
	w.addSums = true
	if _, repeatable := fetch(); repeatable {
		t.Error("a load that added to go.sum could be skipped")
	}

	for _, extension := range []string{".mod", ".ziphash"} {
		transcript, repeatable := fetch()
		if !repeatable || !transcript.Holds(srcfs.Tree{}) {
			t.Fatalf("the transcript does not hold at once: %q", transcript)
		}
		check(t, os.Remove(filepath.Join(w.env.GOMODCACHE, "cache/download/example.com/!lib/@v/v1.0.0"+extension)))
		if transcript.Holds(srcfs.Tree{}) {
			t.Errorf("the transcript holds without the %s file", extension)
		}
	}
}
