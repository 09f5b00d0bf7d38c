// Package cover measures which statements a package's tests run, in the blocks that
// "go test -cover" has.
//
// [Instrument] adds a call to the start of each block, and a file with the counters:
//
//	func abs(x int) int {          func abs(x int) int {_graftCount(0);/*line :3:22*/
//		if x < 0 {                     if x < 0 {_graftCount(1);/*line :4:12*/
//			return -x                      return -x
//		}                              }
//		return x                       _graftCount(2);/*line :7:2*/return x
//	}                              }
//
// The line directives keep every token at its position. The result is ordinary source,
// so the compiler knows nothing of coverage, and the cache tells the two apart by content.
// The new file hands its counters to [Register], and a [Run] reports on them.
package cover

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/source/load"
	"github.com/graftgo/graft/internal/source/modules"
)

// A Mode says what a counter holds. It is the value of -covermode.
type Mode string

const (
	Set    Mode = "set"    // whether the block has run
	Count  Mode = "count"  // how often
	Atomic Mode = "atomic" // the same, and right when goroutines run it at once
)

// updates has the statement by which each mode counts a run of block i.
//
// Even Count is atomic. On amd64, gc increments a counter in one instruction. We would load and store it, and
// a goroutine that is preempted in between would undo all that the others have counted meanwhile.
var updates = map[Mode]string{
	Set:    "_graftCounts[i] = 1",
	Count:  "_graftAtomic.AddUint32(&_graftCounts[i], 1)",
	Atomic: "_graftAtomic.AddUint32(&_graftCounts[i], 1)",
}

// ParseMode returns the mode of that name.
func ParseMode(name string) (Mode, error) {
	if updates[Mode(name)] == "" {
		return "", errors.New(`valid modes are "set", "count", or "atomic"`)
	}
	return Mode(name), nil
}

// HostPackage returns what instrumented code imports from this package.
func HostPackage() *host.Package { return host.New(ownPath(), map[string]any{"Register": Register}) }

func ownPath() string { return reflect.TypeFor[Mode]().PkgPath() }

// A Selection is the packages to instrument. It is a [load.Rewriter].
type Selection struct {
	Mode        Mode
	ImportPaths map[string]string // by directory
}

func (s *Selection) Selects(pkg modules.Location) bool { return s.ImportPaths[pkg.Dir] != "" }

func (s *Selection) Rewrite(pkg modules.Location, files []load.File) []load.File {
	return Instrument(s.ImportPaths[pkg.Dir], files, s.Mode)
}

// Describe returns the blocks of the package that has the given files, none of which has run.
func Describe(importPath string, files []load.File) Package {
	return survey(importPath, files).table()
}

// Instrument returns the files of a package with counters in them.
func Instrument(importPath string, files []load.File, mode Mode) []load.File {
	p := survey(importPath, files)
	if p.blocks == nil {
		return files
	}
	table := p.table()
	for i, b := range p.blocks {
		b.file.insert(b.counterAt, fmt.Sprintf("_graftCount(%d);", i))
	}
	counters := load.File{
		Name: filepath.Join(filepath.Dir(files[0].Name), "_cover.go"),
		Text: fmt.Appendf(nil, countersFile, p.name, ownPath(), len(p.blocks), importPath, table.Blocks, p.funcs, updates[mode]),
	}

	// The counters come first. Otherwise a variable whose initialiser calls a function
	// would have to wait for them, and be initialised out of its turn.
	result := []load.File{counters}
	for _, f := range p.files {
		result = append(result, load.File{Name: f.Name, Text: f.edited()})
	}
	return result
}

const countersFile = `package %s

import _graftCover %q
import _graftAtomic "sync/atomic"

var _graftCounts [%d]uint32
var _ = _graftCover.Register(%q, %q, %d, _graftCounts[:])
var _ _graftAtomic.Uint32

func _graftCount(i int) { %s }
`

// A surveyed is a package whose blocks have been found.
type surveyed struct {
	importPath, name string
	files            []*file
	blocks           []block // in the order of a profile
	funcs            int     // declarations, and literals outside them
	spans            map[span]bool
}

// survey finds the blocks in the files of a package. Those of its tests have none, nor have
// those that the loader will leave out or refuse.
func survey(importPath string, files []load.File) *surveyed {
	p := &surveyed{importPath: importPath, spans: make(map[span]bool)}
	for _, source := range files {
		f := &file{File: source, pkg: p}
		p.files = append(p.files, f)
		if strings.HasSuffix(f.Name, "_test.go") {
			continue
		}
		fset := token.NewFileSet()
		syntax, err := parser.ParseFile(fset, f.Name, f.Text, parser.SkipObjectResolution)
		if err != nil || load.LeavesOut(syntax) {
			continue
		}
		p.name = cmp.Or(p.name, syntax.Name.Name)
		f.lines = fset.File(syntax.FileStart)
		ast.Inspect(syntax, f.findFuncs)
	}
	slices.SortStableFunc(p.blocks, func(a, b block) int {
		return cmp.Or(
			strings.Compare(a.fileName, b.fileName),
			a.startLine-b.startLine, a.endLine-b.endLine,
			a.startColumn-b.startColumn, a.endColumn-b.endColumn,
			a.statements-b.statements,
		)
	})
	return p
}

func (p *surveyed) table() Package {
	var text strings.Builder
	for _, b := range p.blocks {
		fmt.Fprintf(&text, "%s:%d.%d,%d.%d %d\n", b.fileName, b.startLine, b.startColumn, b.endLine, b.endColumn, b.statements)
	}
	return Package{ImportPath: p.importPath, Blocks: text.String()}
}

// A file is one that is being instrumented.
type file struct {
	load.File
	pkg        *surveyed
	lines      *token.File
	insertions []insertion
	reportedAs string // the file's name in a profile, for the current function
}

type insertion struct {
	at   token.Pos
	text string
}

func (f *file) insert(at token.Pos, text string) {
	f.insertions = append(f.insertions, insertion{at, text})
}

// edited returns the text with its insertions. Those at one place keep their order.
func (f *file) edited() []byte {
	slices.SortStableFunc(f.insertions, func(a, b insertion) int { return cmp.Compare(a.at, b.at) })
	var out bytes.Buffer
	copied := 0
	for _, in := range f.insertions {
		offset := f.lines.Offset(in.at)
		out.Write(f.Text[copied:offset])
		copied = offset
		out.WriteString(in.text)
		// After a line directive with no column, there are no columns to restore.
		if p := f.lines.Position(in.at); p.Column > 0 {
			fmt.Fprintf(&out, "/*line :%d:%d*/", p.Line, p.Column)
		}
	}
	out.Write(f.Text[copied:])
	return out.Bytes()
}
