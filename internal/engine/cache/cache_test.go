package cache

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"
)

func newCache(t *testing.T) Cache { return Cache{filepath.Join(t.TempDir(), "cache")} }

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
	c.Put(Key{1}, []byte("entry"))
	for _, dir := range []string{c.Root, c.Objects()} {
		must(t, os.Chmod(dir, 0o777))
		c.Put(Key{2}, []byte("entry"))
		if has(c, Key{1}) {
			t.Errorf("read although %s is open", dir)
		}
		must(t, os.Chmod(dir, 0o755))
		if !has(c, Key{1}) || has(c, Key{2}) {
			t.Errorf("written although %s is open", dir)
		}
	}
}

func TestCacheThatCannotBeMadeIsEmpty(t *testing.T) {
	c := newCache(t)
	must(t, os.WriteFile(c.Root, nil, 0o600))
	c.Put(Key{1}, []byte("entry"))
	if has(c, Key{1}) {
		t.Error("a file holds an entry")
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
	c.trim(2500)
	if !has(c, Key{0}) || has(c, Key{1}) || !has(c, Key{2}) {
		t.Error("the entry that was used longest ago should go, and no other")
	}
}

func TestClearRemovesOnlyEntries(t *testing.T) {
	c := newCache(t)
	must(t, c.Clear())
	c.Put(Key{1}, []byte("entry"))
	other := filepath.Join(c.Objects(), "notes.txt")
	must(t, os.WriteFile(other, nil, 0o600))
	must(t, c.Clear())
	if _, err := os.Stat(other); err != nil || has(c, Key{1}) {
		t.Errorf("entry kept: %v; other file: %v", has(c, Key{1}), err)
	}
}
