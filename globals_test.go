package graft_test

import (
	"bytes"
	"crypto"
	"database/sql"
	"database/sql/driver"
	"encoding/gob"
	"encoding/xml"
	"errors"
	"expvar"
	"flag"
	"fmt"
	"image"
	"io"
	"log"
	"log/slog"
	"mime"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/host"
	stdexpvar "github.com/graftgo/graft/std/expvar"
)

// startWith compiles decls and starts one instance.
func (r *rig) startWith(decls string, opts graft.Options) *graft.Package {
	r.t.Helper()
	prog, err := r.Compile(r.t.Context(), plugin(decls), "plug")
	if err != nil {
		r.t.Fatal(err)
	}
	pkg, err := prog.Start(r.t.Context(), opts)
	if err != nil {
		r.t.Fatal(err)
	}
	return pkg
}

// answers calls a package's func Run() string under Do, and checks the result.
func answers(t *testing.T, pkg *graft.Package, want string) {
	t.Helper()
	run := lookup[func() string](t, pkg, "Run")
	var got string
	if err := pkg.Do(t.Context(), func() { got = run() }); err != nil || got != want {
		t.Errorf("Do returned %v, and Run\n%q, want\n%q", err, got, want)
	}
}

func closePackage(t *testing.T, pkg *graft.Package) {
	t.Helper()
	if err := pkg.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
}

// reloads checks the answer of two instances that are open at once, and of a third after they are closed.
func (r *rig) reloads(t *testing.T, decls, want string) {
	t.Helper()
	first, second := r.load(decls), r.load(decls)
	answers(t, first, want)
	closePackage(t, first)
	answers(t, second, want)
	closePackage(t, second)
	answers(t, r.load(decls), want)
}

func TestEnvironmentIsTheInstances(t *testing.T) {
	t.Setenv("GRAFT_HOSTS", "h")
	const decls = `import "syscall"
	func Run() string {
		os.Setenv("GRAFT_OWN", "o")
		seen := os.ExpandEnv("$GRAFT_HOSTS,$GRAFT_OWN,$REGION")
		os.Unsetenv("GRAFT_HOSTS")
		_, left := syscall.Getenv("GRAFT_HOSTS")
		os.Clearenv()
		syscall.Setenv("A", "b=c")
		return fmt.Sprintln(seen, left, os.Environ(), os.Getenv("A"), os.Getenv("A=b"), os.Setenv("", "x") != nil)
	}`
	r := newRig(t, graft.Config{Unsafe: true})
	r.reloads(t, decls, "h,o, false [A=b=c] b=c  true\n")
	answers(t, r.startWith(decls, graft.Options{Env: []string{"REGION=us", "junk", "", "REGION=eu"}}), ",o,eu false [A=b=c] b=c  true\n")
	if os.Getenv("GRAFT_HOSTS") != "h" || os.Getenv("GRAFT_OWN") != "" {
		t.Error("the host's environment has changed")
	}
}

func TestDirectoriesAndChildrenFollowTheEnvironment(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the names of the variables are those of Linux")
	}
	dir := t.TempDir()
	if err := os.Symlink("/bin/sh", filepath.Join(dir, "own-shell")); err != nil {
		t.Fatal(err)
	}
	pkg := newRig(t, graft.Config{}).startWith(`import ("os/exec"; "path/filepath")
	func Run() string {
		os.Setenv("LATE", "late")
		cache, _ := os.UserCacheDir()
		config, _ := os.UserConfigDir()
		made, _ := os.MkdirTemp("", "")
		file, _ := os.CreateTemp("", "")
		_, missing := exec.LookPath("sh")
		var cmd interface{ Output() ([]byte, error) } = exec.Command("own-shell", "-c", "echo $HOME $LATE")
		out, err := cmd.Output()
		return fmt.Sprintln(cache, config, filepath.Dir(made), filepath.Dir(file.Name()), errors.Is(missing, exec.ErrNotFound), string(out), err)
	}`, graft.Options{Env: []string{"HOME=/home/t", "XDG_CONFIG_HOME=/c", "TMPDIR=" + dir, "PATH=" + dir}})
	answers(t, pkg, fmt.Sprintln("/home/t/.cache /c", dir, dir, "true /home/t late\n <nil>"))
}

