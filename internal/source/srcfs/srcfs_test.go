package srcfs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTextLimits(t *testing.T) {
	dir := t.TempDir()
	name := filepath.Join(dir, "data.go")
	if err := os.WriteFile(name, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	resize := func(size int64) {
		if err := os.Truncate(name, size); err != nil {
			t.Fatal(err)
		}
	}

	resize(maxFSText + 1)
	if text, err := (Tree{}).ReadText(name); err != nil || len(text) != maxFSText+1 {
		t.Errorf("read %d bytes from the operating system: %v", len(text), err)
	}
	if _, err := Of(os.DirFS(dir)).ReadText("data.go"); err == nil || !strings.Contains(err.Error(), "limit is 32 MB") {
		t.Errorf("from an fs.FS: got %v", err)
	}
	resize(MaxText + 1)
	if _, err := (Tree{}).ReadText(name); err == nil || !strings.Contains(err.Error(), "limit is 128 MB") {
		t.Errorf("from the operating system: got %v", err)
	}
}
