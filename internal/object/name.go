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

// SplitSymbol takes a linker's name apart: "a.b/c.(*T).M" is "a.b/c" and "(*T).M".
// The prefix of a name without a dot is the whole name.
func SplitSymbol(name string) (prefix, local string) {
	// The linker escapes any dot in the last element of an import path.
	dir := strings.LastIndexByte(name, '/') + 1
	last, local, _ := strings.Cut(name[dir:], ".")
	return name[:dir] + last, local
}
