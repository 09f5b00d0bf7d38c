package debugger

import (
	"cmp"
	"errors"
	"go/ast"
	"regexp"
	"strings"
	"sync/atomic"
)

// A BreakpointID numbers a breakpoint, from 1.
type BreakpointID int

// A Breakpoint is what a client asks for. All but its line or its function is optional.
type Breakpoint struct {
	Line     int
	Function string // such as "main.run", "run" or "(*Server).Close"

	Condition string // a boolean expression
	Hits      string // a test of how often the condition has held, such as "3", "> 3" or "% 3"
	Message   string // to be logged in place of a stop, with expressions in braces
}

// A Placement says what has become of a breakpoint.
type Placement struct {
	ID   BreakpointID
	Line int   // where it is, which may be another line than was asked for
	Err  error // nil if it has a place in some program
}

// ErrNoCode is the error of a breakpoint that has no place in any program.
var ErrNoCode = errors.New("no loaded code can reach this place")

type breakpoint struct {
	Breakpoint
	file      clientFile
	placement Placement
	counts    func(hits int64) bool // nil if Hits makes no sense
	hits      atomic.Int64
}

// SetBreakpoints replaces those of a file or, if path is empty, those on functions. They
// also apply to the programs that are compiled later.
func (d *Debugger) SetBreakpoints(path string, wanted []Breakpoint) []Placement {
	d.placing.Lock()
	defer d.placing.Unlock()
	file := newClientFile(path)
	list := make([]*breakpoint, len(wanted))
	for i, w := range wanted {
		d.lastID++
		b := &breakpoint{Breakpoint: w, file: file}
		var err error
		b.counts, err = parseHits(w.Hits)
		b.placement = Placement{ID: d.lastID, Line: w.Line, Err: cmp.Or(err, ErrNoCode)}
		// A client sends all of a file's breakpoints when one of them changes.
		for _, old := range d.breakpoints[path] {
			if old.Breakpoint == w {
				b.hits.Store(old.hits.Load())
			}
		}
		list[i] = b
	}

	// The new ones go in before the old ones come out, so that running code misses none that stays.
	old := d.breakpoints[path]
	d.breakpoints[path] = list
	for _, p := range d.livePrograms() {
		for _, b := range list {
			b.place(p)
		}
		p.removeTraps(old)
	}
	placements := make([]Placement, len(list))
	for i, b := range list {
		placements[i] = b.placement
	}
	return placements
}

func (d *Debugger) clearBreakpoints() {
	d.placing.Lock()
	defer d.placing.Unlock()
	for _, p := range d.livePrograms() {
		for _, list := range d.breakpoints {
			p.removeTraps(list)
		}
	}
	clear(d.breakpoints)
}

// placeAll sets the breakpoints in a new program. The caller holds d.placing.
func (d *Debugger) placeAll(p *program) {
	for _, list := range d.breakpoints {
		for _, b := range list {
			before := b.placement
			b.place(p)
			if b.placement.Line != before.Line || before.Err == ErrNoCode && b.placement.Err != ErrNoCode {
				d.tell(func(c Client) { c.Changed(b.placement) })
			}
		}
	}
}

func (p *program) removeTraps(breakpoints []*breakpoint) {
	doomed := make(map[*breakpoint]bool)
	for _, b := range breakpoints {
		doomed[b] = true
	}
	for _, fn := range *p.funcs.Load() {
		for i := range fn.sites {
			if t := fn.sites[i].trap.Load(); t != nil && doomed[t.breakpoint] {
				fn.sites[i].trap.Store(nil)
			}
		}
	}
}

// place sets b's traps in p. A site where its expressions do not compile gets none: on the line
// of a for statement, the loop's variable is in scope at only one of the two.
func (b *breakpoint) place(p *program) {
	if b.counts == nil {
		return
	}
	for _, s := range b.sitesIn(p) {
		t, err := b.newTrap(s)
		switch {
		case err == nil:
			s.trap.Store(t)
			b.placement.Line = s.line
			b.placement.Err = nil
		case b.placement.Err != nil:
			b.placement.Err = err
		}
	}
}

// sitesIn returns the sites that b stands for.
func (b *breakpoint) sitesIn(p *program) (sites []*site) {
	funcs := *p.funcs.Load()
	if b.Function != "" {
		for _, fn := range funcs {
			if len(fn.sites) > 0 && fn.hasName(b.Function) {
				sites = append(sites, &fn.sites[0])
			}
		}
		return sites
	}
	if sites := b.sitesOn(b.Line, funcs); sites != nil {
		return sites
	}
	if fn := b.innermostOf(funcs); fn != nil {
		return b.sitesOn(b.nearestLine(fn), funcs)
	}
	return nil
}

// sitesOn returns the sites on a line of b's file. Line directives can put those of any function there.
func (b *breakpoint) sitesOn(line int, funcs []*function) (sites []*site) {
	for _, fn := range funcs {
		for i := range fn.sites {
			if s := &fn.sites[i]; s.line == line && b.file.is(s.source) {
				sites = append(sites, s)
			}
		}
	}
	return sites
}

// innermostOf returns the function that has b's line, or nil.
func (b *breakpoint) innermostOf(funcs []*function) (innermost *function) {
	for _, fn := range funcs {
		surrounds := fn.start.line <= b.Line && b.Line <= fn.endLine && b.file.is(fn.start.source)
		if surrounds && (innermost == nil || fn.Syntax.Pos() > innermost.Syntax.Pos()) {
			innermost = fn
		}
	}
	return innermost
}

// nearestLine returns the first line of the statement that goes on over b's line, or else of the next one. It is 0 if fn has neither.
func (b *breakpoint) nearestLine(fn *function) (line int) {
	for i := range fn.sites {
		s := &fn.sites[i]
		if s.endLine >= b.Line && b.file.is(s.source) && (line == 0 || s.line < line) {
			line = s.line
		}
	}
	return line
}

// decorations matches what a user may leave out of a function's name: type arguments, and the "(*" and ")" of a receiver.
var decorations = regexp.MustCompile(`\[.*\]|[(*)]`)

// hasName reports whether name is that of fn, or a whole last part of it.
func (fn *function) hasName(name string) bool {
	if _, isLoop := fn.Syntax.(*ast.RangeStmt); isLoop {
		return false
	}
	full := "/" + decorations.ReplaceAllString(fn.Name, "")
	name = decorations.ReplaceAllString(name, "")
	return strings.HasSuffix(full, "/"+name) || strings.HasSuffix(full, "."+name)
}
