package graft_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/graftgo/graft"
)

// freeAddress returns an address on which nothing listens.
func freeAddress(t *testing.T) string {
	l := listenOn(t, "127.0.0.1:0")
	l.Close()
	return l.Addr().String()
}

func listenOn(t *testing.T, addr string) net.Listener {
	t.Helper()
	l, err := net.Listen("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { l.Close() })
	return l
}

// dialWhenReady connects to an address on which something is about to listen.
func dialWhenReady(t *testing.T, addr string) (c net.Conn) {
	t.Helper()
	collectUntil(t, "the plugin listens", func() bool {
		c, _ = net.Dial("tcp", addr)
		return c != nil
	})
	t.Cleanup(func() { c.Close() })
	return c
}

// expectHangUp reads from c until its peer closes it.
func expectHangUp(t *testing.T, c net.Conn) {
	t.Helper()
	c.SetDeadline(time.Now().Add(patience))
	if _, err := io.Copy(io.Discard, c); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the connection is still open")
	}
}

func TestCloseGivesUpPortsAndConnections(t *testing.T) {
	const common = `import "net"
	func must[T any](v T, err error) T { if err != nil { panic(err) }; return v }
	func listen(addr string) net.Listener { return must(net.Listen("tcp", addr)) }
	type wrapper struct{ net.Listener }
	var kept []any
	`
	for name, body := range map[string]string{
		"Accept":         `l := listen(addr); for { c, err := l.Accept(); if err != nil { log.Fatal(err) }; c.Write([]byte("hi\n")); kept = append(kept, c) }`,
		"Read":           `c := must(must(new(net.ListenConfig).Listen(context.TODO(), "tcp", addr)).Accept()); c.Write([]byte("hi\n")); io.ReadAll(c); select {}`,
		"ListenAndServe": `log.Fatal(http.ListenAndServe(addr, nil))`,
		"Server":         `log.Fatal(interface{ ListenAndServe() error }(&http.Server{Addr: addr}).ListenAndServe())`,
		"Serve":          `log.Fatal(http.Serve(wrapper{listen(addr)}, nil))`,
	} {
		t.Run(name, func(t *testing.T) {
			var stderr buffer
			r := newRig(t, graft.Config{Stderr: &stderr})
			addr := freeAddress(t)
			for range 2 {
				pkg := r.load(fmt.Sprintf("%s func init() { go serve(%q) }; func serve(addr string) { %s }", common, addr, body))
				c := dialWhenReady(t, addr)
				fmt.Fprint(c, "GET / HTTP/1.1\r\nHost: h\r\n\r\n")
				if _, err := bufio.NewReader(c).ReadString('\n'); err != nil {
					t.Fatal(err)
				}
				closePackage(t, pkg)
				listenOn(t, addr).Close()
				expectHangUp(t, c)
			}
			if stderr.String() != "" {
				t.Errorf("the plugin has logged %q", stderr.String())
			}
		})
	}
}

func TestCloseEndsTheInstancesRequests(t *testing.T) {
	for name, get := range map[string]string{
		"DefaultClient": `http.Get`,
		"Client":        `(&http.Client{Timeout: time.Hour}).Get`,
		"Transport":     `(&http.Client{Transport: &http.Transport{}}).Get`,
		"wrapped":       `(&http.Client{Transport: wrapper{&http.Transport{}}}).Get`,
	} {
		t.Run(name, func(t *testing.T) {
			closed := make(chan bool, 2)
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/stream" {
					w.(http.Flusher).Flush()
					<-r.Context().Done()
				}
			}))
			server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
				if state == http.StateClosed {
					closed <- true
				}
			}
			server.Start()
			defer server.Close()
			defer server.CloseClientConnections()

			// One connection is left in the middle of a response, and one idle.
			closePackage(t, newRig(t, graft.Config{}).load(fmt.Sprintf(`type wrapper struct{ http.RoundTripper }
			func init() {
				get := %s
				get(%[2]q + "/stream")
				resp, _ := get(%[2]q)
				resp.Body.Close()
			}`, get, server.URL)))
			receive(t, closed)
			receive(t, closed)
		})
	}
}

