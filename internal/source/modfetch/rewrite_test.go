package modfetch

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFailedRewriteIsUndone(t *testing.T) {
	dir := t.TempDir()
	edited, created, stale := filepath.Join(dir, "edited"), filepath.Join(dir, "created"), filepath.Join(dir, "stale")
	for _, name := range []string{edited, stale} {
		if err := os.WriteFile(name, []byte("old"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	err := Rewrite(t.Context(),
		Edit{Name: edited, Old: []byte("old"), New: []byte("longer")},
		Edit{Name: created, New: []byte("new")},
		Edit{Name: stale, Old: []byte("older"), New: []byte("new")})
	if err == nil || exists(created) {
		t.Errorf("got error %v; the new file exists: %v", err, exists(created))
	}
	for _, name := range []string{edited, stale} {
		if text, _ := os.ReadFile(name); string(text) != "old" {
			t.Errorf("%s has %q", name, text)
		}
	}
}
