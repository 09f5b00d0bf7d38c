// Package goenv reads the go command's settings without the go command.
package goenv

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// An Env holds the settings that decide where modules come from, each as
// "go env" would print it.
type Env struct {
	GOFLAGS    string
	GOMODCACHE string
	GONOPROXY  string
	GONOSUMDB  string
	GOPATH     string // only its first element
	GOPROXY    string
	GOSUMDB    string
	GOWORK     string
}

// Read takes each setting from the environment, or else from the file that
// "go env -w" writes, or else from the go command's defaults.
func Read() Env {
	file := readFile()
	get := func(key string) string { return cmp.Or(os.Getenv(key), file[key]) }
	gopath, cache := firstPath(get("GOPATH")), get("GOMODCACHE")
	if cache == "" && gopath != "" {
		cache = filepath.Join(gopath, "pkg", "mod")
	}
	return Env{
		GOFLAGS:    get("GOFLAGS"),
		GOMODCACHE: cache,
		GONOPROXY:  cmp.Or(get("GONOPROXY"), get("GOPRIVATE")),
		GONOSUMDB:  cmp.Or(get("GONOSUMDB"), get("GOPRIVATE")),
		GOPATH:     gopath,
		GOPROXY:    cmp.Or(get("GOPROXY"), "https://proxy.golang.org,direct"),
		GOSUMDB:    cmp.Or(get("GOSUMDB"), "sum.golang.org"),
		GOWORK:     get("GOWORK"),
	}
}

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

func firstPath(gopath string) string {
	if list := filepath.SplitList(gopath); len(list) > 0 {
		return list[0]
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, "go")
	}
	return ""
}

// Flags splits GOFLAGS into its words. One that holds spaces is in quotes.
func (e Env) Flags() []string {
	var words []string
	for rest := strings.TrimSpace(e.GOFLAGS); rest != ""; rest = strings.TrimSpace(rest) {
		end := " "
		if rest[0] == '"' || rest[0] == '\'' {
			end, rest = rest[:1], rest[1:]
		}
		var word string
		word, rest, _ = strings.Cut(rest, end)
		words = append(words, word)
	}
	return words
}

// Flag returns the last value that GOFLAGS gives the named flag.
func (e Env) Flag(name string) (value string) {
	for _, word := range e.Flags() {
		if v, ok := strings.CutPrefix(strings.TrimLeft(word, "-"), name+"="); ok {
			value = v
		}
	}
	return value
}

// SplitTags splits the value of a -tags flag.
func SplitTags(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}
