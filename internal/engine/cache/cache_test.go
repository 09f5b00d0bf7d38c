package cache

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

func newCache(t *testing.T) Cache {
	c, ok := Open(filepath.Join(t.TempDir(), "cache"))
	if !ok {
		t.Fatal("cannot open a new cache")
	}
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func has(c Cache, key Key) bool {
	_, ok := c.Get(key)
	return ok
}

func TestGetReturnsWhatWasPut(t *testing.T) {
	c := newCache(t)
	c.Put(Key{1}, []byte("old"))
	c.Put(Key{1}, []byte("one "), []byte("entry"))
	if data, ok := c.Get(Key{1}); !ok || string(data) != "one entry" {
		t.Errorf("got %q, %v", data, ok)
	}
	if has(c, Key{2}) {
		t.Error("another key has an entry")
	}
}

func TestDamagedEntriesAreMissing(t *testing.T) {
	c := newCache(t)
	c.Put(Key{1}, []byte("an entry"))
	whole, err := os.ReadFile(c.file(Key{1}))
	must(t, err)
	for i := range whole {
		altered := bytes.Clone(whole)
		altered[i] ^= 1
		for _, damaged := range [][]byte{whole[:i], altered} {
			must(t, os.WriteFile(c.file(Key{1}), damaged, 0o600))
			if has(c, Key{1}) {
				t.Errorf("%q was accepted", damaged)
			}
		}
	}
	must(t, os.WriteFile(c.file(Key{2}), whole, 0o600))
	if has(c, Key{2}) {
		t.Error("an entry was accepted under another key")
	}
}

func TestCacheThatOthersCanWriteIsNotUsed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a directory has no mode")
	}
	c := newCache(t)
	for _, dir := range []string{c.root, c.Objects()} {
		must(t, os.Chmod(dir, 0o777))
		if _, ok := Open(c.root); ok {
			t.Errorf("opened although others can write to %s", dir)
		}
		must(t, os.Chmod(dir, 0o755))
		if _, ok := Open(c.root); !ok {
			t.Errorf("refused although others can only read %s", dir)
		}
	}
}

func TestCacheThatCannotBeMadeIsNotUsed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	if _, ok := Open(file); ok {
		t.Error("a file was opened as a cache")
	}
}

func TestReadersSeeWholeEntries(t *testing.T) {
	c := newCache(t)
	var users sync.WaitGroup
	for i := range byte(4) {
		users.Go(func() {
			for range 20 {
				c.Put(Key{1}, bytes.Repeat([]byte{i}, 1<<16))
				if data, ok := c.Get(Key{1}); ok && bytes.Count(data, data[:1]) != 1<<16 {
					t.Error("read a mixture")
				}
			}
		})
	}
	users.Wait()
}

func TestTrimKeepsTheLastUsed(t *testing.T) {
	c := newCache(t)
	ages := []time.Duration{2 * time.Hour, 3 * time.Hour, 4 * time.Hour, keepFor + time.Hour}
	for i := range ages {
		c.Put(Key{byte(i)}, make([]byte, 1000))
	}
	for i, age := range ages {
		must(t, os.Chtimes(c.file(Key{byte(i)}), time.Time{}, time.Now().Add(-age)))
	}
	c.trim(maxSize)
	if has(c, Key{3}) {
		t.Error("an entry outlived its time")
	}
	c.Get(Key{2})
	c.trim(2 * blockSize)
	if !has(c, Key{0}) || has(c, Key{1}) || !has(c, Key{2}) {
		t.Error("the entry that was used longest ago should go, and no other")
	}
}

func TestSizeHoldsThoughFewBuildsTrim(t *testing.T) {
	const limit, slack, builds = 16 * blockSize, 4 * blockSize, 40
	c := newCache(t)
	trims := 0
	for i := range byte(builds) {
		c.Put(Key{i}, []byte("a small entry"))
		c.trimIfDue(limit, slack)
		tally, err := os.Stat(c.tally())
		must(t, err)
		if tally.Size() == 0 {
			trims++
		}
		entries, _ := filepath.Glob(filepath.Join(c.Objects(), "*0000"))
		if len(entries) > limit/blockSize {
			t.Fatalf("%d entries after build %d", len(entries), i)
		}
	}
	if trims > builds/4 {
		t.Errorf("%d of %d builds trimmed", trims, builds)
	}
}

func TestExecutableIsKnownByItsContent(t *testing.T) {
	id := func(head, tail string) string {
		file := head + strings.Repeat(".", buildIDWithin) + tail
		id, err := contentID(strings.NewReader(file))
		must(t, err)
		return string(id)
	}
	buildID := strings.Repeat("/"+strings.Repeat("x", 20), 4)[1:]
	if got := id(noteMark+buildID, ""); got != buildID {
		t.Errorf("got the build ID %q", got)
	}
	if id(noteMark+"redacted", "a") == id(noteMark+"redacted", "b") {
		t.Error("binaries without a build ID are not told apart")
	}
	own, err := executableID()
	if err != nil || len(own) != buildIDSize {
		t.Errorf("this test's build ID is %q, %v", own, err)
	}
}

func TestClearRemovesOnlyEntries(t *testing.T) {
	c := newCache(t)
	must(t, Clear(filepath.Join(c.root, "missing")))
	c.Put(Key{1}, []byte("entry"))
	other := filepath.Join(c.Objects(), "notes.txt")
	must(t, os.WriteFile(other, nil, 0o600))
	must(t, Clear(c.root))
	if _, err := os.Stat(other); err != nil || has(c, Key{1}) {
		t.Errorf("entry kept: %v; other file: %v", has(c, Key{1}), err)
	}
}
