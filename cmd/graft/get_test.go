package main

import (
	"crypto/rand"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/mod/sumdb"
	"golang.org/x/mod/sumdb/note"
	"golang.org/x/tools/txtar"
)

// A registry is a proxy for the modules of testdata/get.txtar, which relays a checksum database.
type registry struct {
	*http.ServeMux
	files fs.FS
	key   string // the database's, for GOSUMDB
	sums  string // what the database says
}

func newRegistry(t *testing.T) *registry {
	archive, err := txtar.ParseFile("testdata/get.txtar")
	must(t, err)
	r := &registry{ServeMux: http.NewServeMux()}
	r.files, err = txtar.FS(archive)
	must(t, err)
	var dir string
	dir, r.sums = publish(t, r.files)
	lists := make(map[string]string)
	for _, m := range regexp.MustCompile(`(?m)^(\S+) (\S+)/go.mod`).FindAllStringSubmatch(r.sums, -1) {
		lists[m[1]] += m[2] + "\n"
	}
	for path, list := range lists {
		must(t, os.WriteFile(filepath.Join(dir, path, "@v", "list"), []byte(list), 0o666))
	}

	var secret string
	secret, r.key, err = note.GenerateKey(rand.Reader, "sums.example.com")
	must(t, err)
	database := sumdb.NewServer(sumdb.NewTestServer(secret, func(path, version string) ([]byte, error) {
		return regexp.MustCompile(regexp.QuoteMeta(path+" "+version) + ` .*\n.*\n`).Find([]byte(r.sums)), nil
	}))
	const relay = "/sumdb/sums.example.com"
	r.Handle("/", http.FileServer(http.Dir(dir)))
	r.Handle(relay+"/", http.StripPrefix(relay, database))
	r.HandleFunc(relay+"/supported", func(http.ResponseWriter, *http.Request) {})
	return r
}

// serve starts the proxy, and returns the environment of a new user of it.
func (r *registry) serve(t *testing.T) []string {
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	return r.user(t, server.URL)
}

// user returns the environment of someone who has nothing cached, and no Go.
func (r *registry) user(t *testing.T, proxy string) []string {
	home := scratchCache(t)
	env := append(os.Environ(), asCommand+"=1", "HOME="+home, "XDG_CACHE_HOME="+home, "GOPATH="+home, "GOMODCACHE=",
		"GOENV=off", "GOFLAGS=", "GOWORK=", "GOAUTH=", "NETRC=", "GOPRIVATE=", "GONOPROXY=", "GONOSUMDB=",
		"GOTOOLCHAIN=local", "CGO_ENABLED=0", "GOPROXY="+proxy, "GOSUMDB="+r.key)
	if *withGo {
		cache, err := exec.Command("go", "env", "GOCACHE").Output()
		must(t, err)
		return append(env, "GOCACHE="+strings.TrimSpace(string(cache)))
	}
	return append(env, "PATH=")
}

// TestGet runs the cases in testdata/get.txtar.
func TestGet(t *testing.T) {
	r := newRegistry(t)
	scripts, _ := fs.Glob(r.files, "*/script")
	for _, name := range scripts {
		name = strings.TrimSuffix(name, "/script")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, env := layOut(t, r.files, name, r.sums), r.serve(t)
			script, _ := fs.ReadFile(r.files, name+"/script")
			for _, step := range strings.Split("\n"+string(script), "\n$ ")[1:] {
				line, want, _ := strings.Cut(step, "\n")
				want = strings.TrimSpace(want)
				switch {
				case *withGo && strings.Contains(string(script), "graft:require"):
					t.Skip("the go command has no scripts")
				case line == "sums":
					checkSums(t, dir, want)
				default:
					runStep(t, dir, env, line, want)
				}
			}
		})
	}
}

func checkSums(t *testing.T, dir, want string) {
	text, err := os.ReadFile(filepath.Join(dir, "go.sum"))
	if want == "" && !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("there is a go.sum:\n%s", text)
	}
	got := regexp.MustCompile(` h1:.*`).ReplaceAllString(string(text), "")
	if strings.TrimSpace(got) != want {
		t.Errorf("go.sum has\n%s\nwant\n%s", got, want)
	}
}

