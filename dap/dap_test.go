package dap_test

import (
	"bytes"
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	protocol "github.com/google/go-dap"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/dap"
	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/testing/dapclient"
)

const source = `package counter
import "api"
var count int
var busy = api.Busy()
func Add(n int) int {
	count += n // add
	for range 3 {} // loop
	return count // return
}
func Fail(why string) { panic(why) } // fail
`

// A fixture is a host with a server and a client.
type fixture struct {
	*dapclient.Client
	t      *testing.T
	eng    *graft.Engine
	server *dap.Server
	dir    string
	path   string // of the source
	busy   map[int]int
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFixture(t *testing.T, cfg dap.Config) *fixture {
	f := &fixture{t: t, dir: t.TempDir(), busy: make(map[int]int)}
	f.path = filepath.Join(f.dir, "counter", "counter.go")
	check(t, os.CopyFS(f.dir, fstest.MapFS{"counter/counter.go": {Data: []byte(source)}}))
	api := graft.Export("api", map[string]any{"Busy": func() map[int]int { return f.busy }})
	var err error
	f.eng, err = graft.New(graft.Config{Imports: []*host.Package{api}})
	check(t, err)
	t.Cleanup(func() { f.eng.Close() })
	f.server, err = dap.Listen(f.eng, "127.0.0.1:0", cfg)
	check(t, err)
	t.Cleanup(func() { f.server.Close() })
	f.attach()
	return f
}

func (f *fixture) dial() *dapclient.Client {
	conn, err := net.Dial(f.server.Addr().Network(), f.server.Addr().String())
	check(f.t, err)
	c := dapclient.New(f.t, conn)
	c.AttachRequest(map[string]any{"mode": "remote"})
	return c
}

func (f *fixture) attach() {
	f.Client = f.dial()
	dapclient.Response[*protocol.AttachResponse](f.Client)
	dapclient.Event[*protocol.InitializedEvent](f.Client)
	f.Start()
	check(f.t, f.server.Wait(f.t.Context()))
}

func (f *fixture) load() (*graft.Package, func(int) int) {
	pkg, err := f.eng.Load(f.t.Context(), os.DirFS(f.dir), "counter")
	check(f.t, err)
	add, err := graft.Lookup[func(int) int](pkg, "Add")
	check(f.t, err)
	return pkg, add
}

// stopInAdd calls add(1) until it has stopped at a breakpoint, and returns a function that waits for its end.
func (f *fixture) stopInAdd(ctx context.Context, pkg *graft.Package, add func(int) int) (wait func() (int, error)) {
	f.Break(f.path, map[int]string{line("add"): "n == 1"}, line("add"))
	var sum int
	done := make(chan error, 1)
	go func() { done <- pkg.Do(ctx, func() { sum = add(1) }) }()
	f.Stopped("breakpoint", "counter.Add", line("add"))
	return func() (int, error) {
		err := <-done
		return sum, err
	}
}

func line(mark string) int { return dapclient.Line(source, mark) }

func TestTheRestOfTheHostRunsOn(t *testing.T) {
	f := newFixture(t, dap.Config{})
	prog, err := f.eng.Compile(t.Context(), os.DirFS(f.dir), "counter")
	check(t, err)
	var packages [2]*graft.Package
	var adds [2]func(int) int
	for i := range packages {
		packages[i], err = prog.Start(t.Context(), graft.Options{})
		check(t, err)
		adds[i], err = graft.Lookup[func(int) int](packages[i], "Add")
		check(t, err)
	}
	adds[1](10)
	wait := f.stopInAdd(t.Context(), packages[1], adds[1])
	if got := adds[0](500); got != 500 || f.Frames[0].Source.Path != f.path {
		t.Errorf("the other instance has %d, and the file is %s", got, f.Frames[0].Source.Path)
	}
	f.Eval("count", "10")
	f.Set(f.Scope(f.Frames[0], "Locals"), "n", "count * 2")
	f.dial().Refused("another client")
	f.Resume(f.ContinueRequest)
	if sum, err := wait(); sum != 30 || err != nil {
		t.Errorf("got %d, %v", sum, err)
	}
	if _, err := graft.Lookup[func(string)](packages[1], "Fail"); err != nil || len(prog.Exports()) != 2 {
		t.Errorf("after an expression the exports are %v: %v", prog.Exports(), err)
	}
}

func TestAStoppedPluginIsNeverWedged(t *testing.T) {
	for name, test := range map[string]struct {
		end  func(f *fixture, cancel func())
		want error
	}{
		"disconnect":   {func(f *fixture, _ func()) { f.DisconnectRequest() }, nil},
		"hang up":      {func(f *fixture, _ func()) { f.Client.Close() }, nil},
		"close server": {func(f *fixture, _ func()) { f.server.Close() }, nil},
		"close engine": {func(f *fixture, _ func()) { f.eng.Close() }, graft.ErrClosed},
		"cancel": {func(f *fixture, cancel func()) {
			cancel()
			dapclient.Event[*protocol.ContinuedEvent](f.Client)
		}, context.Canceled},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, dap.Config{})
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			pkg, add := f.load()
			wait := f.stopInAdd(ctx, pkg, add)
			test.end(f, cancel)
			if sum, err := wait(); !errors.Is(err, test.want) || (sum == 1) != (test.want == nil) {
				t.Errorf("got %d, %v; want the error %v", sum, err, test.want)
			}
		})
	}
}