func TestCloseClosesAConnectionThroughItsWrapper(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	r := newRig(t, graft.Config{})
	closePackage(t, r.load(fmt.Sprintf(`import "net"
	type conn struct{ net.Conn }
	func (c conn) Close() error { probe.Note("closed"); return c.Conn.Close() }
	func dial(network, addr string) (net.Conn, error) { c, err := net.Dial(network, addr); return conn{c}, err }
	func init() { (&http.Client{Transport: &http.Transport{Dial: dial}}).Head(%q) }`, server.URL)))
	r.expect("closed")
}

func TestCloseClosesOnlyWhatTheInstanceOpened(t *testing.T) {
	dir := t.TempDir()
	hostsFile, err := os.Create(dir + "/host")
	if err != nil {
		t.Fatal(err)
	}
	defer hostsFile.Close()
	hostsListener := listenOn(t, "127.0.0.1:0")
	r := newRig(t, graft.Config{})
	pkg := r.load(`import "net"
	var kept []any
	func Run(dir string, file *os.File, l net.Listener) (*os.File, net.Conn, <-chan time.Time) {
		kept = append(kept, file, l)
		own, _ := os.Create(dir + "/own")
		go func() { defer own.WriteString("last words"); probe.Note("started"); select {} }()
		c, _ := net.Dial("tcp", l.Addr().String())
		return own, c, time.Tick(time.Millisecond)
	}`)
	run := lookup[func(string, *os.File, net.Listener) (*os.File, net.Conn, <-chan time.Time)](t, pkg, "Run")
	file, conn, ticks := run(dir, hostsFile, hostsListener)
	r.expect("started")
	receive(t, ticks)
	closePackage(t, pkg)

	if text, _ := os.ReadFile(dir + "/own"); string(text) != "last words" {
		t.Errorf("a deferred call has written %q", text)
	}
	if !errors.Is(file.Close(), os.ErrClosed) || !errors.Is(conn.Close(), net.ErrClosed) {
		t.Error("the plugin's file or connection was open")
	}
	if err := errors.Join(hostsFile.Close(), hostsListener.Close()); err != nil {
		t.Errorf("the host's were closed: %v", err)
	}
	select {
	case <-ticks:
		t.Error("the ticker goes on")
	case <-time.After(10 * time.Millisecond):
	}
}

func TestReloadLosesNoConnectionOfTheHostsListener(t *testing.T) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	r := newRig(t, graft.Config{})
	start := func(greeting string) *graft.Package {
		pkg := r.load(`import "net"
		func Serve(l net.Listener, greeting string) {
			go func() {
				for c, err := l.Accept(); err == nil; c, err = l.Accept() {
					io.WriteString(c, greeting)
					c.Close()
				}
			}()
		}`)
		lookup[func(net.Listener, string)](t, pkg, "Serve")(l, greeting)
		return pkg
	}
	old := start("old")
	collectUntil(t, "the old instance accepts", func() bool { return hasGoroutineIn("net.(*TCPListener).Accept") })
	start("new")
	closePackage(t, old) // It waits for that Accept in vain, which gives the new instance time to start its own.

	c, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if greeting, err := io.ReadAll(c); string(greeting) != "new" {
		t.Errorf("the first client got %q, %v", greeting, err)
	}
}

func TestDroppedFilesAreNotKept(t *testing.T) {
	pkg := newRig(t, graft.Config{}).load(`func Open() *os.File { f, _ := os.Open(os.DevNull); return f }`)
	freed := make(chan bool, 1)
	runtime.AddCleanup(lookup[func() *os.File](t, pkg, "Open")(), func(bool) { freed <- true }, true)
	collectUntil(t, "the file is freed", func() bool { return len(freed) > 0 })
}

