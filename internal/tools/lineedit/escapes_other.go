//go:build !windows

package lineedit

import "os"

func enableEscapes(*os.File) (restore func()) { return func() {} }
