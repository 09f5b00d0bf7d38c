//go:build unix

package private

import (
	"io/fs"
	"os"
	"syscall"
)

func owner(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

// onlyMine reports whether only this user can write to a file.
func onlyMine(info fs.FileInfo) bool {
	const writableByOthers = 0o022
	return owner(info) == os.Geteuid() && info.Mode()&writableByOthers == 0
}

// anotherUsers reports whether a file belongs neither to this user nor to the system.
func anotherUsers(info fs.FileInfo) bool { return owner(info) != os.Geteuid() && owner(info) != 0 }
