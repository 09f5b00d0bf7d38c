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
	{
		name:     "expvar",
		doc:      "expvar. Linking it publishes /debug/vars on\nhttp.DefaultServeMux.",
		patterns: []string{"expvar"},
		optional: true,
	},
	{
		name:     "pprof",
		doc:      "net/http/pprof. Linking it publishes /debug/pprof/ on\nhttp.DefaultServeMux.",
		patterns: []string{"net/http/pprof"},
		optional: true,
	},
	{
		name:     "quick",
		doc:      "testing/quick. Linking it adds the flag -quickchecks to\nflag.CommandLine.",
		patterns: []string{"testing/quick"},
		optional: true,
	},
	{
		name:     "codecs",
		doc:      "image/gif, image/jpeg and image/png. Linking it makes\nimage.Decode accept those formats.",
		patterns: []string{"image/gif", "image/jpeg", "image/png"},
		optional: true,
	},
	{
		name:     "tzdata",
		doc:      "time/tzdata. Linking it embeds a time zone database, on\nwhich time.LoadLocation falls back.",
		patterns: []string{"time/tzdata"},
		optional: true,
	},
	{
		name:     "plugin",
		doc:      "plugin. With cgo, linking it makes the host need a C linker\nand export its symbols dynamically.",
		patterns: []string{"plugin"},
		optional: true,
	},

	{
		name: "base",
		doc:  "the packages for plain computation: text, numbers,\ncollections, time, reflection and synchronisation.",
		patterns: []string{"bufio", "bytes", "cmp", "container/...", "context", "embed", "encoding", "errors", "fmt", "hash", "hash/maphash",
			"io", "io/fs", "iter", "log", "maps", "math/...", "path", "reflect", "regexp/...", "slices", "sort", "strconv",
			"strings", "structs", "sync/...", "time", "unicode/...", "unique", "weak"},
	},
	{
		name:     "system",
		doc:      "the packages that reach the process and the operating system:\nos, syscall, runtime, flag, log/slog and those below them.",
		patterns: []string{"flag", "io/ioutil", "log/...", "os/...", "path/filepath", "runtime/...", "syscall"},
	},
	{
		name: "formats",
		doc:  "the packages for data: encodings, archives, compression,\nchecksums, templates, images and SQL.",
		patterns: []string{"archive/...", "compress/...", "database/...", "encoding/...", "hash/...", "html/...", "image/...", "index/...",
			"mime/...", "text/...", "uuid"},
	},
	{
		name:     "crypto",
		doc:      "crypto and the packages below it.",
		patterns: []string{"crypto/..."},
	},
	{
		name:     "network",
		doc:      "net and the packages below it, except net/http/pprof.",
		patterns: []string{"net/..."},
	},
	{
		name:     "tools",
		doc:      "the packages that read and test Go programs: go/...,\ndebug/... and testing/..., except testing/quick.",
		patterns: []string{"debug/...", "go/...", "testing/..."},
	},
}

// baseGroup is the group that all others may need packages from.
const baseGroup = "base"

// links reports whether a host that has g has the packages of other too.
func (g *group) links(other *group) bool {
	return other == g || other.name == baseGroup && !g.optional
}

// public reports whether a program built without cgo can import a standard
// package from the host. The compiler itself supplies unsafe.
func public(path string) bool {
	elems := strings.Split(path, "/")
	return !slices.Contains(elems, "internal") && elems[0] != "vendor" && path != "unsafe" && path != "runtime/cgo"
}

// groupOf returns the group of a standard package, or nil.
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
	constraint string // of those files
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
