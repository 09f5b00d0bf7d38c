package load

import (
	"cmp"
	"fmt"
	"go/scanner"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An Error is one mistake in the source.
type Error struct {
	// Pos names the file as the go command would: relative to the working
	// directory if that is shorter. A mistake that belongs to no one line, such
	// as an empty directory, has the zero Pos.
	Pos token.Position

	// Msg may have further lines, each starting with a tab.
	Msg string
}

func (e *Error) Error() string {
	if e.Pos == (token.Position{}) {
		return e.Msg
	}
	return e.Pos.String() + ": " + e.Msg
}

// An ErrorList is the error of a program that does not compile. It holds at
// least one Error, in order of position.
type ErrorList []*Error

// maxShown is the number of errors after which gc gives up.
const maxShown = 10

// Error returns the first ten errors, one to a line.
func (list ErrorList) Error() string {
	var lines []string
	for _, e := range list[:min(len(list), maxShown)] {
		lines = append(lines, e.Error())
	}
	if len(list) > maxShown {
		tooMany := &Error{Pos: list[maxShown].Pos, Msg: "too many errors"}
		lines = append(lines, tooMany.Error())
	}
	return strings.Join(lines, "\n")
}

// Unwrap returns the elements, for errors.As.
func (list ErrorList) Unwrap() []error {
	errs := make([]error, len(list))
	for i, e := range list {
		errs[i] = e
	}
	return errs
}

// As lets errors.As find the list as a [scanner.ErrorList], the form that the API promises.
func (list ErrorList) As(target any) bool {
	converted, ok := target.(*scanner.ErrorList)
	if !ok {
		return false
	}
	*converted = nil
	for _, e := range list {
		converted.Add(e.Pos, e.Msg)
	}
	return true
}

// Sorted puts the list in order of position and drops repeats.
func (list ErrorList) Sorted() ErrorList {
	slices.SortStableFunc(list, func(a, b *Error) int {
		return cmp.Or(
			cmp.Compare(a.Pos.Filename, b.Pos.Filename),
			cmp.Compare(a.Pos.Line, b.Pos.Line),
			cmp.Compare(a.Pos.Column, b.Pos.Column),
		)
	})
	return slices.CompactFunc(list, func(a, b *Error) bool { return *a == *b })
}

// Errorf returns an error at pos, for later stages to report as the loader does.
func (p *Program) Errorf(pos token.Pos, format string, args ...any) *Error {
	return &Error{userPosition(p.Fset, pos), fmt.Sprintf(format, args...)}
}

// ErrorAtLine is Errorf for a file that is not Go source.
func ErrorAtLine(file string, line int, message string) *Error {
	return &Error{Pos: token.Position{Filename: shorten(file), Line: line}, Msg: message}
}

// userPosition returns pos as a message shows it.
func userPosition(fset *token.FileSet, pos token.Pos) token.Position {
	p := fset.Position(pos)
	p.Filename = shorten(p.Filename)
	return p
}

// shorten makes an absolute file name relative to the working directory, if
// that is shorter.
func shorten(name string) string {
	if !filepath.IsAbs(name) {
		return name
	}
	name = filepath.FromSlash(name)
	wd, err := os.Getwd()
	if err != nil {
		return name
	}
	rel, err := filepath.Rel(wd, name)
	if err != nil || len(rel) >= len(name) {
		return name
	}
	// As in the go command, a file in the working directory is ./name.
	if filepath.Dir(rel) == "." && rel != "." && rel != ".." {
		return "." + string(filepath.Separator) + rel
	}
	return rel
}
