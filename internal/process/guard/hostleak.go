package guard

// This file finds an instance that leaks through the host's code, as into a sync.Map, by calls that are
// too short to be caught in the act. It compares what the heap profile has for each instance from one
// alarm to another. Only a census calls the watcher's methods here.

// hostHoldings returns what the host's code holds for each instance.
func hostHoldings(sites map[uintptr]site) map[*Instance]int64 {
	loadedCode.RLock()
	defer loadedCode.RUnlock()
	held := make(map[*Instance]int64)
	for entry, site := range sites {
		held[instanceBefore(entry+1)] += site.bytes
	}
	return held
}

// hostGrowth returns how much of held the instance has gained since two alarms ago; the profile is too
// coarse for one. At its first alarm, all that is known is that it had no more than the floor.
func (in *Instance) hostGrowth(held, floor int64) int64 {
	before := floor
	if len(in.hostHeld) > 0 {
		before = in.hostHeld[0]
	}
	return max(held-before, 0)
}

// markLeaks marks the instances that have gained enough. Nothing meters what they take,
// so they would fill the rest of the memory during this census or the next.
func (w *watcher) markLeaks(sites map[uintptr]site, floor, enough int64) {
	held := hostHoldings(sites)
	for in := range w.eachInstance {
		in.leaks.Store(in.hostGrowth(held[in], floor) >= enough)
	}
}

// countLeaks adds what each instance has gained to its holdings, and notes what it has now.
func (w *watcher) countLeaks(h holdings, sites map[uintptr]site, floor int64) {
	held := hostHoldings(sites)
	for in := range w.eachInstance {
		h.byInstance[in] += in.hostGrowth(held[in], floor)
		latest := in.hostHeld[max(len(in.hostHeld)-1, 0):]
		in.hostHeld = append(latest, held[in])
	}
}

// holdIfLeaking has a task that allocates for the first time wait for any census, if the instance
// is marked. One that is under way goes on, so that the census can catch it. The instance may be nil.
func (in *Instance) holdIfLeaking(t *task) {
	if in == nil || !in.leaks.Load() || t == nil || t.meter.total > 0 {
		return
	}
	if c := watch.census.Load(); c != nil {
		Recv(chanAddr(c.done), nil)
	}
}
