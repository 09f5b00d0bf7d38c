package private

import (
	"os"
	"path/filepath"
	"testing"
)

func TestMakeDirLeavesAnotherUsersHomeAlone(t *testing.T) {
	home := t.TempDir()
	if err := MakeDir(filepath.Join(home, "mine", "graft")); err != nil {
		t.Fatal(err)
	}
	const nobody = 65534
	if os.Geteuid() != 0 || os.Chown(home, nobody, nobody) != nil {
		t.Skip("only root can give a directory away")
	}
	err := MakeDir(filepath.Join(home, "theirs", "graft"))
	if entries, _ := os.ReadDir(home); err == nil || len(entries) != 1 {
		t.Errorf("error %v, and the home has %v", err, entries)
	}
}
