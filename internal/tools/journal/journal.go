// Package journal writes a session of the REPL out as a Go program that does the same.
//
// The REPL allows what Go does not: a name is declared again, a function sees the variables of
// statements, nothing has to be used or imported. So the text alone will not do, and a [Journal]
// keeps the meaning of each name too. An earlier meaning that is still needed gets a name of its own:
//
//	> rate := 2                             var rate_1 int
//	> func cost() int { return rate }       var rate int
//	> cost()                                func cost_1() int { return rate_1 }
//	> rate := 3                             func cost() int   { return rate }
//	> s := "x"                              func main() {
//	                                            rate_1 = 2
//	                                            fmt.Println(cost_1())
//	                                            rate = 3
//	                                            s := "x"
//	                                            _ = s
//	                                        }
//
// The work has five stages:
//
//	entity.go     which objects are one thing, and which declarations are needed
//	variable.go   which variables must be at package level
//	names.go      a name for each thing
//	write.go      the text
//	unused.go     what Go wants to be used
package journal

import (
	"errors"
	"fmt"
	"go/format"
	"go/types"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/graftgo/graft/internal/tools/repl"
)

// A Journal has the inputs that have run to their end. The zero value is empty. It is safe for concurrent use.
type Journal struct {
	mu           sync.Mutex
	entries      []*entry
	continues    map[types.Object]types.Object // see repl.Record
	blankImports []string
}

// An entry is a declaration or a statement.
type entry struct {
	repl.Piece
	input int  // tells the inputs apart
	quiet bool // its value is not to be printed
}

// Add appends an input. If quiet is set, a command has taken its values, and the program will not print them.
func (j *Journal) Add(r *repl.Record, quiet bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	input := len(j.entries)
	for _, p := range r.Pieces {
		j.entries = append(j.entries, &entry{Piece: p, input: input, quiet: quiet})
	}
	if j.continues == nil {
		j.continues = make(map[types.Object]types.Object)
	}
	maps.Copy(j.continues, r.Continues)
	j.blankImports = append(j.blankImports, r.BlankImports...)
}

// A Program is the text of a package main.
type Program struct {
	Text    string
	Imports []string // paths
	Notes   []string // how it differs from the session
}

// Program writes out the session. The function check type-checks a file.
//
// A few sessions cannot be said in Go, such as one in which a type implements an interface and later,
// with a method declared again, does not. What check objects to is left out, with a note.
func (j *Journal) Program(check func(text string) (repl.Findings, error)) (Program, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	omitted := make(map[*entry]bool)
	var notes []string
	for {
		p := newPlan(j, omitted)
		f := p.write()
		found, err := check(f.String())
		if err != nil {
			return Program{}, fmt.Errorf("the program does not compile: %w", err)
		}
		mistakes := found.Mistakes
		if mistakes == nil {
			text, err := finish(f.String(), found.Unused)
			return Program{Text: text, Imports: f.imports, Notes: slices.Concat(p.notes, notes)}, err
		}

		before := len(omitted)
		for _, m := range mistakes {
			e := f.entryAt[m.Pos.Line]
			if e != nil && !omitted[e] {
				omitted[e] = true
				notes = append(notes, fmt.Sprintf("left out: %s: %s", e.summary(), m.Msg))
			}
		}
		if len(omitted) == before {
			return Program{}, errors.New("the program does not compile: " + mistakes[0].Msg)
		}
	}
}

// finish makes a file without mistakes into one that Go accepts, and formats it.
func finish(text string, unused []int) (string, error) {
	text, err := useUnused(text, unused)
	if err != nil {
		return "", err
	}
	formatted, err := format.Source([]byte(text))
	return string(formatted), err
}

// summary returns the first line of e that is no comment.
func (e *entry) summary() string {
	for line := range strings.Lines(e.Text) {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "//") {
			return line
		}
	}
	return ""
}
