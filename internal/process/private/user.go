package private

import (
	"os"
	"path/filepath"
)

// UserDir returns Graft's directory among the user's caches, which need not exist yet.
func UserDir() (string, error) {
	caches, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(caches, "graft"), nil
}
