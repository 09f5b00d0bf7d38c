package graft_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/host"
)

// A watchedFS calls a function before each file is opened.
type watchedFS struct {
	fs.FS
	opening func(name string)
}

func (w watchedFS) Open(name string) (fs.File, error) {
	w.opening(name)
	return w.FS.Open(name)
}

// A load is held up where no context reaches it: in listing a host package's symbols.
func TestCancelledLoadLeavesAtOnce(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	resume := make(chan struct{})
	slow := &host.Package{Path: "slow", Name: "slow", Symbols: func() []host.Symbol {
		cancel()
		<-resume
		return []host.Symbol{{Name: "F", Kind: host.Func, Value: func() {}}}
	}}
	eng := newEngine(t, graft.Config{Imports: []*host.Package{slow}})
	files := fstest.MapFS{"p.go": {Data: []byte("package p\nimport \"slow\"\nvar F = slow.F")}}
	_, err := eng.Load(ctx, files, ".")
	close(resume)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if _, err := eng.Load(t.Context(), files, "."); err != nil {
		t.Errorf("the next load: %v", err)
	}
}

func TestPanicOfFileSystemReachesCaller(t *testing.T) {
	eng := newEngine(t, graft.Config{})
	defer func() {
		if got := recover(); got != "broken" {
			t.Errorf("recovered %v", got)
		}
	}()
	eng.Load(t.Context(), watchedFS{nil, func(string) { panic("broken") }}, ".")
}

func table(elem, format string, size int) fs.FS {
	var b strings.Builder
	b.WriteString("package p\nfunc f(x int) any { return x }\nvar Table = []" + elem + "{\n")
	for i := 0; b.Len() < size; i++ {
		fmt.Fprintf(&b, format+",\n", i)
	}
	return fstest.MapFS{"p.go": {Data: []byte(b.String() + "}")}}
}

func TestEngineSurvivesCancelledLoads(t *testing.T) {
	eng := newEngine(t, graft.Config{})
	files := table("any", "f(%d)", 20<<10)
	for wait := 100 * time.Microsecond; ; wait += wait / 2 {
		ctx, cancel := context.WithTimeout(t.Context(), wait)
		_, err := eng.Load(ctx, files, ".")
		cancel()
		if err == nil {
			return
		}
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("cancelled after %v: %v", wait, err)
		}
	}
}

// BenchmarkCancelLoad cancels the load of a 3 MB table at several points. It reports
// the longest that Load took to return, and that the next had to wait.
func BenchmarkCancelLoad(b *testing.B) {
	for name, files := range map[string]fs.FS{
		"ints":    table("int", "%d", 3<<20),
		"strings": table("string", `"%d"`, 3<<20),
		"calls":   table("any", "f(%d)", 3<<20),
	} {
		b.Run(name, func(b *testing.B) {
			eng := newEngine(b, graft.Config{})
			var late, busy time.Duration
			for b.Loop() {
				for wait := 20 * time.Millisecond; ; wait *= 2 {
					ctx, cancel := context.WithTimeout(b.Context(), wait)
					deadline, _ := ctx.Deadline()
					_, err := eng.Load(ctx, files, ".")
					cancel()
					if err == nil {
						break
					}
					late = max(late, time.Since(deadline))
					eng.Load(b.Context(), table("int", "%d", 0), ".")
					busy = max(busy, time.Since(deadline))
				}
			}
			b.ReportMetric(late.Seconds()*1e3, "ms-to-return")
			b.ReportMetric(busy.Seconds()*1e3, "ms-to-next")
		})
	}
}
