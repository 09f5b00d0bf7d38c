package graft_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// A module is a directory outside the checkout that requires this module.
type module struct {
	t   *testing.T
	dir string
}

func newModule(t *testing.T) module {
	if testing.Short() {
		t.Skip("builds programs")
	}
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip(err)
	}
	root, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	m := module{t, t.TempDir()}
	for _, name := range []string{"go.mod", "go.sum"} {
		m.write(name, readFile(t, name))
	}
	const self = "github.com/graftgo/graft"
	m.run("go", "mod", "edit", "-module=example.com/host", "-require="+self+"@v0.0.0", "-replace="+self+"="+root)
	return m
}

func readFile(t *testing.T, name string) string {
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func (m module) write(name, text string) {
	if err := os.WriteFile(filepath.Join(m.dir, name), []byte(text), 0o666); err != nil {
		m.t.Fatal(err)
	}
}

func (m module) run(name string, args ...string) string {
	m.t.Helper()
	cmd := exec.Command(name, args...)
	cmd.Dir, cmd.Env = m.dir, append(os.Environ(), "GOWORK=off", "GOPROXY=off")
	out, err := cmd.CombinedOutput()
	if err != nil {
		m.t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestExamplesRunInAnotherModule(t *testing.T) {
	m := newModule(t)
	m.write("example_test.go", readFile(t, "example_test.go"))
	mustContain(t, m.run("go", "test", "-vet=off", "-v", "-run=^Example$"), "--- PASS: Example ")
}

func TestHostLinksNothingOfTheCommand(t *testing.T) {
	deps := strings.Fields(newModule(t).run("go", "list", "-deps", "github.com/graftgo/graft"))
	for _, dep := range deps {
		for _, heavy := range []string{"net", "testing", "/modfetch", "/modget", "/script", "/console", "/readline", "/journal", "/term", "/gotest", "/bind", "/std", "/assembler"} {
			if dep == heavy || heavy[0] == '/' && strings.HasSuffix(dep, heavy) {
				t.Errorf("package graft depends on %s", dep)
			}
		}
	}
}

// TestHostBuilds compiles much of the standard library anew for most of its
// cases, which takes minutes with an empty build cache. Those cases run only if
// GRAFT_ALL_BUILDS is set.
func TestHostBuilds(t *testing.T) {
	for _, build := range []struct {
		name, flag string
		cgo, slow  bool
	}{
		{name: "stripped", flag: "-ldflags=-s -w"},
		{name: "cgo", flag: "-tags=usecgo", cgo: true},
		{name: "pie", flag: "-buildmode=pie", slow: true},
		{name: "trimpath", flag: "-trimpath", slow: true},
		{name: "race", flag: "-race", cgo: true, slow: true},
		{name: "unoptimised", flag: "-gcflags=all=-N -l", slow: true},
		{name: "plugin", flag: "-tags=useplugin", cgo: true, slow: true},
		{name: "early plugin", flag: "-tags=useplugin,early", cgo: true, slow: true},
	} {
		t.Run(build.name, func(t *testing.T) {
			if build.slow && os.Getenv("GRAFT_ALL_BUILDS") == "" {
				t.Skip("set GRAFT_ALL_BUILDS=1 to run")
			}
			m := newModule(t)
			if build.cgo && m.run("go", "env", "CGO_ENABLED") != "1" {
				t.Skip("needs cgo")
			}
			if err := os.CopyFS(m.dir, os.DirFS("testdata/host")); err != nil {
				t.Fatal(err)
			}
			if strings.HasSuffix(build.name, "plugin") {
				if runtime.GOOS == "windows" {
					t.Skip("Windows has no package plugin")
				}
				m.run("go", "build", "-buildmode=plugin", "./native")
			}
			exe := filepath.Join(m.dir, "host.exe")
			m.run("go", "build", build.flag, "-o", exe)
			if out := m.run(exe); out != "ok" {
				t.Error(out)
			}
		})
	}
}