// Each of these would end the process if the panic got to the top of its goroutine.
func TestLateCallsOfTheLibrary(t *testing.T) {
	const decls = `import "net"
	type conn struct{ net.Conn }
	func (c conn) Close() error { return c.Conn.Close() }
	func Wrap(c net.Conn) net.Conn { return conn{c} }
	func Func() {}
	func Finalize(*[4]int) {}
	func Serve(http.ResponseWriter, *http.Request) {}`
	// The host's objects refer to the plugin, and are not closed with it.
	start := func(t *testing.T) *graft.Package { return newRig(t, graft.Config{}).load(decls) }

	t.Run("idle connection", func(t *testing.T) {
		pkg := start(t)
		wrap := lookup[func(net.Conn) net.Conn](t, pkg, "Wrap")
		server := httptest.NewServer(http.NotFoundHandler())
		defer server.Close()
		const idle = 50 * time.Millisecond
		client := http.Client{Transport: &http.Transport{IdleConnTimeout: idle, DialContext: func(_ context.Context, network, addr string) (net.Conn, error) {
			c, err := net.Dial(network, addr)
			return wrap(c), err
		}}}
		if _, err := client.Head(server.URL); err != nil {
			t.Fatal(err)
		}
		closePackage(t, pkg)
		time.Sleep(2 * idle)
		// The timer has released the transport's lock. If it is late, this call panics in its place.
		panicValue(client.CloseIdleConnections)
	})

	t.Run("handler", func(t *testing.T) {
		pkg := start(t)
		logged := captureHostLog(t)
		server := httptest.NewServer(http.HandlerFunc(lookup[func(http.ResponseWriter, *http.Request)](t, pkg, "Serve")))
		defer server.Close()
		closePackage(t, pkg)
		if _, err := server.Client().Get(server.URL); err == nil {
			t.Error("the request has succeeded")
		}
		mustContain(t, logged.String(), graft.ErrClosed.Error()) // net/http has recovered it, as it would any panic.
	})

	t.Run("timer and finalizer", func(t *testing.T) {
		pkg := start(t)
		fn, finalize := lookup[func()](t, pkg, "Func"), lookup[func(*[4]int)](t, pkg, "Finalize")
		closePackage(t, pkg)
		time.AfterFunc(0, fn)
		for range 3 {
			runtime.SetFinalizer(new([4]int), finalize)
			runtime.AddCleanup(new([4]int), finalize, nil)
			runtime.GC()
		}
		// The host's own still run.
		finalized, cleaned := make(chan bool, 1), make(chan bool, 1)
		note := func(c chan bool) {
			select {
			case c <- true:
			default:
			}
		}
		collectUntil(t, "a finalizer and a cleanup have run", func() bool {
			runtime.SetFinalizer(new([4]int), func(*[4]int) { note(finalized) })
			runtime.AddCleanup(new([4]int), note, cleaned)
			return len(finalized) > 0 && len(cleaned) > 0
		})
	})
}

func hasGoroutineIn(function string) bool {
	stacks := make([]byte, 1<<20)
	return bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte(function))
}

func TestLateRollbackThroughAClosedDriver(t *testing.T) {
	pkg := newRig(t, graft.Config{}).load(sqlDriver + `
	func (conn) Begin() (driver.Tx, error) { return tx{}, nil }
	type tx struct{ driver.Tx }
	func Begin(ctx context.Context) { db, _ := sql.Open("own", ""); db.BeginTx(ctx, nil) }`)
	ctx, cancel := context.WithCancel(t.Context())
	lookup[func(context.Context)](t, pkg, "Begin")(ctx)
	closePackage(t, pkg)
	cancel()
	collectUntil(t, "the transaction has ended", func() bool { return !hasGoroutineIn("(*Tx).awaitDone") })
}

func TestExitOnAGoroutineOfTheLibrary(t *testing.T) {
	r := newRig(t, graft.Config{})
	r.load(`import "net"
	func init() {
		dial := func(string, string) (net.Conn, error) { os.Exit(3); return nil, nil }
		go (&http.Client{Transport: &http.Transport{Dial: dial}}).Get("http://127.0.0.1:1/")
	}`)
	if exit := asError[*graft.ExitError](t, receive(t, r.errors)); exit.Code != 3 {
		t.Errorf("the status is %d", exit.Code)
	}
}

