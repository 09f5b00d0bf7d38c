package build_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Each archive in testdata/apart is a program that could come out differently if its packages
// are checked apart. Its comment ends in one of these lines:
//
//	apart      it runs, and a second build checks nothing
//	whole      it runs, but is compiled as a whole
//	mistake    it does not compile
func TestPackagesApartAreLikeTheWhole(t *testing.T) {
	names, _ := filepath.Glob("testdata/apart/*.txtar")
	if names == nil {
		t.Fatal("there are no programs")
	}
	for _, name := range names {
		t.Run(filepath.Base(name), func(t *testing.T) {
			text, err := os.ReadFile(name)
			must(t, err)
			comment, files, _ := strings.Cut(strings.ReplaceAll(string(text), "\r", ""), "\n-- ")
			words := strings.Fields(comment)
			kind := words[len(words)-1]
			files = strings.NewReplacer("<CR>", "\r", "<BOM>", "\uFEFF").Replace(files)

			dir := t.TempDir()
			save(t, dir, "-- go.mod --\nmodule m\ngo 1.26\n-- "+files)
			for _, process := range []bool{true, false} {
				compareWithWhole(t, dir, kind, process)
			}
		})
	}
}

func compareWithWhole(t *testing.T, dir, kind string, process bool) {
	want, ok := newBuilder(t, "", process).run(dir)
	if ok == (kind == "mistake") {
		t.Fatalf("as a whole: %s", want)
	}
	cache := newCache(t)
	for _, state := range []string{"cold", "warm"} {
		b := newBuilder(t, cache, process)
		if got, _ := b.run(dir); got != want {
			t.Errorf("%s, with Process %t:\n%s\nwhole:\n%s", state, process, got, want)
		}
		if state == "warm" && ok && (b.checks.Load() == 0) != (kind == "apart") {
			t.Errorf("warm, with Process %t: checked %d packages", process, b.checks.Load())
		}
	}
}
