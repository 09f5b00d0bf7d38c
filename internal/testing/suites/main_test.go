package main

import (
	"archive/zip"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// sample is a module whose tests can tell the two commands apart by a build tag,
// which the test gives to the one that plays Graft.
var sample = map[string]string{
	"go.mod": "module example.com/sample\ngo 1.26\n",
	"same/same_test.go": `package same
import ("fmt"; "testing")
func TestPasses(t *testing.T) { t.Run(fmt.Sprintf("%p", t), func(*testing.T) {}) }
func TestFailsUnderBoth(t *testing.T) { t.Fail() }
`,
	"differs/gc.go":    "//go:build !other\n\npackage differs\nconst other = false\n",
	"differs/other.go": "//go:build other\n\npackage differs\nconst other = true\n",
	"differs/differs_test.go": `package differs
import ("fmt"; "testing"; "time")
func TestPasses(t *testing.T) { t.Run(fmt.Sprint(time.Now().UnixNano()), func(*testing.T) {}) }
func TestFails(t *testing.T) { if other { t.Fail() } }
func TestSkips(t *testing.T) { if other { t.Skip() } }
`,
	"broken/broken_test.go": "package broken\nvar x int = \"\"\n",
}

// serveSample makes the go command find the sample, and nothing else, in a proxy on disk.
func serveSample(t *testing.T) {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for name, text := range sample {
		f, err := w.Create("example.com/sample@v1.0.0/" + name)
		if err != nil {
			t.Fatal(err)
		}
		f.Write([]byte(text))
	}
	w.Close()
	proxy := t.TempDir()
	for ext, text := range map[string]string{"info": `{"Version": "v1.0.0"}`, "mod": sample["go.mod"], "zip": archive.String()} {
		writeFile(t, filepath.Join(proxy, "example.com/sample/@v/v1.0.0."+ext), text)
	}
	t.Setenv("GOPROXY", "file:///"+strings.TrimPrefix(filepath.ToSlash(proxy), "/"))
	t.Setenv("GOSUMDB", "off")
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Setenv("GOFLAGS", "-modcacherw")
	t.Setenv("GOTOOLCHAIN", "local")
}

func writeFile(t *testing.T, name, text string) {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestReport(t *testing.T) {
	if testing.Short() {
		t.Skip("builds programs")
	}
	for _, tool := range []string{"go", "env"} {
		if _, err := exec.LookPath(tool); err != nil {
			t.Skip(err)
		}
	}
	serveSample(t)
	dir := t.TempDir()
	list := filepath.Join(dir, "list")
	writeFile(t, list, "# A comment\r\nexample.com/sample/same@v1.0.0\r\n\nexample.com/sample/differs@v1.0.0\nexample.com/sample/broken@v1.0.0")
	check := func(words []string, wantErr string, wants ...string) {
		t.Helper()
		var out strings.Builder
		err := run(append([]string{"-list", list, "-dir", dir, "-graft", "env GOFLAGS=-tags=other go"}, words...), &out)
		if err == nil && wantErr != "" || err != nil && err.Error() != wantErr {
			t.Errorf("%v: got error %v, want %q", words, err, wantErr)
		}
		for _, want := range wants {
			if !strings.Contains(out.String(), want) {
				t.Errorf("%v: no %q in\n%s", words, want, &out)
			}
		}
	}
	check(nil, "some tests pass under gc alone",
		"ok    example.com/sample/same@v1.0.0: 2 tests\n",
		"\t(the package) passes under gc alone\n\tTestFails passes under gc alone\n\tTestSkips passes under gc alone\n",
		"?     example.com/sample/broken@v1.0.0: gc cannot test it",
		"packages: 1 the same, 1 different, 1 that gc cannot test\n",
		"tests: 5 pass under gc, 3 differences, 1 left out as unsteady under gc\n")
	check([]string{"same", "broken"}, "", "1 the same, 0 different, 1 that")
	check([]string{"broken"}, "nothing was compared")
}

func TestListIsWellFormed(t *testing.T) {
	suites, err := readList("../../../test/suites.txt", nil)
	if err != nil || len(suites) < 100 {
		t.Errorf("got %d suites, %v", len(suites), err)
	}
}
