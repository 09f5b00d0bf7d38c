package load

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/graftgo/graft/internal/object"
)

// An Input is something besides its source files that a package has been compiled from.
// Which those are shows only as it is checked and assembled, so they cannot be in its key.
type Input struct {
	Kind InputKind
	Name string
	Sum  object.Key // zero if it could not be read
}

// An InputKind says what the name of an [Input] is.
type InputKind uint8

const (
	embedPattern InputKind = iota // the sum is of the names that it matches
	embeddedFile
	headerFile // that assembly includes
)

// An inputLog collects the inputs of a package. A nil log collects nothing.
type inputLog struct {
	mu     sync.Mutex // files are assembled side by side
	inputs []Input
}

func (log *inputLog) add(kind InputKind, name string, content []byte, err error) {
	if log == nil {
		return
	}
	in := Input{Kind: kind, Name: name}
	if err == nil {
		in.Sum = object.KeyOf(content)
	}
	log.mu.Lock()
	defer log.mu.Unlock()
	log.inputs = append(log.inputs, in)
}

// sorted returns the inputs without repeats. If a file has changed between two reads, it is there twice.
func (log *inputLog) sorted() []Input {
	slices.SortFunc(log.inputs, func(a, b Input) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(log.inputs)
}

// Inputs returns those of the package, once it has been compiled.
func (c *Checked) Inputs() []Input { return c.unit.inputs.sorted() }

// HasInputs reports whether the inputs of a package with n's key are the same for n.
func (n *Node) HasInputs(inputs []Input) bool {
	c := checker{n.g.l, &unit{Location: n.unit.Location, inputs: new(inputLog)}}
	for _, in := range inputs {
		// Each of these notes what it finds, errors included.
		switch in.Kind {
		case embedPattern:
			_, _ = c.matchEmbedded(in.Name)
		case embeddedFile:
			_, _ = c.readEmbeddedFile(in.Name)
		case headerFile:
			_, _, _ = c.readHeader(in.Name)
		}
	}
	return slices.Equal(c.inputs.inputs, inputs)
}

// matchEmbedded is matchEmbed, noted as an input.
func (c checker) matchEmbedded(pattern string) ([]string, error) {
	names, err := c.matchEmbed(pattern)
	c.inputs.add(embedPattern, pattern, []byte(strings.Join(names, "\x00")), err)
	return names, err
}

// readEmbeddedFile reads a file by its path from the package's directory.
func (c checker) readEmbeddedFile(name string) ([]byte, error) {
	data, err := c.tree.ReadFile(filepath.Join(c.Dir, name), maxEmbed)
	c.inputs.add(embeddedFile, name, data, err)
	return data, err
}
