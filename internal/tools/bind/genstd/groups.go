package main

import (
	"slices"
	"strings"
)

// A group is a subpackage of std: standard packages that are linked together.
type group struct {
	name     string
	doc      string   // completes "Package NAME grants"
	patterns []string // import paths; one ending in /... also matches those below it
	optional bool     // linking it changes the host
}

// The first group to match a package has it. A package that matches none stops
// the generator, so that someone decides what linking it does to a host.
var groups = []group{
	{"expvar", "expvar. Linking it publishes /debug/vars on\nhttp.DefaultServeMux.",
		[]string{"expvar"}, true},
	{"pprof", "net/http/pprof. Linking it publishes /debug/pprof/ on\nhttp.DefaultServeMux.",
		[]string{"net/http/pprof"}, true},
	{"quick", "testing/quick. Linking it adds the flag -quickchecks to\nflag.CommandLine.",
		[]string{"testing/quick"}, true},
	{"codecs", "image/gif, image/jpeg and image/png. Linking it makes\nimage.Decode accept those formats.",
		[]string{"image/gif", "image/jpeg", "image/png"}, true},
	{"tzdata", "time/tzdata. Linking it embeds a time zone database, on\nwhich time.LoadLocation falls back.",
		[]string{"time/tzdata"}, true},
	{"plugin", "plugin. With cgo, linking it makes the host need a C linker\nand export its symbols dynamically.",
		[]string{"plugin"}, true},

	{"base", "the packages for plain computation: text, numbers,\ncollections, time, reflection and synchronisation.",
		[]string{"bufio", "bytes", "cmp", "container/...", "context", "embed", "encoding", "errors", "fmt", "hash", "hash/maphash",
			"io", "io/fs", "iter", "log", "maps", "math/...", "path", "reflect", "regexp/...", "slices", "sort", "strconv",
			"strings", "structs", "sync/...", "time", "unicode/...", "unique", "weak"}, false},
	{"system", "the packages that reach the process and the operating system:\nos, syscall, runtime, flag, log/slog and those below them.",
		[]string{"flag", "io/ioutil", "log/...", "os/...", "path/filepath", "runtime/...", "syscall"}, false},
	{"formats", "the packages for data: encodings, archives, compression,\nchecksums, templates, images and SQL.",
		[]string{"archive/...", "compress/...", "database/...", "encoding/...", "hash/...", "html/...", "image/...", "index/...",
			"mime/...", "text/...", "uuid"}, false},
	{"crypto", "crypto and the packages below it.",
		[]string{"crypto/..."}, false},
	{"network", "net and the packages below it, except net/http/pprof.",
		[]string{"net/..."}, false},
	{"tools", "the packages that read and test Go programs: go/...,\ndebug/... and testing/..., except testing/quick.",
		[]string{"debug/...", "go/...", "testing/..."}, false},
}

// baseGroup is the group that all others may need packages from.
const baseGroup = "base"

// public reports whether a program built without cgo can import a standard
// package from the host. The compiler itself supplies unsafe.
func public(path string) bool {
	elems := strings.Split(path, "/")
	return !slices.Contains(elems, "internal") && elems[0] != "vendor" && path != "unsafe" && path != "runtime/cgo"
}

func groupOf(path string) *group {
	for i, g := range groups {
		for _, pattern := range g.patterns {
			root, tree := strings.CutSuffix(pattern, "/...")
			if path == root || tree && strings.HasPrefix(path, root+"/") {
				return &groups[i]
			}
		}
	}
	return nil
}

// A release is a Go release that std covers.
type release struct {
	toolchain  string // used unless the go command is of the same release
	suffix     string // of the names of files for what it adds
	constraint string
}

var releases = []release{
	{toolchain: "go1.26.8"},
	// Turning the experiment off removes names that Go 1.27 has by default.
	{toolchain: "go1.27.3", suffix: "go127", constraint: "go1.27 && goexperiment.jsonv2"},
}

// A platform is a target that the compiler supports.
type platform struct{ os, arch string }

var platforms = []platform{
	{"darwin", "amd64"},
	{"darwin", "arm64"},
	{"linux", "amd64"},
	{"linux", "arm64"},
	{"windows", "amd64"},
}

// env returns the go command's environment for building on p with a toolchain.
func (p platform) env(toolchain string) []string {
	return []string{"GOTOOLCHAIN=" + toolchain, "GOOS=" + p.os, "GOARCH=" + p.arch, "CGO_ENABLED=0", "GOFLAGS=", "GOEXPERIMENT="}
}
