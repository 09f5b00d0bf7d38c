//go:build !linux && !darwin && !windows

package console

import "os"

func keepNewlines(*os.File) {}

func enableEscapes(*os.File) (restore func()) { return func() {} }
