package image

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Compiled code calls these in place of the iterators of packages strings and bytes.
// Each finds the piece of s that comes at or after an offset, and the offset for
// the next call. From is negative if there is none.

func cutLine(s, _ string, at int) (from, to, next int) {
	if at >= len(s) {
		return -1, 0, 0
	}
	return cutAfter(s, "\n", at)
}

func cutBefore(s, sep string, at int) (from, to, next int) {
	switch {
	case at > len(s) || at == len(s) && sep == "":
		return -1, 0, 0
	case sep == "":
		_, n := utf8.DecodeRuneInString(s[at:])
		return at, at + n, at + n
	}
	if i := strings.Index(s[at:], sep); i >= 0 {
		return at, at + i, at + i + len(sep)
	}
	return at, len(s), len(s) + 1
}

func cutAfter(s, sep string, at int) (from, to, next int) {
	from, _, next = cutBefore(s, sep, at)
	return from, min(next, len(s)), next
}

func cutField(s, _ string, at int) (from, to, next int) {
	from = -1
	for at < len(s) {
		r, n := utf8.DecodeRuneInString(s[at:])
		if space := r == ' ' || uint32(r-'\t') <= '\r'-'\t' || r >= utf8.RuneSelf && unicode.IsSpace(r); space && from >= 0 {
			return from, at, at + n
		} else if !space && from < 0 {
			from = at
		}
		at += n
	}
	return from, at, at
}