// expect runs the command with some input, and checks that its output matches a pattern.
func expect(t *testing.T, dir string, env []string, stdin, line, pattern string) {
	t.Helper()
	cmd := exec.Command(self(t), strings.Fields(line)...)
	cmd.Dir, cmd.Env, cmd.Stdin = dir, env, strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	if err != nil {
		out = append(out, err.Error()...)
	}
	if !regexp.MustCompile(pattern).Match(out) {
		t.Errorf("graft %s: got\n%s\nwant a match of %q", line, out, pattern)
	}
}

func with(env []string, more ...string) []string { return slices.Concat(env, more) }

const printsB = `//graft:require example.com/b latest
package main
import "example.com/b"
func main() { println(b.V) }
`

func TestScriptIsResolvedOnce(t *testing.T) {
	t.Parallel()
	dir, cache := t.TempDir(), filepath.Join(t.TempDir(), "cache")
	env := with(newRegistry(t).serve(t), "GRAFTCACHE="+cache)
	offline := with(env, "GOPROXY=off")
	save := func(text string) {
		text = "\uFEFF" + strings.ReplaceAll("#!/usr/bin/env graft\n"+text, "\n", "\r\n")
		must(t, os.WriteFile(filepath.Join(dir, "tool"), []byte(text), 0o666))
	}
	save(printsB)
	expect(t, dir, env, "", "tool", `^graft: downloading example.com/b v1.1.1\nb1.1.1\n$`)

	// An entry that is written again is another file.
	entries, _ := filepath.Glob(filepath.Join(cache, "objects", strings.Repeat("?", 64)))
	before := make(map[string]fs.FileInfo)
	for _, name := range entries {
		before[name], _ = os.Stat(name)
	}
	expect(t, dir, offline, "", "tool", `^b1.1.1\n$`)
	entries, _ = filepath.Glob(filepath.Join(cache, "objects", strings.Repeat("?", 64)))
	for _, name := range entries {
		if now, _ := os.Stat(name); !os.SameFile(before[name], now) {
			t.Errorf("the second run wrote %s", name)
		}
	}
	if len(entries) == 0 {
		t.Error("nothing was cached")
	}

	expect(t, dir, offline, "", "clean", `^$`)
	expect(t, dir, offline, "", "tool", `^b1.1.1\n$`)
	expect(t, dir, with(offline, "GRAFTCACHE=off"), "", "tool", `^b1.1.1\n$`)
	save(strings.Replace(printsB, "b.V", `"edited", b.V`, 1))
	expect(t, dir, offline, "", "tool", `^edited b1.1.1\n$`)
	save(strings.Replace(printsB, "latest", "v1.0.0", 1))
	expect(t, dir, env, "", "tool", `\nb1.0\n$`)
}

func TestGetTakesBranchesAndCommits(t *testing.T) {
	t.Parallel()
	const version = "v0.0.0-20240102030405-0123456789ab"
	r := newRegistry(t)
	for _, revision := range []string{"!main", "0123456"} { // the proxy's form of Main
		r.HandleFunc("/example.com/untagged/@v/"+revision+".info", func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(w, `{"Version": %q, "Time": "2024-01-02T03:04:05Z"}`, version)
		})
	}
	env := r.serve(t)
	for _, revision := range []string{"Main", "0123456"} {
		dir := unpack(t, "-- go.mod --\nmodule m\n-- s.go --\n//graft:require example.com/untagged "+revision+"\npackage main\nfunc main() { print(1) }")
		arg := "example.com/untagged@" + revision
		expect(t, dir, env, "", "run "+arg, `a commit\n$`)
		expect(t, dir, env, "", "get "+arg, `^graft: added example.com/untagged `+version+`\n$`)
		expect(t, dir, env, "", "s.go", `^1$`)
		expect(t, dir, env, "", "get -script s.go "+arg, version+`\n$`)
	}
}