var hostsLevel = flag.Int("graft.level", 3, "a flag of the host, for plugins to see")

func TestFlagsAreTheInstances(t *testing.T) {
	newRig(t, graft.Config{}).reloads(t, `
	var size = flag.Int("size", 1, "")
	var verbose = flag.String("test.v", "mine", "a name that the host has too")
	func Run() string {
		before := flag.Lookup("graft.level").Value.String()
		flag.Set("graft.level", "4")
		os.Args = []string{"p", "-size=2", "-graft.level", "5", "-test.count=9", "rest"}
		flag.Parse()
		return fmt.Sprintln(before, flag.CommandLine.Lookup("graft.level").Value.(flag.Getter).Get(), *size, *verbose, flag.Args())
	}`, "3 5 2 mine [rest]\n")
	if *hostsLevel != 3 || flag.Lookup("size") != nil || flag.Lookup("test.count").Value.String() == "9" {
		t.Error("the host's flags have changed")
	}
}

// captureHostLog sends the host's log to a buffer for the rest of the test.
func captureHostLog(t *testing.T) *buffer {
	logger, w, flags := slog.Default(), log.Writer(), log.Flags()
	t.Cleanup(func() {
		slog.SetDefault(logger)
		log.SetOutput(w)
		log.SetFlags(flags)
	})
	out := new(buffer)
	log.SetOutput(out)
	log.SetFlags(0)
	return out
}

func TestDefaultLoggersAreTheInstances(t *testing.T) {
	hosts := captureHostLog(t)
	pkg := newRig(t, graft.Config{}).load(`import ("log/slog"; "strings")
	type writer struct{ strings.Builder }
	func Run() string {
		log.SetFlags(log.Lshortfile)
		log.Print("plain")
		slog.With("a", 1).WithGroup("g").Warn("two words", "b", "c d")
		slog.Debug("hidden")
		slog.SetLogLoggerLevel(slog.LevelDebug)
		slog.Debug("shown")
		var w writer
		slog.SetDefault(slog.New(slog.NewTextHandler(&w, &slog.HandlerOptions{AddSource: true, Level: slog.LevelDebug, ReplaceAttr: short})))
		slog.Info("own")
		log.Print("bridged")
		return w.String()
	}
	func short(_ []string, a slog.Attr) slog.Attr {
		if s, ok := a.Value.Any().(*slog.Source); ok { return slog.Int("line", s.Line) }
		if a.Key == "time" { return slog.Attr{} }
		return a
	}`)
	answers(t, pkg, "level=INFO line=12 msg=own\nlevel=DEBUG line=13 msg=bridged\n")
	closePackage(t, pkg)
	log.Print("host")
	slog.Debug("still hidden")
	slog.Info("host")
	want := "plug.go:5: plain\nplug.go:6: WARN two words a=1 g.b=\"c d\"\nplug.go:9: DEBUG shown\nhost\nINFO host\n"
	if hosts.String() != want {
		t.Errorf("the host's log has\n%s", hosts)
	}
}

func TestInstanceSeesTheHostsSlogDefault(t *testing.T) {
	hosts := captureHostLog(t)
	slog.SetDefault(slog.New(slog.NewJSONHandler(hosts, nil)))
	const decls = `import "log/slog"; func init() { slog.Info("structured"); log.Print("plain") }`
	r := newRig(t, graft.Config{})
	r.load(decls)
	mustContain(t, hosts.String(), `"msg":"structured"`, `"msg":"plain"`)

	var own buffer
	before := hosts.String()
	r.startWith(decls, graft.Options{Stderr: &own})
	mustContain(t, own.String(), "INFO structured\n", "plain\n")
	if hosts.String() != before {
		t.Error("an instance with its own standard error has written to the host's log")
	}
}

