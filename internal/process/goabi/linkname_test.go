package goabi

import (
	"errors"
	"go/build"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/graftgo/graft/internal/object"
	_ "github.com/graftgo/graft/internal/process/goabi/linkname/base"
	_ "github.com/graftgo/graft/internal/process/goabi/linkname/crypto"
	_ "github.com/graftgo/graft/internal/process/goabi/linkname/formats"
	_ "github.com/graftgo/graft/internal/process/goabi/linkname/network"
	"github.com/graftgo/graft/internal/process/goabi/linkname/scan"
	_ "github.com/graftgo/graft/internal/process/goabi/linkname/tools"
)

// TestOpenSymbolsAreThere compares the tables with the source in $GOROOT. That
// they have nothing that is closed is checked by the linker, in building the test.
func TestOpenSymbolsAreThere(t *testing.T) {
	goroot := build.Default.GOROOT
	if _, err := os.Stat(filepath.Join(goroot, "src", "cmd")); err != nil {
		t.Skip(err)
	}
	platform := scan.Platform{OS: runtime.GOOS, Arch: runtime.GOARCH}
	tree, err := scan.Read(goroot, []scan.Platform{platform})
	if err != nil {
		t.Fatal(err)
	}
	library := tree.Build(platform, slices.Concat(build.Default.ReleaseTags, build.Default.ToolTags))
	core, withRace := library.Linked("fmt"), library.Variants()["!race"]
	count := 0
	for pkg := range linkable(library) {
		// These have other paths in some builds.
		if strings.HasPrefix(pkg, "crypto/internal/fips140") {
			continue
		}
		for name, symbol := range library.Open(pkg) {
			// This test may have been built for the race detector.
			if symbol.Unmarked && (!core[pkg] || withRace.Open(pkg)[name].Name == "") {
				continue
			}
			count++
			if symbol.Var {
				_, err = LookupVar(name)
			} else if symbol.ABI0 && core[pkg] {
				_, err = LookupFuncABI0(name)
			} else {
				_, err = LookupFunc(name)
			}
			if err != nil {
				t.Errorf("package %s: %v", pkg, err)
			}
		}
	}
	if count < 300 {
		t.Errorf("found only %d open symbols", count)
	}
}

// linkable returns the packages that a program without cgo can link.
func linkable(library *scan.Build) map[string]bool {
	linked := make(map[string]bool)
	for _, pkg := range library.Packages() {
		if !strings.Contains(pkg, "internal") && !strings.HasPrefix(pkg, "vendor/") && pkg != "runtime/cgo" {
			maps.Copy(linked, library.Linked(pkg))
		}
	}
	return linked
}

func TestEntriesHaveTheirNames(t *testing.T) {
	// In Go, in assembly under ABIInternal, and pushed to another package.
	for _, name := range []string{"runtime.cheaprand", "runtime.memmove", "reflect.unsafe_New"} {
		internal, err := LookupFunc(name)
		abi0, err0 := LookupFuncABI0(name)
		if err != nil || err0 != nil {
			t.Fatal(err, err0)
		}
		for entry, wantWrapper := range map[uintptr]bool{internal: false, abi0: true} {
			fn := runtime.FuncForPC(entry)
			if fn.Name() != name || isABIWrapper((*_func)(unsafe.Pointer(fn))) != wantWrapper {
				t.Errorf("an entry of %s is in %s, or has the wrong ABI", name, fn.Name())
			}
		}
	}
}

func TestOnlyTheLibraryIsClosed(t *testing.T) {
	const own = "github.com/graftgo/graft/internal/process/goabi."
	if entry, err := LookupFunc(own + "keepControl"); entry != reflect.ValueOf(keepControl).Pointer() {
		t.Errorf("got %#x, %v for a function of the host's own", entry, err)
	}
	for name, free := range map[string]bool{
		"runtime.allglen": false, "net/http.noSuchVariable": false, own + "kept": false,
		"go.uber.org/zap.v": true, "runtimes.v": true, "v": true,
	} {
		if _, err := LookupVar(name); err == nil || errors.Is(err, object.ErrUndefined) != free {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
