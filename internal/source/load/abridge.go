package load

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/graftgo/graft/internal/source/edit"
)

// A reading says how much of each file a revision parses.
type reading uint8

const (
	abridgedFiles reading = iota // which is quick, but may fail for no fault of the source
	wholeFiles
)

var errAbridged = errors.New("the revision needs a part of a file that it has left out")

// An original is the text of a source before it was abridged.
type original struct {
	text []byte
	*edit.Abridgement
}

// abridge takes the bodies that the program has already out of a file that is yet to be parsed.
func (c *change) abridge(s *source, how reading) {
	var old []*edit.Decl
	// A line directive in one body holds for all that follows.
	if how == abridgedFiles && !hasLineDirectives(s.text) {
		for _, d := range c.decls {
			if d.File == filepath.ToSlash(s.name) && d.Directives == "" {
				old = append(old, d)
			}
		}
		slices.SortFunc(old, func(a, b *edit.Decl) int { return a.Line - b.Line })
	}
	abridged := edit.Abridge(s.text, old)
	c.originals[s] = original{s.text, abridged}
	s.text = abridged.Text
}
