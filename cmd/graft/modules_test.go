package main

import (
	"flag"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb/dirhash"
	modzip "golang.org/x/mod/zip"
	"golang.org/x/tools/txtar"
)

var withGo = flag.Bool("go", false, "run the cases of testdata/modules.txtar with the go command, to check what they expect")

// TestModules runs the cases in testdata/modules.txtar, whose first lines say how to read them.
func TestModules(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/modules.txtar")
	must(t, err)
	files, err := txtar.FS(archive)
	must(t, err)
	proxy, sums := publish(t, files)
	server := httptest.NewServer(http.FileServer(http.Dir(proxy)))
	t.Cleanup(server.Close)

	scripts, _ := fs.Glob(files, "*/script")
	for _, name := range scripts {
		name = strings.TrimSuffix(name, "/script")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := layOut(t, files, name, sums)
			env := append(os.Environ(), asCommand+"=1", "CGO_ENABLED=0", "GOENV=off", "GOFLAGS=", "GOWORK=", "GOSUMDB=off",
				"GOAUTH=off", "GOPRIVATE=", "GONOPROXY=", "GOPROXY="+server.URL, "GOMODCACHE="+scratchCache(t))
			script, _ := fs.ReadFile(files, name+"/script")
			for _, step := range strings.Split("\n"+string(script), "\n$ ")[1:] {
				line, want, _ := strings.Cut(step, "\n")
				runStep(t, dir, env, line, strings.TrimSpace(want))
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scratchCache returns an empty module cache, whose read-only directories can be cleared away.
func scratchCache(t *testing.T) string {
	dir := t.TempDir()
	t.Cleanup(func() {
		filepath.WalkDir(dir, func(name string, _ fs.DirEntry, _ error) error { return os.Chmod(name, 0o777) })
	})
	return dir
}

// publish makes the files of a proxy that serves published/*/*@*, and a go.sum for them all.
func publish(t *testing.T, files fs.FS) (proxy, sums string) {
	source, proxy := t.TempDir(), t.TempDir()
	published, _ := fs.Sub(files, "published")
	must(t, os.CopyFS(source, published))
	names, _ := fs.Glob(published, "*/*@*")
	for _, name := range names {
		path, version, _ := strings.Cut(name, "@")
		base := filepath.Join(proxy, path, "@v", version)
		must(t, os.MkdirAll(filepath.Dir(base), 0o777))
		zip, err := os.Create(base + ".zip")
		must(t, err)
		must(t, modzip.CreateFromDir(zip, module.Version{Path: path, Version: version}, filepath.Join(source, name)))
		must(t, zip.Close())
		goMod, _ := fs.ReadFile(published, name+"/go.mod")
		must(t, os.WriteFile(base+".mod", goMod, 0o666))
		must(t, os.WriteFile(base+".info", fmt.Appendf(nil, `{"Version":%q}`, version), 0o666))

		zipSum, err := dirhash.HashZip(base+".zip", dirhash.Hash1)
		must(t, err)
		modSum, err := dirhash.Hash1([]string{"go.mod"}, func(string) (io.ReadCloser, error) { return os.Open(base + ".mod") })
		must(t, err)
		sums += fmt.Sprintf("%s %s %s\n%[1]s %[2]s/go.mod %[4]s\n", path, version, zipSum, modSum)
	}
	return proxy, sums
}

// layOut writes the files of a case to a new directory.
func layOut(t *testing.T, files fs.FS, name, sums string) string {
	dir := t.TempDir()
	own, _ := fs.Sub(files, name)
	must(t, os.CopyFS(dir, own))
	must(t, filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error {
		text, _ := os.ReadFile(name)
		if target, ok := strings.CutPrefix(strings.TrimSpace(string(text)), "-> "); ok {
			if runtime.GOOS == "windows" {
				t.Skip("symbolic links need a privilege")
			}
			must(t, os.Remove(name))
			return os.Symlink(target, name)
		}
		if string(text) == "ALL\n" {
			return os.WriteFile(name, []byte(sums), 0o666)
		}
		return err
	}))
	return dir
}

func runStep(t *testing.T, dir string, env []string, line, want string) {
	words := strings.Fields(line)
	for strings.Contains(words[0], "=") {
		env, words = append(env[:len(env):len(env)], words[0]), words[1:]
	}
	if words[0] == "cat" {
		text, err := os.ReadFile(filepath.Join(dir, words[1]))
		if got := strings.TrimSpace(string(text)); got != want {
			t.Errorf("%s: got %v\n%s\nwant\n%s", line, err, got, want)
		}
		return
	}
	command := self(t)
	if *withGo {
		if words[0] == "graft" {
			return
		}
		command = "go"
	}
	var stdout, stderr strings.Builder
	cmd := exec.Command(command, words[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, env, &stdout, &stderr
	err := cmd.Run()

	// Times, and what Graft and the go command say of a failure, differ.
	var got []string
	for line := range strings.Lines(stdout.String()) {
		if strings.HasPrefix(line, "ok ") {
			line = strings.Join(strings.Fields(line)[:2], " ")
		}
		got = append(got, strings.Join(strings.Fields(line), " "))
	}
	if message, fails := strings.CutPrefix(want, "! "); fails {
		if err == nil || !*withGo && !strings.Contains(stderr.String()+stdout.String(), message) {
			t.Errorf("%s: got %v\n%s%s\nwant an error about %q", line, err, &stdout, &stderr, message)
		}
	} else if err != nil || strings.TrimSpace(strings.Join(got, "\n")) != want {
		t.Errorf("%s: got %v\n%s%s\nwant\n%s", line, err, &stdout, &stderr, want)
	}
}
