package main

import (
	"strings"
	"testing"
)

func TestLinkerSetsStrings(t *testing.T) {
	dir := unpack(t, `
-- go.mod --
module m
go 1.26
-- lib/lib.go --
package lib
var Commit string
-- main.go --
package main
import "m/lib"
var version = "unset"
func main() { println(version, lib.Commit) }
-- main_test.go --
package main
import "testing"
func TestIt(*testing.T) { main() }
`)
	// As under go test, a command that is being tested goes by its import path.
	for verb, prefix := range map[string]string{"run": "main", "test": "m"} {
		got := execute(t, dir, self(t), verb, "-v", "-ldflags=-X "+prefix+".version=1.2 -X 'm/lib.Commit=a b'", ".")
		if !strings.Contains(got.stdout+got.stderr, "1.2 a b\n") {
			t.Errorf("%s: %+v", verb, got)
		}
	}
}

func TestVersionFlag(t *testing.T) {
	want := execute(t, "", self(t), "version")
	for _, flag := range []string{"--version", "-version"} {
		if got := execute(t, "", self(t), flag); got != want || !strings.HasPrefix(got.stdout, "graft version ") {
			t.Errorf("%s: got %+v, want %+v", flag, got, want)
		}
	}
}
