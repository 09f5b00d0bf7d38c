package explain

import (
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/tools/diagram"
)

// A Report is the source of one package, with notes. Its JSON form is documented
// in docs/explain.md.
type Report struct {
	Package  string
	Files    []*File
	Listings []Listing `json:",omitempty"`

	lacks map[string]error // for each function that was to be listed and is not there
}

// Join returns the reports of several packages as one.
func Join(reports []*Report) *Report {
	all := new(Report)
	var packages []string
	for _, r := range reports {
		packages = append(packages, r.Package)
		all.Files = append(all.Files, r.Files...)
		for _, l := range r.Listings {
			// A package is compiled again with each of its importers.
			isSame := func(other Listing) bool { return other.Func == l.Func && other.Form == l.Form }
			if r.Package == "main" || !slices.ContainsFunc(all.Listings, isSame) {
				all.Listings = append(all.Listings, l)
			}
		}
	}
	all.Package = strings.Join(packages, ", ")
	return all
}

// A File is a source file, with its notes in order of position.
type File struct {
	Name  string
	Notes []*Note

	lines []string
	decls []int // the first line of each declaration, its comment included
}

// A Listing is the IR or the machine code of a function.
type Listing struct {
	Func, Form, Text string
}

// A Kind says what a note is about.
type Kind string

const (
	KindWarning    Kind = "warning"
	KindLoop       Kind = "loop"
	KindClosure    Kind = "closure"
	KindHeap       Kind = "heap"
	KindStack      Kind = "stack"
	KindConversion Kind = "conversion"
	KindAssertion  Kind = "assertion"
	KindCall       Kind = "call"
	KindInline     Kind = "inline"
)

// Kinds lists all kinds, in the order that notes at one position have.
var Kinds = []Kind{KindWarning, KindLoop, KindClosure, KindHeap, KindStack, KindConversion, KindAssertion, KindCall, KindInline}

// A Note is one decision of the compiler. Text and Details say it in words; the
// fields after them repeat the facts for programs.
type Note struct {
	Line, Column int
	Kind         Kind
	Func         string `json:",omitempty"` // the function that it is in; generic code has notes for each instance
	Text         string
	Details      []string `json:",omitempty"`

	Closure   *Closure   `json:",omitempty"`
	Object    *Object    `json:",omitempty"` // also a closure's funcval, or a conversion's copy
	Arguments []Argument `json:",omitempty"`

	diagram *diagram.Diagram
}

// A Closure is the layout of a funcval.
type Closure struct {
	Func     string
	Captures []Capture `json:",omitempty"`
}

// A Capture is a field of a funcval.
type Capture struct {
	Offset     int64
	Name, Type string
	ByRef      bool
}

// An Object is a variable or a value that needs an address.
type Object struct {
	Name  string
	Size  int64
	Fates []Fate // first in its own function, then in those that have that inlined
}

// A Fate is where an object lives in one compiled function.
type Fate struct {
	Func  string
	Place diagram.Place // Registers also stands for an object that is optimised away
	Why   []Step        `json:",omitempty"` // the reasons, if it is on the heap
}

// A Step is a link in the chain that takes an address to the heap.
type Step struct {
	File string
	Line int
	Text string
}

// An Argument is what a call copies for one parameter.
type Argument struct {
	Source, Type string
	Size         int64
	Registers    []string `json:",omitempty"` // none if it goes on the stack
	Offset       int64    `json:",omitempty"` // among the stack arguments
}