// A deadline is a context whose deadline passes when the test says so.
type deadline struct{ context.Context }

func (d deadline) Value(any) any { return nil }

func (d deadline) Err() error {
	if d.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

func TestADeadlineWaitsForTheUser(t *testing.T) {
	f := newFixture(t, dap.Config{})
	ctx, expire := context.WithCancel(t.Context())
	pkg, add := f.load()
	wait := f.stopInAdd(deadline{ctx}, pkg, add)
	expire()
	time.Sleep(400 * time.Millisecond) // several times the grace
	f.Eval("n", "1")
	f.Resume(f.NextRequest)
	f.Stopped("step", "counter.Add", line("loop"))
	f.Resume(f.ContinueRequest)
	if _, err := wait(); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}

func TestAPanicInAPluginThatIsNotOnTheDisk(t *testing.T) {
	f := newFixture(t, dap.Config{})
	pkg, err := f.eng.Load(t.Context(), fstest.MapFS{"plugin.go": {Data: []byte(source)}}, ".")
	check(t, err)
	fail, err := graft.Lookup[func(string)](pkg, "Fail")
	check(t, err)
	done := make(chan error)
	go func() { done <- pkg.Do(t.Context(), func() { fail("broken") }) }()
	if stop := f.Stopped("exception", "counter.Fail", line("fail")); stop.Text != "broken" || f.Frames[0].Source.SourceReference == 0 {
		t.Errorf("the stop is %+v, in %+v", stop, f.Frames[0].Source)
	}
	f.Resume(f.ContinueRequest)
	if _, ok := errors.AsType[*graft.PanicError](<-done); !ok {
		t.Error("the host has not got the panic")
	}
}

func TestBreakpointsApplyToLaterLoads(t *testing.T) {
	f := newFixture(t, dap.Config{Dirs: []string{"./counter"}})
	if f.Break(f.path, nil, line("return"))[0].Verified {
		t.Error("a breakpoint has a place before there is any code")
	}
	_, add := f.load()
	if b := dapclient.Event[*protocol.BreakpointEvent](f.Client).Body.Breakpoint; !b.Verified {
		t.Errorf("the breakpoint is %+v", b)
	}
	go add(4) // with no guard at all
	f.Stopped("breakpoint", "counter.Add", line("return"))
	f.Eval("count", "4")
}

func TestOtherPluginsAreCompiledAsEver(t *testing.T) {
	f := newFixture(t, dap.Config{Dirs: []string{"another"}})
	_, add := f.load()
	if b := f.Break(f.path, nil, line("add"))[0]; b.Verified || !strings.Contains(b.Message, "after dap.Listen") {
		t.Fatalf("the breakpoint is %+v", b)
	}
	if said := f.Output["console"]; !strings.Contains(said, "nothing to debug yet") {
		t.Errorf("the console has %q", said)
	}
	add(1)
}

func TestAddresses(t *testing.T) {
	eng, err := graft.New(graft.Config{})
	check(t, err)
	defer eng.Close()
	// None of these gets as far as a socket.
	for _, addr := range []string{"", ":0", "0.0.0.0:0", "[::]:0", "2345", "unix:", "unix:@abstract"} {
		if server, err := dap.Listen(eng, addr, dap.Config{}); err == nil {
			server.Close()
			t.Errorf("%q is accepted", addr)
		}
	}
	for _, addr := range []string{"localhost:0", "unix:" + filepath.Join(t.TempDir(), "s")} {
		server, err := dap.Listen(eng, addr, dap.Config{})
		check(t, err)
		conn, err := net.Dial(server.Addr().Network(), server.Addr().String())
		check(t, err)
		dapclient.New(t, conn)
		if _, err := dap.Listen(eng, "localhost:0", dap.Config{}); err == nil {
			t.Error("an engine has two servers")
		}
		server.Close()
	}
}

func TestOtherHostsLinkNoTools(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil || testing.Short() {
		t.Skip("builds a program")
	}
	exe := filepath.Join(t.TempDir(), "host")
	if out, err := exec.Command("go", "build", "-ldflags=-w", "-o", exe, "../examples/gateway").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	binary, err := os.ReadFile(exe)
	check(t, err)
	for name, want := range map[string]bool{
		"lower.(*function).stmts":   true,
		"lower.(*debugProbes).stop": false,
		"engine.(*Debuggee).link":   false,
		"tools/debugger.":           false,
		"google/go-dap":             false,
		"tools/watch.":              false,
		"fsnotify":                  false,
		"gotest/cover.":             false,
		"compile.(*Patcher)":        false,
		"load.(*Live)":              false,
		"source/edit.":              false,
		"runtime.graftHidden":       false,
	} {
		if bytes.Contains(binary, []byte(name)) != want {
			t.Errorf("whether the host has %s is not %v", name, want)
		}
	}
}
