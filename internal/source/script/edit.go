package script

import (
	"bytes"
	"maps"
	"slices"
)

// Edit returns the text with the given version for each module path. A line whose
// module has none is removed, and new lines go after the last that there is.
func (f *File) Edit(versions map[string]string) []byte {
	var text []byte
	copied := 0 // how much of f.Text is dealt with
	replace := func(start, end int, with string) {
		text = append(text, f.Text[copied:start]...)
		text = append(text, with...)
		copied = end
	}
	for _, line := range f.Lines {
		version, ok := versions[line.Path]
		if ok {
			start := f.versionOffset(line)
			replace(start, start+len(line.Version.Version), version)
		} else {
			start, end := f.extent(line)
			replace(start, end, "")
		}
	}
	at := f.insertionPoint()
	replace(at, at, f.newLines(versions, at))
	return append(text, f.Text[copied:]...)
}

// versionOffset returns where the version in a line starts.
func (f *File) versionOffset(line Line) int {
	at := line.Pos.Offset + len(directive)
	at += bytes.Index(f.Text[at:], []byte(line.Path)) + len(line.Path)
	return at + bytes.Index(f.Text[at:], []byte(line.Version.Version))
}

// extent returns the bytes to remove with a line: the comment and its indentation, and
// the line's end unless another comment stands before it.
func (f *File) extent(line Line) (start, end int) {
	before := bytes.TrimRight(f.Text[:line.Pos.Offset], " \t")
	end = f.nextLine(line.Pos.Offset)
	if bytes.HasSuffix(before, []byte("*/")) {
		end = len(bytes.TrimRight(f.Text[:end], "\r\n"))
	}
	return len(before), end
}

// nextLine returns the start of the line after the one that has the given offset.
func (f *File) nextLine(offset int) int {
	_, rest, _ := bytes.Cut(f.Text[offset:], []byte("\n"))
	return len(f.Text) - len(rest)
}

// insertionPoint returns where new lines go: with the others, or else as near the top as they can.
func (f *File) insertionPoint() int {
	if n := len(f.Lines); n > 0 {
		return f.nextLine(f.Lines[n-1].Pos.Offset)
	}
	first := bytes.TrimPrefix(f.Text, []byte(byteOrderMark))
	if bytes.HasPrefix(first, []byte("#!")) {
		return f.nextLine(0)
	}
	return len(f.Text) - len(first)
}

// newLines returns the text to insert at the given offset, for the modules that have no line.
func (f *File) newLines(versions map[string]string, at int) string {
	newline := "\n"
	if bytes.HasSuffix(f.Text[:f.nextLine(0)], []byte("\r\n")) {
		newline = "\r\n"
	}
	var lines string
	for _, path := range slices.Sorted(maps.Keys(versions)) {
		if _, ok := f.find(path); !ok {
			lines += RequireLine(path, versions[path]) + newline
		}
	}
	before := bytes.TrimPrefix(f.Text[:at], []byte(byteOrderMark))
	switch {
	case lines == "":
		return ""
	case len(before) > 0 && !bytes.HasSuffix(before, []byte("\n")):
		return newline + lines // the file ends without one
	case f.Lines == nil && bytes.HasPrefix(f.Text[at:], []byte("/")):
		return lines + newline // or they would join the comment that follows, and gofmt would move them
	}
	return lines
}

// RequireLine returns the line by which a script requires a module, with no line break.
func RequireLine(path, version string) string { return directive + " " + path + " " + version }