func TestPanicOnAGoroutineOfTheLibrary(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	r := newRig(t, graft.Config{})
	pkg := r.load(`import ("container/list"; "net"; "net/http/httptrace")
	var Length = (*list.List).Len // It has no frame.
	type body struct{ n *int }
	func (b body) Read([]byte) (int, error) { return *b.n, nil }

	func send(ctx context.Context, url string, body io.Reader, transport *http.Transport) {
		req, _ := http.NewRequestWithContext(ctx, "POST", url, body)
		go transport.RoundTrip(req)
	}

	var Mistakes = map[string]func(context.Context, string){
		"no route": func(ctx context.Context, url string) {
			send(ctx, url, nil, &http.Transport{Dial: func(string, string) (net.Conn, error) { panic("no route") }})
		},
		"nil pointer": func(ctx context.Context, url string) { send(ctx, url, body{}, new(http.Transport)) },
		"invalid memory address": func(ctx context.Context, url string) {
			send(ctx, url, nil, &http.Transport{Dial: func(string, string) (net.Conn, error) { Length(nil); return nil, nil }})
		},
		"nil map": func(ctx context.Context, url string) {
			var counts map[string]int
			trace := &httptrace.ClientTrace{ConnectDone: func(_, addr string, _ error) { counts[addr]++ }}
			send(httptrace.WithClientTrace(ctx, trace), url, nil, new(http.Transport))
		},
		"out of range": func(ctx context.Context, url string) {
			server := new(http.Server)
			server.RegisterOnShutdown(func() { _ = url[len(url)] })
			server.Shutdown(ctx)
		},
	}`)
	defer server.CloseClientConnections()
	for text, mistake := range *lookup[*map[string]func(context.Context, string)](t, pkg, "Mistakes") {
		mistake(t.Context(), server.URL)
		failure := asError[*graft.PanicError](t, receive(t, r.errors))
		mustContain(t, failure.Error(), text)
		mustContain(t, string(failure.Stack), "plug.go")
	}
}

// A goroutine of the library that has been in loaded code is still the host's.
func TestHostsPanicOnAGoroutineOfTheLibraryIsFatal(t *testing.T) {
	if os.Getenv("GRAFT_TEST_PANIC") == "" {
		child := exec.Command(ownBinary(t), "-test.run", "^"+t.Name()+"$")
		child.Env = append(os.Environ(), "GRAFT_TEST_PANIC=1")
		out, _ := child.CombinedOutput()
		mustContain(t, string(out), "panic: the host's own")
		return
	}
	loaded := lookup[func()](t, newRig(t, graft.Config{}).load(`func Func() {}`), "Func")
	dial := func(context.Context, string, string) (net.Conn, error) {
		loaded()
		panic("the host's own")
	}
	client := http.Client{Transport: &http.Transport{DialContext: dial}, Timeout: patience}
	client.Get("http://127.0.0.1:1/")
}

func TestStdinIsNotLostBetweenInstances(t *testing.T) {
	const text = "one two three four "
	pipe, w := io.Pipe()
	defer pipe.Close()
	go io.WriteString(w, text)
	for name, stdin := range map[string]io.Reader{"seeker": strings.NewReader(text), "buffer": bytes.NewBufferString(text), "pipe": pipe} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, graft.Config{})
			for _, step := range [][2]string{
				{`fmt.Scan(&word)`, "one"},
				{`b := make([]byte, 4); io.ReadFull(os.Stdin, b); word = string(b)`, "two "},
				{`_ = os.Stdin`, ""},
				{`fmt.Fscan(os.Stdin, &word)`, "three"},
				{`fmt.Scan(&word)`, "four"},
			} {
				pkg := r.startWith("func Run() (word string) { "+step[0]+"; return }", graft.Options{Stdin: stdin})
				answers(t, pkg, step[1])
				closePackage(t, pkg)
			}
		})
	}
}