// useMux makes a new mux the host's default for the rest of the test.
func useMux(t *testing.T) *http.ServeMux {
	old := http.DefaultServeMux
	t.Cleanup(func() { http.DefaultServeMux = old })
	http.DefaultServeMux = http.NewServeMux()
	return http.DefaultServeMux
}

func serveOnce(h http.Handler, path string) string {
	w := httptest.NewRecorder()
	h.ServeHTTP(w, httptest.NewRequest("GET", path, nil))
	return strings.TrimSpace(w.Body.String())
}

func TestDefaultMuxIsTheInstances(t *testing.T) {
	mux := useMux(t)
	for _, pattern := range []string{"/both", "/host/{name}"} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "host", r.PathValue("name")) })
	}
	const decls = `import "net/http/httptest"
	func own(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "own") }
	func init() { http.HandleFunc("/both", own); http.DefaultServeMux.Handle("/own", http.HandlerFunc(own)) }
	func Serve(w http.ResponseWriter, r *http.Request) { var h http.Handler = http.DefaultServeMux; h.ServeHTTP(w, r) }
	func Run() (all string) {
		server := httptest.NewServer(nil)
		for _, path := range []string{"/own", "/both", "/host/x"} {
			resp, err := http.Get(server.URL + path)
			if err != nil { panic(err) }
			body, _ := io.ReadAll(resp.Body)
			all += string(body) + " "
		}
		return all
	}`
	r := newRig(t, graft.Config{})
	r.reloads(t, decls, "own own hostx ")
	if got := serveOnce(mux, "/own"); got != "404 page not found" {
		t.Errorf("the host serves %q", got)
	}

	// A request that the host's mux has passed to the plugin does not go back there.
	serve := http.HandlerFunc(lookup[func(http.ResponseWriter, *http.Request)](t, r.load(decls), "Serve"))
	mux.Handle("/", serve)
	if got := serveOnce(mux, "/own") + "," + serveOnce(mux, "/none") + "," + serveOnce(serve, "/host/y"); got != "own,404 page not found,hosty" {
		t.Errorf("the plugin serves %q", got)
	}
}

func TestHostSharesGlobalsThroughWith(t *testing.T) {
	mux := useMux(t)
	t.Setenv("GRAFT_SHARED", "")
	var logged buffer
	client := &http.Client{Transport: roundTripper(func(*http.Request) (*http.Response, error) { return nil, errors.New("offline") })}
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	r := newRig(t, importing(
		standard("net/http").With(map[string]any{"DefaultServeMux": &http.DefaultServeMux, "DefaultClient": &client}),
		standard("os").With(map[string]any{"Setenv": os.Setenv}),
		standard("flag").With(map[string]any{"CommandLine": &flags}),
		standard("log").With(map[string]any{"Default": func() *log.Logger { return log.New(&logged, "", 0) }}),
	))
	r.load(`func init() {
		http.HandleFunc("/own", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "own") })
		os.Setenv("GRAFT_SHARED", "yes")
		flag.Int("n", 0, "")
		_, err := http.Get("http://127.0.0.1:1/")
		log.Print(errors.Unwrap(err))
	}`)
	got := fmt.Sprintln(serveOnce(mux, "/own"), os.Getenv("GRAFT_SHARED"), flags.Lookup("n") != nil, logged.String())
	if got != "own yes true offline\n\n" {
		t.Errorf("the host has %q", got)
	}
}