// The proxy and the checksum database are asked a dozen times. The program finds no trace of that.
func TestRequestsShareConnections(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	var connections, requests atomic.Int32
	server := httptest.NewUnstartedServer(r)
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			connections.Add(1)
		case http.StateActive:
			requests.Add(1)
		}
	}
	server.Start()
	defer server.Close()
	const program = `//graft:require example.com/a latest
package main
import ("os"; "path/filepath"; _ "example.com/a")
func main() {
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, name := range lists {
		children, _ := os.ReadFile(name)
		print(string(children))
	}
	print("done")
}`
	expect(t, t.TempDir(), r.user(t, server.URL), program, "run -", `\ndone$`)
	if connections.Load() > requests.Load()/2 {
		t.Errorf("%d connections for %d requests", connections.Load(), requests.Load())
	}
}

func TestChecksumDatabaseGuardsScriptsAndGet(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	r.sums = regexp.MustCompile(`(example.com/b v1.1.1 h1:)....`).ReplaceAllString(r.sums, "${1}AAAA")
	dir := unpack(t, "-- go.mod --\nmodule m\n-- s.go --\n"+printsB)
	env := r.serve(t)
	for _, line := range []string{"s.go", "get example.com/b", "get -script s.go example.com/b@latest", "run example.com/old@v1.0.0"} {
		expect(t, dir, env, "", line, `(?s)checksum mismatch.*SECURITY ERROR.*exit status 1$`)
	}
	checkSums(t, dir, "")
	for _, settings := range []string{"GOSUMDB=off", "GONOSUMDB=example.com/b", "GOPRIVATE=*.com GONOPROXY=none"} {
		expect(t, dir, with(r.serve(t), strings.Fields(settings)...), "", "s.go", `\nb1.1.1\n$`)
	}
}

func TestProgramOnStandardInput(t *testing.T) {
	t.Parallel()
	dir := unpack(t, "-- go.mod --\nmodule m\n-- lib/lib.go --\npackage lib\nconst V = 7\n")
	env := with(newRegistry(t).serve(t), "GRAFTCACHE="+filepath.Join(t.TempDir(), "cache"))
	const startsItself = `package main
import ("os"; "os/exec"; "m/lib")
func main() {
	if os.Args[1] == "copy" {
		println(lib.V)
		return
	}
	out, _ := exec.Command(os.Args[0], "copy").CombinedOutput()
	print(os.Args[1], " ", string(out))
}`
	expect(t, dir, env, startsItself, "run - -x", `^-x 7\n$`)
	expect(t, dir, env, printsB, "run -", `\nb1.1.1\n$`)
	expect(t, dir, env, strings.Replace(printsB, "b.V", "len(b.V)", 1), "run -", `^6\n$`)
	expect(t, dir, env, "package main\nfunc main() { x }", "run -", `stdin:2:15: undefined: x`)
	expect(t, dir, env, "", "run -", `no program on standard input`)
}

func TestPrivateProxyTakesPasswordFromNetrc(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE is not read")
	}
	t.Parallel()
	r := newRegistry(t)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if user, password, _ := req.BasicAuth(); user != "me" || password != "secret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		r.ServeHTTP(w, req) // the checksum database too
	}))
	defer server.Close()
	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	dir := unpack(t, "-- go.mod --\nmodule m\n-- s.go --\n"+printsB+"-- cert.pem --\n"+string(certificate)+
		"-- netrc --\nmachine "+server.Listener.Addr().String()+" login me password secret\n")
	env := with(r.user(t, server.URL), "SSL_CERT_FILE="+filepath.Join(dir, "cert.pem"))
	expect(t, dir, env, "", "s.go", `401 Unauthorized`)
	env = with(env, "NETRC="+filepath.Join(dir, "netrc"))
	expect(t, dir, env, "", "s.go", `\nb1.1.1\n$`)
	expect(t, dir, env, "", "get example.com/a@v1.0", `added example.com/a v1.0.0\n`)
}
