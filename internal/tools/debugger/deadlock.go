package debugger

import "github.com/graftgo/graft/internal/process/goabi/hidden"

// StopOnDeadlock makes a stop when all goroutines are asleep, and ends the process if they still
// are after it. An expression may have woken one. It is for a process that is all the program's.
func (d *Debugger) StopOnDeadlock() {
	hidden.Go(func() {
		var shown chan struct{} // d.resumed as it was after the latest stop for a deadlock
		for {
			resumed := d.awaitDeadlock()
			if resumed == shown {
				hidden.DieOfDeadlock()
			}
			d.stopAll(Deadlocked, 0)
			<-resumed
			shown = d.nextResume()
		}
	})
}

// awaitDeadlock returns d.resumed once there is a deadlock. Goroutines that a stop holds are
// asleep too, so it does not count a time in which there has been one.
func (d *Debugger) awaitDeadlock() chan struct{} {
	for {
		resumed := d.nextResume()
		hidden.AwaitDeadlock()
		if d.stop.Load() == nil && d.nextResume() == resumed {
			return resumed
		}
	}
}

func (d *Debugger) nextResume() chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.resumed
}
