package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

const tested = `
-- go.mod --
module m
go 1.26
-- lib/lib.go --
package lib
func N() int { return 1 }
-- a/testdata/want --
one
-- a/a_test.go --
package a
import ("m/lib"; "os"; "os/exec"; "testing"; "text/template")
func TestA(t *testing.T) {
	// The library opens this file, and not the test itself.
	text := template.Must(template.ParseFiles("testdata/want")).Root.String()
	t.Log(lib.N(), text, os.Getenv("COLOUR"))
	os.Stat("optional")
	os.WriteFile(t.TempDir()+"/scratch", nil, 0o666)
	if os.Getenv("FAIL") != "" {
		t.Fail()
	}
}
func TestAgain(t *testing.T) {
	if os.Getenv("AGAIN") != "" {
		os.Exit(7)
	}
	cmd := exec.Command(os.Args[0], "-test.run=Again")
	cmd.Env = append(os.Environ(), "AGAIN=1")
	if cmd.Run(); cmd.ProcessState.ExitCode() != 7 {
		t.Error(cmd.ProcessState)
	}
}
func TestWrite(t *testing.T) {
	if os.Getenv("WRITE") != "" {
		os.WriteFile("written", nil, 0o666)
	}
}
`

// overwrite changes a file in a way that neither its size nor its time shows.
func overwrite(t *testing.T, name, old, new string) {
	t.Helper()
	info, err := os.Stat(name)
	if err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(name)
	if err := os.WriteFile(name, []byte(strings.Replace(string(text), old, new, 1)), 0o666); err != nil {
		t.Fatal(err)
	}
	os.Chtimes(name, time.Time{}, info.ModTime())
}

func TestResultsAreCachedAsByGoTest(t *testing.T) {
	root := filepath.Join(t.TempDir(), "cache")
	dir := unpack(t, tested+strings.ReplaceAll(strings.ReplaceAll(padding, "padding.go", "lib/padding.go"), "main", "lib"))
	want, lib := filepath.Join(dir, "a/testdata/want"), filepath.Join(dir, "lib/lib.go")
	os.Chtimes(want, time.Time{}, time.Now().Add(-time.Hour))

	test := func(line string, wantCached bool) string {
		t.Helper()
		got := runWithCache(t, root, dir, strings.Fields(line)...)
		if (got.status != 0) != (os.Getenv("FAIL") != "") || strings.Contains(got.stdout, `(cached)`) != wantCached {
			t.Fatalf("%s: %+v; want cached: %t", line, got, wantCached)
		}
		return regexp.MustCompile(`m/a\t\S+`).ReplaceAllString(got.stdout, "m/a")
	}
	runsOnce := func(line, wantText string) {
		t.Helper()
		first := test(line, false)
		if second := test(line, true); second != first || !strings.Contains(first, wantText) {
			t.Fatalf("%s: first %q, then %q; want %q", line, first, second, wantText)
		}
	}
	runsAlways := func(line string) {
		t.Helper()
		test(line, false)
		test(line, false)
	}

	runsOnce("test ./...", "m/lib\t[no test files]")
	runsOnce("test -run=None ./a", "[no tests to run]")
	runsOnce("test -v ./a", "1 one")
	test("test -json ./a", false)
	test("test -json ./a", true)
	for _, line := range []string{"test -C a", "test -count=1 ./a", "test ./a -args x", "test a/a_test.go"} {
		runsAlways(line)
	}

	overwrite(t, want, "one", "two")
	runsOnce("test -v ./a", "1 two")
	overwrite(t, lib, "1", "2")
	runsOnce("test -v ./a", "2 two")
	overwrite(t, lib, "2 }", "1 } // the code is as it was before")
	test("test -v ./a", true)

	t.Setenv("UNREAD", "1")
	test("test -v ./a", true)
	t.Setenv("COLOUR", "red")
	runsOnce("test -v ./a", "red")
	os.WriteFile(filepath.Join(dir, "a/optional"), nil, 0o666)
	runsOnce("test -v ./a", "red")
	runWithCache(t, root, dir, "clean")
	runsOnce("test -v ./a", "red")

	for _, variable := range []string{"WRITE", "FAIL"} {
		t.Setenv(variable, "1")
		runsAlways("test ./a")
	}
}

func TestUnchangedTestsAreNotCompiledAgain(t *testing.T) {
	root := filepath.Join(t.TempDir(), "cache")
	dir := unpack(t, "-- go.mod --\nmodule m\n-- a_test.go --\npackage main\nimport \"testing\"\nfunc TestA(*testing.T) {}\n"+padding)
	runWithCache(t, root, dir, "test")
	before := cacheEntries(root)
	if got := runWithCache(t, root, dir, "test"); got.status != 0 || len(before) < 2 {
		t.Fatalf("%+v, with %d entries", got, len(before))
	}
	for i, entry := range cacheEntries(root) {
		if !os.SameFile(entry, before[i]) || !entry.ModTime().Equal(before[i].ModTime()) {
			t.Errorf("%s was written again", entry.Name())
		}
	}
}
