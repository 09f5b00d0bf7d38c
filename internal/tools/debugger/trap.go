package debugger

// This file decides what a goroutine does that has come to a breakpoint.

import (
	"fmt"
	"strconv"
	"strings"
)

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
	here := Frame{f, f.currentSite()}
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
