package goenv

import (
	"flag"
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestBuild(t *testing.T) {
	for _, c := range []struct{ goflags, line, want string }{
		{" -mod=mod\t'-tags=a b,c'\n--mod=vendor -count=1", "", "vendor [a b c] map[]"},
		{"-tags=a", "-tags=", " [] map[]"},
		{"-race -gcflags=-l", "-race=false -gcflags= -modcacherw -x -p 2 -buildmode pie", " [] map[]"},
		{`"-ldflags=-s -w -X 'main.v=1 2' -X=a/b.c=d=e"`, "", " [] map[a/b.c:d=e main.v:1 2]"},
		{"-msan", "", "-msan (from GOFLAGS) is not supported"},
		{"", "-buildmode=plugin", "-buildmode is not supported"},
		{"", "-ldflags=-E=start", "-ldflags: -E=start is not supported"},
		{"", "-modfile=x", "-modfile: file x does not have .mod extension"},
		{"-tags", "", "flag needs an argument: -tags (from GOFLAGS)"},
		{"-tags a", "", `parsing GOFLAGS: non-flag "a"`},
		{"'-tags=a", "", "parsing GOFLAGS: unterminated ' string"},
		{"-C=dir", "", "-C is for the command line, not for GOFLAGS"},
	} {
		var given []Flag
		set := flag.NewFlagSet("", flag.ContinueOnError)
		DeclareBuildFlags(set, &given)
		if err := set.Parse(strings.Fields(c.line)); err != nil || set.NArg() > 0 {
			t.Fatalf("%s: %v, with %q left", c.line, err, set.Args())
		}
		b, err := Env{GOFLAGS: c.goflags}.Build(given)
		got := fmt.Sprintf("%s %v %v", b.Mod, b.Tags, b.Linker.Strings)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("GOFLAGS=%s, %s: got %q, want %q", c.goflags, c.line, got, c.want)
		}
	}
}

// TestAllFlagsKnown compares the table with "go help build", where a flag that
// takes a value is followed by a word for it.
func TestAllFlagsKnown(t *testing.T) {
	source, err := os.ReadFile(filepath.Join(build.Default.GOROOT, "src/cmd/go/internal/work/build.go"))
	if err != nil {
		t.Skip(err)
	}
	set := flag.NewFlagSet("", flag.ContinueOnError)
	DeclareBuildFlags(set, new([]Flag))
	documented := regexp.MustCompile(`(?m)^\t-(\w+)( .*)?\r?$`).FindAllStringSubmatch(string(source), -1)
	if len(documented) < 25 {
		t.Fatalf("found only %d flags", len(documented))
	}
	for _, m := range documented {
		f := set.Lookup(m[1])
		if f == nil {
			t.Errorf("-%s is unknown", m[1])
		} else if _, isBool := f.Value.(interface{ IsBoolFlag() bool }); isBool != (m[2] == "") {
			t.Errorf("-%s%s is taken for another kind of flag", m[1], m[2])
		}
	}
}
