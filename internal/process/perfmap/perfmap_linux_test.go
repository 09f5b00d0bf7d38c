package perfmap

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCreateFollowsNoLink(t *testing.T) {
	dir := t.TempDir()
	other, name := filepath.Join(dir, "other"), filepath.Join(dir, "perf-1.map")
	if err := os.WriteFile(other, []byte("kept"), 0o666); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(other, name); err != nil {
		t.Fatal(err)
	}
	file, err := create(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	file.WriteString("names")

	if text, _ := os.ReadFile(other); string(text) != "kept" {
		t.Errorf("the link's target holds %q", text)
	}
	if info, _ := os.Lstat(name); info.Mode() != 0o600 {
		t.Errorf("the map has mode %v", info.Mode())
	}
}
