package srcfs

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Inputs is a transcript in the form that serves to follow its files as they change. It
// leaves out those of the module cache.
type Inputs struct {
	tree    Tree
	answers map[string][]note // by name
}

type note struct {
	question question
	answer   string
}

// InputsOf returns the files of t that a journal has been told about so far.
func InputsOf(j *Journal, t Tree) Inputs {
	script, _ := j.Transcript()
	in := Inputs{tree: t, answers: make(map[string][]note)}
	fields := strings.Split(string(script), "\x00")
	for ; len(fields) >= 2; fields = fields[2:] {
		q, name := question(fields[0][0]), fields[0][1:]
		if abs, err := filepath.Abs(name); err == nil && q != askStamp {
			in.answers[abs] = append(in.answers[abs], note{q, fields[1]})
		}
	}
	return in
}

// Names returns all the files and directories that were asked about.
func (in Inputs) Names() []string { return slices.Sorted(maps.Keys(in.answers)) }

// Has reports whether name is one of those.
func (in Inputs) Has(name string) bool { return in.answers[name] != nil }

// WasListed reports whether the entries of a directory were asked for.
func (in Inputs) WasListed(dir string) bool { return in.wasAsked(askList, dir) }

// WasRead reports whether the content of a file was.
func (in Inputs) WasRead(name string) bool { return in.wasAsked(askContent, name) }

func (in Inputs) wasAsked(q question, name string) bool {
	return slices.ContainsFunc(in.answers[name], func(n note) bool { return n.question == q })
}

// Differs reports whether a file is not as it was. Of a directory, the entries do not count.
func (in Inputs) Differs(name string) bool {
	r := replayer{tree: in.tree}
	return slices.ContainsFunc(in.answers[name], func(n note) bool {
		return n.question != askList && r.ask(n.question, name) != n.answer
	})
}

// MayConcern reports whether a load could come out otherwise because of a change to name.
func (in Inputs) MayConcern(name string) bool {
	return in.Has(name) || in.WasListed(filepath.Dir(name))
}

// HasSameFiles reports whether two loads have read the same files, and found the same in them.
func (in Inputs) HasSameFiles(other Inputs) bool { return maps.Equal(in.contents(), other.contents()) }

func (in Inputs) contents() map[string]string {
	contents := make(map[string]string)
	for name, notes := range in.answers {
		for _, n := range notes {
			if n.question == askContent {
				contents[name] += n.answer
			}
		}
	}
	return contents
}
