//go:build !unix

package system

import "os"

// disregarded lists the signals that have no effect on a Go program which has not asked for them.
var disregarded []os.Signal
