package graft_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/graftgo/graft"
)

// Each of these calls becomes static only once loads are forwarded, which in a
// large function happens after the cycles of the call graph have been found.
func TestRunawayThroughCallResolvedLate(t *testing.T) {
	const decls = `
type machine struct {
	state func(*machine)
	next  interface{ step(*machine) }
	n     [4]int
}
func Run() { first(new(machine)) }
`
	work := strings.Repeat("m.n[0], m.n[1], m.n[2] = m.n[1]*3+m.n[2], m.n[2]*5+m.n[3], m.n[3]*7+m.n[0]\n", 20)
	for name, cycle := range map[string]string{
		"itself":    "func first(m *machine) { WORK m.state = first; m.state(m) }",
		"mutual":    "func first(m *machine) { WORK m.state = second; m.state(m) }\nfunc second(m *machine) { WORK first(m) }",
		"interface": "func first(m *machine) { m.step(m) }\nfunc (*machine) step(m *machine) { WORK m.next = m; m.next.step(m) }",
	} {
		t.Run(name, func(t *testing.T) {
			err := newRig(t, graft.Config{}).run(decls + strings.ReplaceAll(cycle, "WORK", work))
			if !errors.Is(err, graft.ErrStackOverflow) {
				t.Errorf("got %v, want a stack overflow", err)
			}
		})
	}
}
