// Package object has what the compiler and the process agree on about compiled code.
package object

import (
	"fmt"
	"strings"
)

// Prefix returns a package's path as it starts the names of its symbols. The
// first dot after the last slash ends it, so any dot of its own there is escaped.
func Prefix(path string) string {
	last := strings.LastIndexByte(path, '/')
	var s strings.Builder
	for i := range len(path) {
		if c := path[i]; c <= ' ' || c >= 0x7f || c == '%' || c == '"' || c == '.' && i > last {
			fmt.Fprintf(&s, "%%%02x", c)
		} else {
			s.WriteByte(c)
		}
	}
	return s.String()
}
