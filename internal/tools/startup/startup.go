// Package startup keeps the command from initialising what it has linked and may not need.
//
// The command links the whole standard library for programs, and a debugger, a line editor
// and more for its other verbs. To initialise all that would take a sixth of the time of a
// short run, and leave thousands of objects for each of the program's collections to visit.
// So importing this package postpones those that are late:
//
//	a late standard package   starts when a program imports it, or with either of these:
//	a package of stand-ins    starts with the guards, or with the tools
//	a tool's package          starts with the tools, which any verb but a plain "run" does first
//
// What is not late imports nothing that is, except package main and the tables of std, which
// hold only addresses. A test checks that.
//
// This package must be initialised before the late ones, and so imports nothing that would
// make it wait, not even packages strings and sync.
package startup

import (
	"runtime"

	"github.com/graftgo/graft/internal/process/goabi/inittask"
)

func init() { inittask.Postpone(IsLate) }

// Each entry of these lists stands for a path, and for those below it.
var (
	// Packages that change the process by starting. No other standard package imports them.
	selfRegistering = []string{"expvar", "net/http/pprof", "testing/quick"}

	// The tools start these too, so a program must not be able to tell whether they have started.
	// That rules out the hashes and time/tzdata. The command takes back the formats of images.
	lateStandard = []string{
		"archive", "compress", "database", "debug", "image", "index", "mime", "net", "vendor",
		"crypto/ecdsa", "crypto/hpke", "crypto/rsa", "crypto/tls", "crypto/x509",
		"encoding/base32", "encoding/gob", "encoding/xml",
		"go/importer", "go/internal/gccgoimporter", "go/internal/gcimporter", "go/internal/srcimporter",
		"html/template", "text/scanner", "text/template",
		"internal/profile", "internal/xcoff", "internal/zstd",
		"log/slog", "log/syslog", "runtime/pprof", "testing/slogtest",
	}

	tools = []string{
		"github.com", "golang.org/x",
		graft + "/internal/tools", graft + "/internal/source/modfetch", graft + "/internal/source/modget",
	}

	standIns = []string{
		graft + "/internal/process/goabi/stdabi",
		standin + "/crypto", standin + "/expvar", standin + "/formats", standin + "/network",
		standin + "/socket", standin + "/system", standin + "/tools",
	}

	// These are exceptions to shorter entries of tools.
	notTools = []string{
		graft, graft + "/internal/tools/diagram", graft + "/internal/tools/progress", graft + "/internal/tools/startup",
		"golang.org/x/mod/internal", "golang.org/x/mod/modfile", "golang.org/x/mod/module",
		"golang.org/x/mod/semver", "golang.org/x/sys", "golang.org/x/term",
	}
)

const (
	graft   = "github.com/graftgo/graft"
	standin = graft + "/internal/process/standin"
)

// IsLate reports whether the package at path is one that is postponed.
func IsLate(path string) bool {
	isStandIn := longestMatch(standIns, path) > 0
	return IsTool(path) || isStandIn || registersItself(path) || postponesStandard() && longestMatch(lateStandard, path) > 0
}

// IsTool reports whether the package at path starts only with [Tools].
func IsTool(path string) bool { return longestMatch(tools, path) > longestMatch(notTools, path) }

func registersItself(path string) bool { return longestMatch(selfRegistering, path) > 0 }

// postponesStandard reports whether the packages of lateStandard can wait. The graph of imports
// in package initorder must be that of this very toolchain, since a patch release may add one.
// And on other systems than Linux, the engine itself needs package net.
func postponesStandard() bool {
	isKnown := runtime.Version() == "go1.26.8" || runtime.Version() == "go1.27.3"
	return isKnown && runtime.GOOS == "linux"
}

// longestMatch returns the length of the longest of roots that path is, or lies below, or 0.
func longestMatch(roots []string, path string) int {
	longest := 0
	for _, root := range roots {
		n := len(root)
		if path == root || len(path) > n && path[n] == '/' && path[:n] == root {
			longest = max(longest, n)
		}
	}
	return longest
}

// Tools starts all that the command's own code may use.
func Tools() { inittask.Run(func(path string) bool { return !registersItself(path) }) }

// Guards starts all that guarded code may use.
func Guards() {
	inittask.Run(func(path string) bool { return !registersItself(path) && !IsTool(path) })
}

// Standard starts some standard packages. The set must have all that they import.
func Standard(paths map[string]bool) { inittask.Run(func(path string) bool { return paths[path] }) }
