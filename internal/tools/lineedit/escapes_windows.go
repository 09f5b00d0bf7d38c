package lineedit

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableEscapes makes the console obey the sequences that the editor writes.
func enableEscapes(screen *os.File) (restore func()) {
	handle := windows.Handle(screen.Fd())
	var mode uint32
	if windows.GetConsoleMode(handle, &mode) != nil {
		return func() {}
	}
	windows.SetConsoleMode(handle, mode|windows.ENABLE_PROCESSED_OUTPUT|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING)
	return func() { windows.SetConsoleMode(handle, mode) }
}