func TestHostsOwnFunctionUnderAStandardNameIsUsed(t *testing.T) {
	fake := graft.Export("os", map[string]any{"Getenv": func(string) string { return "fake" }, "Exit": os.Exit})
	eng := newEngine(t, graft.Config{Imports: []*host.Package{fake}})
	_, err := eng.Load(t.Context(), plugin(`func init() { os.Exit(len(os.Getenv("HOME"))) }`), "plug")
	if exit := asError[*graft.ExitError](t, err); exit.Code != len("fake") {
		t.Errorf("the status is %d", exit.Code)
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestVariablesOfTheLibraryAreTheInstances(t *testing.T) {
	hosts := func() string {
		transport := http.DefaultTransport.(*http.Transport)
		return fmt.Sprintf("%p %v %p %v %v %v %v %v %v %v", http.DefaultClient, *http.DefaultClient, transport, transport.MaxIdleConns,
			io.EOF, time.Local, net.DefaultResolver.PreferGo, net.IPv4zero, xml.HTMLEntity["nbsp"], runtime.MemProfileRate)
	}
	before := hosts()
	newRig(t, graft.Config{}).reloads(t, `import "net"
	type offline struct{}
	func (offline) RoundTrip(*http.Request) (*http.Response, error) { return nil, errors.New("offline") }
	func Run() string {
		fresh := http.DefaultClient.Timeout == 0 && io.EOF != nil
		http.DefaultClient.Timeout = time.Hour
		http.DefaultTransport.(*http.Transport).MaxIdleConns = 1
		http.DefaultTransport = offline{}
		_, byDefault := http.Get("http://127.0.0.1:1/")
		req, _ := http.NewRequest("GET", "http://127.0.0.1:1/", nil)
		_, byOwn := interface{ Do(*http.Request) (*http.Response, error) }(&http.Client{}).Do(req)
		http.DefaultClient = nil
		io.EOF = nil
		net.DefaultResolver.PreferGo = true
		net.IPv4zero[0] = 1
		xml.HTMLEntity["nbsp"] = "x"
		runtime.MemProfileRate = 1
		time.Local = time.FixedZone("own", 3600)
		return fmt.Sprintln(fresh, errors.Unwrap(byDefault), errors.Unwrap(byOwn), time.Now().Location(), time.Unix(0, 0).Hour())
	}`, "true offline offline own 1\n")
	if after := hosts(); after != before {
		t.Errorf("the host had\n%s, and has\n%s", before, after)
	}
}

type hostsGobValue struct{ Name string }

func gobBytes(t *testing.T, value any) []byte {
	var b bytes.Buffer
	if err := gob.NewEncoder(&b).Encode(&value); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func decodeGob(data []byte) (value any, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&value)
	return value, err
}

func TestGobNamesAreTheInstances(t *testing.T) {
	gob.RegisterName("both", hostsGobValue{})
	gob.RegisterName("hosts", new([]hostsGobValue))
	const decls = `import ("bytes"; "encoding/gob")
	type User struct{ Name string; More any }
	type Both struct{ Name string }
	func init() { gob.Register(User{}); gob.Register(User{}); gob.Register(map[string]any{}); gob.RegisterName("both", &Both{}) }
	func Encode() []byte {
		var b bytes.Buffer
		var v any = User{"u", map[string]any{"b": &Both{"b"}}}
		if err := gob.NewEncoder(&b).Encode(&v); err != nil { panic(err) }
		return b.Bytes()
	}
	func Decode(data []byte) string {
		var v any
		var d interface{ Decode(any) error } = gob.NewDecoder(bytes.NewReader(data))
		if err := d.Decode(&v); err != nil { return err.Error() }
		if u, ok := v.(User); ok { return u.Name + u.More.(map[string]any)["b"].(*Both).Name }
		return fmt.Sprintf("%T", v)
	}
	func Call(f func()) { f() }`
	r := newRig(t, graft.Config{})
	first, second := r.load(decls), r.load(decls)
	data := lookup[func() []byte](t, first, "Encode")()
	decodes := func(pkg *graft.Package, data []byte, want string) {
		if got := lookup[func([]byte) string](t, pkg, "Decode")(data); got != want {
			t.Errorf("the plugin decodes %q, want %q", got, want)
		}
	}
	var wg sync.WaitGroup
	for _, pkg := range []*graft.Package{first, second, first, second} {
		wg.Go(func() { decodes(pkg, data, "ub") })
	}
	wg.Wait()
	decodes(first, gobBytes(t, hostsGobValue{}), "*plug.Both")
	decodes(first, gobBytes(t, new([]hostsGobValue)), "*[]graft_test.hostsGobValue")

	if _, err := decodeGob(data); err == nil || !strings.Contains(err.Error(), `name not registered for interface: "plug.User"`) {
		t.Errorf("the host's error is %v", err)
	}
	lookup[func(func())](t, first, "Call")(func() {
		if v, err := decodeGob(gobBytes(t, hostsGobValue{"h"})); v != (hostsGobValue{"h"}) {
			t.Errorf("under the plugin's frames the host decodes %#v, %v", v, err)
		}
	})

	closePackage(t, first)
	decodes(second, data, "ub")
	closePackage(t, second)
	decodes(r.load(decls), data, "ub")
}

type hostsDriver struct{}

func (hostsDriver) Open(string) (driver.Conn, error) { return nil, errors.New("the host's driver") }

func init() {
	sql.Register("hosts", hostsDriver{})
	sql.Register("both", hostsDriver{})
}

// sqlDriver declares a driver whose one query counts its own uses.
const sqlDriver = `import ("database/sql"; "database/sql/driver")
	var count int64
	type drv struct{}
	func (drv) Open(string) (driver.Conn, error) { return conn{}, nil }
	type conn struct{ driver.Conn }
	func (conn) Exec(string, []driver.Value) (driver.Result, error) { count++; return driver.RowsAffected(count), nil }
	func (conn) Close() error { probe.Note("closed"); return nil }
	func init() { sql.Register("both", drv{}); sql.Register("own", drv{}) }
`

func TestSQLDriversAreTheInstances(t *testing.T) {
	r := newRig(t, graft.Config{})
	r.reloads(t, sqlDriver+`func Run() string {
		own, _ := sql.Open("both", "")
		result, err := own.Exec("")
		if err != nil { panic(err) }
		n, _ := result.RowsAffected()
		hosts, _ := sql.Open("hosts", "")
		return fmt.Sprintln(n, hosts.Ping(), sql.Drivers())
	}`, "1 the host's driver [both hosts own]\n")
	r.expect("closed", "closed") // Closing an instance has closed its database, with its own code.
	if slices.Contains(sql.Drivers(), "own") {
		t.Error("the host has the plugin's driver")
	}
}

func TestOtherRegistriesAreTheInstances(t *testing.T) {
	newRig(t, importing(stdexpvar.Packages()...)).reloads(t, `
	import ("archive/zip"; "bytes"; "crypto"; "crypto/md5"; "expvar"; "image"; "mime"; "net/http/httptest"; "net/rpc"; "runtime/pprof"; "strings")
	type Service struct{}
	func (Service) Echo(in string, out *string) error { return nil }
	type plain struct{ io.Writer }
	func (plain) Close() error { return nil }
	func init() {
		expvar.NewInt("hits").Add(2)
		mime.AddExtensionType(".own", "text/x-own")
		image.RegisterFormat("own", "o?n", nil, func(io.Reader) (image.Config, error) { return image.Config{Width: 7}, nil })
		crypto.RegisterHash(crypto.MD4, md5.New)
		zip.RegisterCompressor(99, func(w io.Writer) (io.WriteCloser, error) { return plain{w}, nil })
		zip.RegisterDecompressor(99, io.NopCloser)
		pprof.NewProfile("own").Add(1, 0)
		if err := rpc.Register(Service{}); err != nil { panic(err) }
		rpc.HandleHTTP()
	}
	func Run() string {
		page := httptest.NewRecorder()
		http.DefaultServeMux.ServeHTTP(page, httptest.NewRequest("GET", "/debug/vars", nil))
		var vars struct{ Hits int; Cmdline []string }
		json.Unmarshal(page.Body.Bytes(), &vars)
		exts, _ := mime.ExtensionsByType("text/x-own")
		config, format, _ := image.DecodeConfig(strings.NewReader("own"))

		var b bytes.Buffer
		w := zip.NewWriter(&b)
		f, _ := w.CreateHeader(&zip.FileHeader{Name: "f", Method: 99})
		io.WriteString(f, "zipped")
		w.Close()
		r, _ := zip.NewReader(bytes.NewReader(b.Bytes()), int64(b.Len()))
		rc, _ := r.Open("f")
		text, _ := io.ReadAll(rc)
		return fmt.Sprintln(vars.Hits, len(vars.Cmdline) > 0, mime.TypeByExtension(".OWN"), exts, mime.TypeByExtension(".png"),
			format, config.Width, crypto.MD4.New().Size(), string(text), pprof.Lookup("own").Count(), pprof.Lookup("heap") != nil)
	}`, "2 true text/x-own; charset=utf-8 [.own] image/png own 7 16 zipped 1 true\n")

	_, _, err := image.DecodeConfig(strings.NewReader("own"))
	if expvar.Get("hits") != nil || mime.TypeByExtension(".own") != "" || err != image.ErrFormat || crypto.MD4.Available() || pprof.Lookup("own") != nil {
		t.Error("the host has an entry of the plugin's")
	}
}

func TestSettingsOfTheProcessStay(t *testing.T) {
	settings := func() string {
		dir, _ := os.Getwd()
		percent, stack, threads := debug.SetGCPercent(100), debug.SetMaxStack(1<<30), debug.SetMaxThreads(10000)
		debug.SetGCPercent(percent)
		debug.SetMaxStack(stack)
		debug.SetMaxThreads(threads)
		return fmt.Sprintln(dir, percent, stack, threads, debug.SetMemoryLimit(-1), runtime.GOMAXPROCS(0), runtime.SetMutexProfileFraction(-1))
	}
	defer debug.SetGCPercent(debug.SetGCPercent(123))
	before := settings()
	answers(t, newRig(t, graft.Config{}).load(`import ("runtime/debug"; "runtime/pprof"; "runtime/trace")
	func Run() string {
		debug.SetMaxStack(1)
		debug.SetMaxThreads(1)
		debug.SetMemoryLimit(1)
		debug.SetTraceback("crash")
		runtime.SetMutexProfileFraction(7)
		root, _ := os.Open("/")
		refusals := []error{os.Chdir("/"), root.Chdir(), pprof.StartCPUProfile(io.Discard), trace.Start(io.Discard)}
		for _, err := range refusals {
			if !errors.Is(err, os.ErrPermission) { return fmt.Sprint(refusals) }
		}
		return fmt.Sprintln(debug.SetGCPercent(1), runtime.GOMAXPROCS(77) == runtime.GOMAXPROCS(0), refusals[0], os.Stdin.Close())
	}`), "123 true chdir /: permission denied: the working directory belongs to the host <nil>\n")
	if after := settings(); after != before {
		t.Errorf("the host had %s, and has %s", before, after)
	}
	if _, err := os.Stdin.Stat(); errors.Is(err, os.ErrClosed) {
		t.Error("the plugin has closed the host's standard input")
	}
}

func TestProcessSharesTheGlobals(t *testing.T) {
	t.Setenv("GRAFT_OWN", "")
	mux := useMux(t)
	eng := newEngine(t, graft.Config{Imports: []*host.Package{standard("os"), standard("net/http")}, Process: true})
	_, err := eng.Load(t.Context(), plugin(`func init() { os.Setenv("GRAFT_OWN", "o"); http.Handle("/own", http.RedirectHandler("/", 302)) }`), "plug")
	if got := serveOnce(mux, "/own"); err != nil || os.Getenv("GRAFT_OWN") != "o" || !strings.Contains(got, "Found") {
		t.Errorf("Load returned %v, the variable is %q, and the page is %q", err, os.Getenv("GRAFT_OWN"), got)
	}
}
