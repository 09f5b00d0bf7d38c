package modfetch

import (
	"context"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/mod/module"
)

// A module that the go command is unpacking must be left alone until it is done.
func TestWaitsForUnpacking(t *testing.T) {
	w := newWorld(t)
	w.mustFetch()
	e, _ := (&store{env: w.env}).entry(lib)
	lock, err := lockToWrite(t.Context(), e.file+".lock")
	check(t, err)
	chmodDirs(e.dir, 0o777)
	check(t, os.WriteFile(e.file+".partial", nil, 0o666))
	early := filepath.Join(e.dir, "early.go")
	check(t, os.WriteFile(early, nil, 0o666))

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	s := &store{env: w.env, addTo: "unused"}
	if _, _, err := s.Dir(ctx, lib); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("under another's lock: got %v", err)
	}

	done := make(chan error)
	go func() {
		_, err := w.fetch()
		done <- err
	}()
	check(t, os.Remove(e.file+".partial"))
	check(t, lock.Close())
	check(t, <-done)
	if !exists(early) {
		t.Error("a file that the holder of the lock wrote is gone")
	}
}

func TestSameLockAsGo(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip(err)
	}
	w := newWorld(t)
	e, _ := (&store{env: w.env}).entry(lib)
	var lockErr error
	var asked sync.WaitGroup
	asked.Add(1)
	proxy := w.serve(func(rw http.ResponseWriter, r *http.Request) {
		ext := filepath.Ext(r.URL.Path)
		if ext == ".zip" {
			defer asked.Done()
			ended, cancel := context.WithCancel(r.Context())
			cancel()
			_, lockErr = lockToWrite(ended, e.file+".lock")
		}
		rw.Write(w.served[ext])
	})
	cmd := exec.Command("go", "mod", "download", lib.String())
	cmd.Dir = w.dir
	cmd.Env = append(cmd.Environ(), "GOMODCACHE="+w.env.GOMODCACHE, "GOPROXY="+proxy, "GONOPROXY=none", "GOSUMDB=off", "GOFLAGS=", "GOWORK=off", "GOTOOLCHAIN=local")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	asked.Wait()
	if !errors.Is(lockErr, context.Canceled) {
		t.Errorf("while the go command was downloading, taking the lock gave %v", lockErr)
	}
}

func TestConcurrentSums(t *testing.T) {
	name := filepath.Join(t.TempDir(), "go.sum")
	var wg sync.WaitGroup
	for _, letter := range "abcdefgh" {
		wg.Go(func() {
			s := &store{sums: make(sums), addTo: name}
			if err := s.record(t.Context(), module.Version{Path: string(letter), Version: "v1.0.0"}, "h1:"); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if text, _ := os.ReadFile(name); strings.Count(string(text), "\n") != 8 {
		t.Errorf("some were lost:\n%s", text)
	}
}

func TestDamagedChecksum(t *testing.T) {
	w := newWorld(t)
	w.mustFetch()
	w.env.GOPROXY = "off"
	e, _ := (&store{env: w.env}).entry(lib)
	check(t, os.WriteFile(e.file+".ziphash", nil, 0o666))
	w.mustFetch()
	check(t, os.Remove(e.file+".ziphash"))
	w.mustFetch()
}

func TestModCacheRW(t *testing.T) {
	for _, writable := range []bool{false, true} {
		w := newWorld(t)
		w.build.ModCacheRW = writable
		w.mustFetch()
		e, _ := (&store{env: w.env}).entry(lib)
		info, err := os.Stat(e.dir)
		check(t, err)
		if got := info.Mode()&0o200 != 0; got != writable {
			t.Errorf("with -modcacherw=%t the mode is %v", writable, info.Mode())
		}
	}
}
