package opt

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// An orderChecker follows the properties through the steps of a pipeline.
type orderChecker struct{ unmet []string }

// after returns what is sure to be true after s, if have is true before it.
func (c *orderChecker) after(s step, have property) property {
	switch s := s.(type) {
	case *pass:
		if missing := s.needs &^ have; missing != 0 {
			c.unmet = append(c.unmet, fmt.Sprintf("%s lacks the properties %#b", s.name, missing))
		}
		ran := have&s.keeps | s.makes
		if s.optional {
			return have & ran
		}
		return ran
	case sequence, stopIfUnchanged:
		for _, part := range s.parts() {
			have = c.after(part, have)
		}
		return have
	case ifChanged:
		have = c.after(s.pass, have)
		return have & c.after(s.cleanUp, have)
	case when, once:
		return have & c.after(s.parts()[0], have)
	case repeat, roundRobin:
		// The loop may end after any step, and each step may follow all the others.
		for {
			before := have
			for _, part := range s.parts() {
				have &= c.after(part, have)
			}
			if have == before {
				return have
			}
		}
	}
	panic(fmt.Sprintf("unknown kind of step %T", s))
}

func unmetNeeds(stages []step) string {
	var c orderChecker
	c.after(sequence(stages), 0)
	return strings.Join(c.unmet, "\n")
}

func TestPipelineOrder(t *testing.T) {
	if unmet := unmetNeeds(pipeline[:]); unmet != "" {
		t.Error(unmet)
	}
}

func TestWrongOrdersAreFound(t *testing.T) {
	late := pipeline[Late].(sequence)
	position := func(name string) int {
		return slices.IndexFunc(late, func(s step) bool {
			if parts := s.parts(); len(parts) > 0 {
				s = parts[0]
			}
			p, ok := s.(*pass)
			return ok && p.name == name
		})
	}
	// In each pair, the first pass must come before the second.
	for _, pair := range [][2]string{
		{"cycles", "prove"}, // whose clean-up resolves calls
		{"place", "peel"},
		{"peel", "guard"},
		{"abi", "barrier"},
		{"barrier", "address"},
		{"dead", "fault"},
	} {
		swapped := slices.Clone(late)
		i, j := position(pair[0]), position(pair[1])
		swapped[i], swapped[j] = swapped[j], swapped[i]
		stages := pipeline
		stages[Late] = swapped
		if unmetNeeds(stages[:]) == "" {
			t.Errorf("%s and %s can trade places", pair[0], pair[1])
		}
	}
}
