//go:build unix

package launcher

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"sync"
	"testing"
	"time"
)

var job = []byte(`{"Args":["run","."],"Dir":"/it's\nhere"}`)

func TestScriptStartsTheCommand(t *testing.T) {
	echo, err := exec.LookPath("echo")
	if err != nil {
		t.Skip(err)
	}
	awkward := filepath.Join(t.TempDir(), "it's a", "echo")
	if err := os.Mkdir(filepath.Dir(awkward), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(echo, awkward); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{echo, awkward} {
		path, err := launcher{"tool", command, job}.makeIn(filepath.Join(t.TempDir(), "run"))
		if err != nil {
			t.Fatal(err)
		}
		out, err := exec.Command(path, "a  b").Output()
		if string(out) != path+" a  b\n" {
			t.Errorf("%s printed %q (%v)", command, out, err)
		}
		got, args := Started([]string{command, path, "a"})
		if !reflect.DeepEqual(got, &Job{Args: []string{"run", "."}, Dir: "/it's\nhere"}) || !reflect.DeepEqual(args, []string{path, "a"}) {
			t.Errorf("%s finds %+v and %q", command, got, args)
		}
	}
}

func TestSimultaneousRunsShareALauncher(t *testing.T) {
	root := filepath.Join(t.TempDir(), "run")
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			if _, err := (launcher{"tool", "/graft", job}).makeIn(root); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	if entries, _ := os.ReadDir(root); len(entries) != 1 {
		t.Errorf("left %v", entries)
	}
}

func TestOnlyUnusedLaunchersAreRemoved(t *testing.T) {
	root := filepath.Join(t.TempDir(), "run")
	use := func(name string) string {
		path, err := launcher{name, "/graft", job}.makeIn(root)
		if err != nil {
			t.Fatal(err)
		}
		return path
	}
	unused, used := use("unused"), use("used")
	for _, path := range []string{unused, used} {
		if err := os.Chtimes(filepath.Dir(path), time.Time{}, time.Now().Add(-2*keepFor)); err != nil {
			t.Fatal(err)
		}
	}
	use("used")
	use("new")
	if exists(unused) || !exists(used) {
		t.Errorf("the unused one is there: %v; the used one: %v", exists(unused), exists(used))
	}
}

func TestWithoutACache(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	t.Setenv("HOME", "")
	t.Setenv("XDG_CACHE_HOME", "")
	path, err := Make("tool", Job{Args: []string{"run", "."}})
	root := filepath.Dir(filepath.Dir(path))
	if err != nil || filepath.Dir(root) != temp {
		t.Fatalf("made %q (%v)", path, err)
	}

	// Others could put their own program in such a directory.
	if err := os.Chmod(root, 0o777); err != nil {
		t.Fatal(err)
	}
	if path, err := Make("tool", Job{Args: []string{"run", "."}}); err == nil {
		t.Errorf("trusted %s", path)
	}
}
