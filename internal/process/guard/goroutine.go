package guard

// A goroutine belongs to the call that starts it, and stops with that. But where code sets up what
// later calls rely on, in an initialiser, a Once or under a lock, it belongs to the package.

// newGoroutine returns the task of a goroutine that is yet to start. It takes
// part in the unfinished calls of parent, which may be nil.
func newGoroutine(instance *Instance, parent *task) *task {
	t := unjoinedGoroutine(instance)
	if parent != nil {
		if instance == Shared {
			t.env = parent.env // Shared has only the process's environment.
		}
		t.call = parent.liveCall()
		t.parent = parent.serial
		for i := range parent.members {
			m := &parent.members[i]
			if m.inherited && !m.scope.ended.Load() {
				t.members = append(t.members, member{scope: m.scope, inherited: true})
			}
		}
	}
	return t.joined()
}

func unjoinedGoroutine(instance *Instance) *task {
	t := &task{instance: instance, env: instance.env, serial: newSerial()}
	t.members = append(t.inline[:0], member{scope: &instance.goroutines})
	return t
}

// joined enters the task of a goroutine in its scopes, and returns it.
func (t *task) joined() *task {
	t.join()
	t.bornStopped = t.cause() != nil
	return t
}

// newChild returns the task for a go statement of t, which may be nil.
func (t *task) newChild(in *Instance) *task {
	switch {
	case t.initialises():
		return newGoroutine(in, nil)
	case t.holdsLock():
		t.spared++
		t.sparedIn = in
		child := unjoinedGoroutine(in)
		child.parent = t.serial // See recallSpared.
		return child.joined()
	}
	return newGoroutine(in, t)
}

// initialises reports whether the task, or one that it is nested in, runs an initialiser or a Once.
func (t *task) initialises() bool {
	return t != nil && (t.onces > 0 || t.isCall() && t.call.initialises || t.outer.initialises())
}

// holdsLock reports whether the task, or one that it is nested in, holds a lock.
func (t *task) holdsLock() bool {
	return t != nil && (!t.ledger.isEmpty() || t.outer.holdsLock())
}

// manySpared is how many goroutines a task must have started under a lock for them to
// be taken for the reason why it has passed a limit.
const manySpared = 1000

// recallSpared stops the goroutines that the task has started under a lock after all. It is
// for a task that starts them without end, which would leave the package no room for good.
func (t *task) recallSpared() { t.sparedIn.stopDescendants(t, ErrLimit) }

// stopDescendants stops the instance's goroutines that descend from t.
func (in *Instance) stopDescendants(t *task, cause error) {
	doomed := map[serial]bool{t.serial: true}
	in.goroutines.each(func(m *member) {
		if doomed[m.task.parent] {
			m.task.stop(cause)
			doomed[m.task.serial] = true
		}
	})
}
