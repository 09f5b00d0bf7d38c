//go:build linux || darwin

package console

import (
	"os"

	"golang.org/x/sys/unix"
)

// keepNewlines lets a raw terminal go on returning the carriage at each newline,
// for the goroutines that print while the user types.
func keepNewlines(screen *os.File) {
	if mode, err := unix.IoctlGetTermios(int(screen.Fd()), getMode); err == nil {
		mode.Oflag |= unix.OPOST
		unix.IoctlSetTermios(int(screen.Fd()), setMode, mode)
	}
}

func enableEscapes(*os.File) (restore func()) { return func() {} }
