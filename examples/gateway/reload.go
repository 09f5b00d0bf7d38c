package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"go/scanner"
	"io/fs"
	"log"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"
	"time"

	"github.com/graftgo/graft"
)

// loadTimeout bounds the compiling and the initialising of a version.
const loadTimeout = 30 * time.Second

// watch refreshes the tenant until ctx ends.
func (t *tenant) watch(ctx context.Context, interval time.Duration) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			t.refresh(ctx)
		}
	}
}

// refresh swaps in a new version, if the source has changed and works, and closes the old one.
func (t *tenant) refresh(ctx context.Context) {
	source, err := snapshot(t.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return // Some editors remove a file for a moment when they save it.
	}
	if t.tried != nil && maps.EqualFunc(source, t.tried, sameContent) {
		return
	}
	t.tried = source
	var v *version
	if err == nil {
		v, err = t.load(ctx, source)
	}
	if err != nil {
		t.log.Printf("cannot load: %s", t.describe(err))
		return
	}
	old := t.current.Swap(v)
	t.log.Printf("loaded version %d", v.number)
	if old == nil {
		return
	}

	// Close waits for the requests that the old version is serving. Only one that is blocked
	// in a function of the host outlasts its own timeout by much.
	ctx, cancel := context.WithTimeout(ctx, t.plan.Timeout+time.Minute)
	defer cancel()
	if err := old.pkg.Close(ctx); err != nil {
		t.log.Printf("closing version %d: %v", old.number, err)
	}
}

// load compiles and starts a version.
func (t *tenant) load(ctx context.Context, source fs.FS) (*version, error) {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	prog, err := t.engine.Compile(ctx, source, ".")
	if err != nil {
		return nil, err
	}
	t.loads++
	pkg, err := prog.Start(ctx, graft.Options{
		Name:    fmt.Sprintf("%s@%d", t.name, t.loads),
		Limits:  t.plan.Limits,
		Env:     []string{"TENANT=" + t.name}, // and none of the gateway's secrets
		Args:    []string{t.name},
		Stdin:   strings.NewReader(""),
		Stdout:  logWriter{t.log},
		Stderr:  logWriter{t.log},
		OnError: func(err error) { t.log.Printf("in a goroutine: %v", err) },
	})
	if err != nil {
		return nil, err
	}
	v := &version{number: t.loads, pkg: pkg}
	if err := v.wrap(ctx, t.backend); err != nil {
		pkg.Close(ctx)
		return nil, err
	}
	return v, nil
}

// wrap asks the middleware for its handler.
func (v *version) wrap(ctx context.Context, backend http.Handler) error {
	wrap, err := graft.Lookup[func(http.Handler) http.Handler](v.pkg, "Wrap")
	if err != nil {
		return err
	}
	err = v.pkg.Do(ctx, func() { v.handler = wrap(backend) })
	if err == nil && v.handler == nil {
		return errors.New("the function Wrap returned nil")
	}
	return err
}

// describe puts each mistake in the source on a line that an editor can jump to.
func (t *tenant) describe(err error) string {
	mistakes, ok := errors.AsType[scanner.ErrorList](err)
	if !ok {
		return err.Error()
	}
	var text strings.Builder
	text.WriteString("the source has mistakes")
	for _, m := range mistakes {
		pos := m.Pos
		pos.Filename = filepath.Join(t.dir, pos.Filename)
		fmt.Fprintf(&text, "\n\t%s: %s", pos, m.Msg)
	}
	return text.String()
}

// snapshot reads the files under dir. What is compiled must be the very bytes that were
// compared, since the files may change again meanwhile.
func snapshot(dir string) (fstest.MapFS, error) {
	fsys := os.DirFS(dir)
	files := make(fstest.MapFS)
	err := fs.WalkDir(fsys, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.Type().IsRegular():
			return nil
		}
		data, err := fs.ReadFile(fsys, name)
		files[name] = &fstest.MapFile{Data: data}
		return err
	})
	return files, err
}

func sameContent(a, b *fstest.MapFile) bool { return bytes.Equal(a.Data, b.Data) }

// A logWriter logs what a tenant prints, under its name.
type logWriter struct{ log *log.Logger }

func (w logWriter) Write(b []byte) (int, error) {
	w.log.Print(string(b))
	return len(b), nil
}
