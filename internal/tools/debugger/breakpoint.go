package debugger

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"regexp"
	"strconv"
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
	Line int   // where it is, which may be further down than was asked for
	Err  error // nil if it has a place in some program
}

var errNoCode = errors.New("no loaded code can reach this place")

type breakpoint struct {
	Breakpoint
	file      clientFile
	placement Placement
	counts    func(hits int64) bool // nil if Hits makes no sense
	hits      atomic.Int64
}

// A trap is a breakpoint at one site. In each instance of a generic function, its expressions are other code.
type trap struct {
	*breakpoint
	condition *expression // nil if there is none
	message   []messagePart
}

// A messagePart is some text, and then the value of an expression if there is one.
type messagePart struct {
	text       string
	expression *expression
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
		b.placement = Placement{ID: d.lastID, Line: w.Line, Err: cmp.Or(err, errNoCode)}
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
			if b.placement.Line != before.Line || before.Err == errNoCode && b.placement.Err != errNoCode {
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

// sitesIn returns the sites of b's line or, if that has none, of the next line in its function that has some.
func (b *breakpoint) sitesIn(p *program) (sites []*site) {
	for _, fn := range *p.funcs.Load() {
		if b.Function != "" {
			if len(fn.sites) > 0 && fn.hasName(b.Function) {
				sites = append(sites, &fn.sites[0])
			}
			continue
		}
		// Line directives can give any statement a place outside its function.
		surrounds := fn.start.line <= b.Line && b.Line <= fn.endLine
		for i := range fn.sites {
			s := &fn.sites[i]
			switch {
			case s.line < b.Line, s.line > b.Line && !surrounds, !b.file.is(s.source):
			case sites == nil || s.line < sites[0].line:
				sites = []*site{s}
			case s.line == sites[0].line:
				sites = append(sites, s)
			}
		}
	}
	return sites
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

func (b *breakpoint) newTrap(s *site) (_ *trap, err error) {
	t := &trap{breakpoint: b}
	p := s.fn.program
	if strings.TrimSpace(b.Condition) != "" {
		t.condition, err = p.compile(s, b.Condition)
		if err != nil {
			return nil, err
		}
		if !t.condition.isBoolean {
			return nil, fmt.Errorf("the condition %s is not a boolean", b.Condition)
		}
	}
	for rest := b.Message; rest != ""; {
		var part messagePart
		var text string
		part.text, text, rest = cutBraces(rest)
		if text != "" {
			part.expression, err = p.compile(s, text)
			if err != nil {
				return nil, err
			}
		}
		t.message = append(t.message, part)
	}
	return t, nil
}

// cutBraces cuts s around its first pair of braces, within which others may nest.
func cutBraces(s string) (before, inside, after string) {
	before, rest, _ := strings.Cut(s, "{")
	depth := 1
	for i, c := range rest {
		switch c {
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 {
			return before, rest[:i], rest[i+1:]
		}
	}
	return s, "", ""
}

// parseHits returns the test that the text of Breakpoint.Hits stands for.
func parseHits(text string) (func(hits int64) bool, error) {
	text = strings.ReplaceAll(text, " ", "")
	if text == "" {
		return func(int64) bool { return true }, nil
	}
	digits := strings.TrimLeft(text, "<=>!%")
	n, err := strconv.ParseInt(digits, 10, 64)
	tests := map[string]func(hits int64) bool{
		"":   func(hits int64) bool { return hits == n },
		"==": func(hits int64) bool { return hits == n },
		"!=": func(hits int64) bool { return hits != n },
		"<":  func(hits int64) bool { return hits < n },
		"<=": func(hits int64) bool { return hits <= n },
		">":  func(hits int64) bool { return hits > n },
		">=": func(hits int64) bool { return hits >= n },
		"%":  func(hits int64) bool { return n != 0 && hits%n == 0 },
	}
	test := tests[strings.TrimSuffix(text, digits)]
	if err != nil || test == nil {
		return nil, fmt.Errorf("the hit condition %q is not a number, with or without one of == != < <= > >= %%", text)
	}
	return test, nil
}

// spring is called by the goroutine that has reached the trap. It returns the stop to make, or nil.
func (t *trap) spring(f *frame) *Stop {
	here := Frame{f, f.site.Load()}
	stop := &Stop{Reason: AtBreakpoint, Breakpoint: t.placement.ID}
	if t.condition != nil {
		results, err := here.runHere(t.condition)
		if err != nil {
			stop.Err = fmt.Errorf("the condition %s has failed: %w", t.Condition, err)
			return stop
		}
		if !results[0].Bool() {
			return nil
		}
	}
	if !t.counts(t.hits.Add(1)) {
		return nil
	}
	if t.message == nil {
		return stop
	}

	var text strings.Builder
	for _, part := range t.message {
		text.WriteString(part.text)
		if part.expression == nil {
			continue
		}
		results, err := here.runHere(part.expression)
		if err != nil {
			fmt.Fprintf(&text, "<%v>", err)
		} else {
			text.WriteString(part.expression.variable(results).Summary())
		}
	}
	f.instance.debugger.tell(func(c Client) { c.Log(text.String()) })
	return nil
}
