package image

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Compiled code calls these in place of the iterators of packages strings and bytes.
// Each finds the piece s[from:to] that comes at or after the offset at, and the offset
// for the next call. If there are no more pieces, from is negative. All take a separator,
// although some need none.
//
//	cutBefore("a,b", ",", 0)    0, 1, 2
//	cutBefore("a,b", ",", 2)    2, 3, 4
//	cutBefore("a,b", ",", 4)    -1

// cutLine is a step of strings.Lines.
func cutLine(s, _ string, at int) (from, to, next int) {
	if at >= len(s) {
		return -1, 0, 0
	}
	return cutAfter(s, "\n", at)
}

// cutBefore is a step of strings.SplitSeq. An empty separator splits s into runes.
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
	// The last piece may be empty, so only an offset past the end means that it has been taken.
	return at, len(s), len(s) + 1
}

// cutAfter is a step of strings.SplitAfterSeq, whose pieces end with the separator.
func cutAfter(s, sep string, at int) (from, to, next int) {
	from, _, next = cutBefore(s, sep, at)
	return from, min(next, len(s)), next
}

// cutField is a step of strings.FieldsSeq.
func cutField(s, _ string, at int) (from, to, next int) {
	from = -1
	for at < len(s) {
		r, n := utf8.DecodeRuneInString(s[at:])
		// This is unicode.IsSpace, with ASCII tested in line for speed.
		space := r == ' ' || uint32(r-'\t') <= '\r'-'\t' || r >= utf8.RuneSelf && unicode.IsSpace(r)
		switch {
		case space && from >= 0:
			return from, at, at + n
		case !space && from < 0:
			from = at
		}
		at += n
	}
	return from, at, at
}

// cutFieldFunc is a step of strings.FieldsFuncSeq.
func cutFieldFunc(s string, separates func(rune) bool, at int) (from, to, next int) {
	from = -1
	for at < len(s) {
		r, n := utf8.DecodeRuneInString(s[at:])
		isSeparator := separates(r)
		if isSeparator && from >= 0 {
			return from, at, at + n
		}
		if !isSeparator && from < 0 {
			from = at
		}
		at += n
	}
	return from, at, at
}
