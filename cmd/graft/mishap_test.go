package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

// ladder returns a program of many packages, each of which inlines the one before and adds one.
// The first starts at the given number. The program is large enough for both levels of the cache.
func ladder(start int) (archive string, want result) {
	const rungs = 12
	archive = fmt.Sprintf("-- go.mod --\nmodule m\n-- p0/p.go --\npackage p0\nfunc N() int { return %d }\n", start)
	for i := 1; i <= rungs; i++ {
		archive += fmt.Sprintf("-- p%d/p.go --\npackage p%[1]d\nimport \"m/p%d\"\nfunc N() int { return p%[2]d.N() + 1 }\n", i, i-1)
	}
	archive += fmt.Sprintf("-- main.go --\npackage main\nimport \"m/p%d\"\nfunc main() { print(p%[1]d.N()) }\n", rungs)
	return archive + padding, result{stderr: fmt.Sprint(start + rungs)}
}

// setStart edits a ladder.
func setStart(t *testing.T, dir string, start int) (want result) {
	text := fmt.Sprintf("package p0\nfunc N() int { return %d }\n", start)
	if err := os.WriteFile(filepath.Join(dir, "p0", "p.go"), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	_, want = ladder(start)
	return want
}

// A killed build leaves some packages with new entries, the rest with old ones, and perhaps a draft.
func TestKilledBuildCostsOnlyTime(t *testing.T) {
	root := filepath.Join(t.TempDir(), "cache")
	t.Setenv("GRAFTCACHE", root)
	archive, _ := ladder(0)
	dir := unpack(t, archive)
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 8 {
		want := setStart(t, dir, round%3)
		cmd := exec.Command(self(t), "run", ".")
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), asCommand+"=1", "GOFLAGS=")
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()

		// It is killed when it has been seen to write so many drafts, unless it is done first.
		drafts := make(map[string]bool)
		for limit := 1 + random.IntN(4); len(drafts) < limit && len(ended) == 0; {
			names, _ := filepath.Glob(filepath.Join(root, "objects", "graft-draft-*"))
			for _, name := range names {
				drafts[name] = true
			}
		}
		_ = cmd.Process.Kill()
		<-ended
		for range 2 {
			if got := execute(t, dir, self(t), "run", "."); got != want {
				t.Fatalf("round %d: got %+v, want %+v", round, got, want)
			}
		}
		for name := range drafts {
			os.Remove(name) // or the next round would count it
		}
	}
}

// The processes write the same entries, or different ones under the same keys, while others empty the cache.
func TestManyProcessesShareACache(t *testing.T) {
	t.Setenv("GRAFTCACHE", filepath.Join(t.TempDir(), "cache"))
	archive, _ := ladder(0)
	dir := unpack(t, archive)
	// An overlay gives each process its own first package, under one name.
	var running sync.WaitGroup
	for i := range 6 {
		_, want := ladder(i % 3)
		own := unpack(t, fmt.Sprintf("-- p.go --\npackage p0\nfunc N() int { return %d }\n", i%3))
		overlay := filepath.Join(own, "overlay.json")
		replace := fmt.Sprintf(`{"Replace": {"p0/p.go": %q}}`, filepath.Join(own, "p.go"))
		if err := os.WriteFile(overlay, []byte(replace), 0o666); err != nil {
			t.Fatal(err)
		}
		running.Go(func() {
			for round := range 3 {
				if got := execute(t, dir, self(t), "run", "-overlay", overlay, "."); got != want {
					t.Errorf("got %+v, want %+v", got, want)
				}
				if round == i {
					execute(t, dir, self(t), "clean")
				}
			}
		})
	}
	running.Wait()
}

// Old entries stay in a cache that takes no new ones, and must not be taken for those.
func TestCacheThatTakesNoEntriesCostsOnlyTime(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the test needs a shell")
	}
	for name, setUp := range map[string]string{
		"full":       "ulimit -f 0",
		"small":      "ulimit -f 1",
		"unwritable": `chmod 500 "$GRAFTCACHE/objects"`, // the superuser can write all the same
	} {
		t.Run(name, func(t *testing.T) {
			root := filepath.Join(t.TempDir(), "cache")
			t.Cleanup(func() { os.Chmod(filepath.Join(root, "objects"), 0o700) })
			archive, want := ladder(0)
			dir := unpack(t, archive)
			if got := runWithCache(t, root, dir, "run", "."); got != want {
				t.Fatalf("got %+v, want %+v", got, want)
			}
			for _, start := range []int{1, 1, 0} {
				want := setStart(t, dir, start)
				if got := execute(t, dir, "sh", "-c", setUp+` && exec "$0" run .`, self(t)); got != want {
					t.Errorf("got %+v, want %+v", got, want)
				}
			}
			entries, _ := os.ReadDir(filepath.Join(root, "objects"))
			for _, entry := range entries {
				if strings.Contains(entry.Name(), "draft") {
					t.Errorf("%s was left behind", entry.Name())
				}
			}
		})
	}
}
