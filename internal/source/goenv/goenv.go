// Package goenv reads the go command's settings without the go command: its
// environment, and the flags that all of its building commands share.
package goenv

import (
	"cmp"
	"go/build"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// An Env holds the settings that decide where modules come from and which of
// their files are built, each as "go env" would print it.
type Env struct {
	GOAUTH     string
	GOFLAGS    string
	GOMODCACHE string
	GONOPROXY  string
	GONOSUMDB  string
	GOPATH     string // only its first element
	GOPROXY    string
	GOSUMDB    string
	GOWORK     string

	// These are empty unless the user has set them.
	GOAMD64      string
	GOARM64      string
	GOEXPERIMENT string
}

// Read takes each setting from the environment, or else from the file that
// "go env -w" writes, or else from the go command's defaults.
func Read() Env {
	file := readFile()
	get := func(key string) string { return cmp.Or(os.Getenv(key), file[key]) }
	gopath := firstPath(get("GOPATH"))
	cache := get("GOMODCACHE")
	if cache == "" && gopath != "" {
		cache = filepath.Join(gopath, "pkg", "mod")
	}
	return Env{
		GOAUTH:     cmp.Or(get("GOAUTH"), "netrc"),
		GOFLAGS:    get("GOFLAGS"),
		GOMODCACHE: cache,
		GONOPROXY:  cmp.Or(get("GONOPROXY"), get("GOPRIVATE")),
		GONOSUMDB:  cmp.Or(get("GONOSUMDB"), get("GOPRIVATE")),
		GOPATH:     gopath,
		GOPROXY:    cmp.Or(get("GOPROXY"), "https://proxy.golang.org,direct"),
		GOSUMDB:    cmp.Or(get("GOSUMDB"), "sum.golang.org"),
		GOWORK:     get("GOWORK"),

		GOAMD64:      get("GOAMD64"),
		GOARM64:      get("GOARM64"),
		GOEXPERIMENT: get("GOEXPERIMENT"),
	}
}

// Root returns where the user's Go installation would be, or "". Nothing that runs depends on one.
func Root() string {
	if root := cmp.Or(os.Getenv("GOROOT"), readFile()["GOROOT"]); root != "" {
		return root
	}
	command, err := exec.LookPath("go")
	if err == nil {
		command, err = filepath.EvalSymlinks(command)
	}
	if err != nil {
		return build.Default.GOROOT // the one that built this executable, unless with -trimpath
	}
	return filepath.Dir(filepath.Dir(command))
}

// readFile returns the settings in the file that "go env -w" writes.
func readFile() map[string]string {
	name := os.Getenv("GOENV")
	if name == "" {
		if dir, err := os.UserConfigDir(); err == nil {
			name = filepath.Join(dir, "go", "env")
		}
	}
	if name == "" || name == "off" {
		return nil
	}
	data, _ := os.ReadFile(name) // most people have none
	settings := make(map[string]string)
	for line := range strings.Lines(string(data)) {
		if key, value, ok := strings.Cut(strings.TrimSpace(line), "="); ok {
			settings[key] = value
		}
	}
	return settings
}

// firstPath returns the first element of a GOPATH, or else the default.
func firstPath(gopath string) string {
	if list := filepath.SplitList(gopath); len(list) > 0 {
		return list[0]
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, "go")
	}
	return ""
}
