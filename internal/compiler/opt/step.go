package opt

import "slices"

// This file has the kinds of row that the table in pipeline.go is made of.

// A step is a pass, or a rule for running several.
type step interface {
	// run carries the step out, and reports whether it changed the function in a way
	// that gives other passes more to do.
	run(j *Job) (changed bool)
	// parts returns the steps that this one is made of, in order.
	parts() []step
}

// A pass is one transformation or analysis of a function.
type pass struct {
	name     string
	fn       func(*Job) (changed bool) // nil if the driver runs the pass
	optional bool                      // the code is correct without it, so it can be turned off

	needs property // must be true before it
	keeps property // stay true if they were
	makes property // are true after it
}

func (p *pass) run(j *Job) bool {
	if p.optional && j.skips(p.name) {
		return false
	}
	j.Pass = p.name
	changed := p.fn(j)
	if j.After != nil {
		j.After(p.name, j.F)
	}
	return changed
}

// A sequence runs each of its steps once.
type sequence []step

func (steps sequence) run(j *Job) (changed bool) {
	for _, s := range steps {
		if s.run(j) {
			changed = true
		}
	}
	return changed
}

// An ifChanged runs a pass, and cleans up after it if it changed something.
type ifChanged struct {
	pass    *pass
	cleanUp step
}

func (s ifChanged) run(j *Job) bool {
	if !s.pass.run(j) {
		return false
	}
	s.cleanUp.run(j)
	return true
}

// A when runs its step only for a function that meets a condition.
type when struct {
	condition func(*Job) bool
	step      step
}

func (s when) run(j *Job) bool { return s.condition(j) && s.step.run(j) }

// A once stands at several places in the table, and runs its step at the first that
// a function reaches. A Job has room to remember only one such step.
type once struct{ step step }

func (s once) run(j *Job) bool {
	if j.ranOnce {
		return false
	}
	j.ranOnce = true
	return s.step.run(j)
}

// maxRounds bounds the repetition of passes that feed each other. No pass needs a
// fixed point, so stopping early only leaves the code less simple.
const maxRounds = 6

// A repeat runs its steps in a loop, which a stopIfUnchanged among them ends.
type repeat []step

// A stopIfUnchanged ends the repeat that it is in if its pass changes nothing.
type stopIfUnchanged struct{ *pass }

func (steps repeat) run(j *Job) (changed bool) {
	for range maxRounds {
		for _, s := range steps {
			_, mayStop := s.(stopIfUnchanged)
			if s.run(j) {
				changed = true
			} else if mayStop {
				return changed
			}
		}
	}
	return changed
}

// A roundRobin runs its steps in a loop, until all of them in a row have changed nothing.
type roundRobin []step

func (steps roundRobin) run(j *Job) (changed bool) {
	idle := 0
	for range maxRounds {
		for _, s := range steps {
			if s.run(j) {
				changed = true
				idle = 0
				continue
			}
			idle++
			if idle == len(steps) {
				return changed
			}
		}
	}
	return changed
}

func (*pass) parts() []step             { return nil }
func (steps sequence) parts() []step    { return steps }
func (s ifChanged) parts() []step       { return []step{s.pass, s.cleanUp} }
func (s when) parts() []step            { return []step{s.step} }
func (s once) parts() []step            { return []step{s.step} }
func (steps repeat) parts() []step      { return steps }
func (s stopIfUnchanged) parts() []step { return []step{s.pass} }
func (steps roundRobin) parts() []step  { return steps }

// appendOptional adds to names those of the optional passes within s that it lacks.
func appendOptional(names []string, s step) []string {
	if p, ok := s.(*pass); ok && p.optional && !slices.Contains(names, p.name) {
		names = append(names, p.name)
	}
	for _, part := range s.parts() {
		names = appendOptional(names, part)
	}
	return names
}
