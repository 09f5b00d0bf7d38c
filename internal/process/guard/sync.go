package guard

import (
	"reflect"
	"sync"

	"github.com/graftgo/graft/internal/process/goabi/park"
)

// This file has the stand-ins for package sync, but for those of locks (lock.go)
// and WaitGroup.Go (instance.go).

func init() {
	method := func(fn any) StandIn { return Fixed(fn).Diverted(fn) }
	Register(Funcs{
		"(*sync.Mutex).Lock":       method(mutexLock),
		"(*sync.Mutex).TryLock":    method(mutexTryLock),
		"(*sync.Mutex).Unlock":     method(mutexUnlock),
		"(*sync.RWMutex).Lock":     method(writeLock),
		"(*sync.RWMutex).TryLock":  method(writeTryLock),
		"(*sync.RWMutex).Unlock":   method(writeUnlock),
		"(*sync.RWMutex).RLock":    method(readLock),
		"(*sync.RWMutex).TryRLock": method(readTryLock),
		"(*sync.RWMutex).RUnlock":  method(readUnlock),
		"(*sync.Cond).Wait":        method(condWait),
		"(*sync.WaitGroup).Wait":   method(waitGroupWait),
		"(*sync.Once).Do":          {fixed: onceDo, diverted: onceDo, keepsNoMore: true},
		"sync.OnceFunc":            Fixed(onceFunc),

		// These are reached only through an interface.
		"(*sync.rlocker).Lock":   {diverted: readLock, receiver: rlockerType},
		"(*sync.rlocker).Unlock": {diverted: readUnlock, receiver: rlockerType},
	})
}

// rlockerType is the type of what RWMutex.RLocker returns: the same pointer under another name.
var rlockerType = reflect.TypeOf(new(sync.RWMutex).RLocker())

// waitGroupWait stands in for WaitGroup.Wait.
func waitGroupWait(wg *sync.WaitGroup) {
	w := currentWaiter()
	park.WaitGroupOf(wg).Wait(w)
	if w != nil {
		current().heedHalt()
	}
}

// condWait stands in for Cond.Wait. It takes the lock again even after a stop,
// since the caller's deferred functions expect to hold it.
func condWait(c *sync.Cond) {
	lock, unlock := lockerMethods(c.L)
	unlocked := false
	defer func() {
		if unlocked {
			lock(c.L)
		}
	}()
	park.CondOf(c).Wait(currentWaiter(), func() {
		unlock(c.L)
		unlocked = true
	})
}

// lockerMethods returns the methods of l, or their stand-ins if it is a lock of package sync.
func lockerMethods(l sync.Locker) (lock, unlock func(sync.Locker)) {
	switch reflect.TypeOf(l) {
	case reflect.TypeFor[*sync.Mutex]():
		lock = func(l sync.Locker) { mutexLock(l.(*sync.Mutex)) }
		unlock = func(l sync.Locker) { mutexUnlock(l.(*sync.Mutex)) }
	case reflect.TypeFor[*sync.RWMutex]():
		lock = func(l sync.Locker) { writeLock(l.(*sync.RWMutex)) }
		unlock = func(l sync.Locker) { writeUnlock(l.(*sync.RWMutex)) }
	case rlockerType:
		lock = func(l sync.Locker) { readLock((*sync.RWMutex)(reflect.ValueOf(l).UnsafePointer())) }
		unlock = func(l sync.Locker) { readUnlock((*sync.RWMutex)(reflect.ValueOf(l).UnsafePointer())) }
	default:
		lock, unlock = sync.Locker.Lock, sync.Locker.Unlock
	}
	return lock, unlock
}

// onceDo stands in for Once.Do. A function that panics counts as done, as it does in Go.
// One that is stopped does not: it has done nothing wrong, and the next caller runs it again.
func onceDo(once *sync.Once, f func()) {
	if !park.OnceOf(once).Done.Load() {
		onceDoSlowly(once, f)
	}
}

func onceDoSlowly(once *sync.Once, f func()) {
	t := current()
	if t == nil {
		once.Do(f)
		return
	}
	o := park.OnceOf(once)
	if !o.M.TryLock() {
		park.MutexOf(&o.M).Lock(&t.waiter)
	}
	defer o.M.Unlock()
	if o.Done.Load() {
		return
	}

	raises := t.cleanup.raises
	returned := false
	t.onces++
	defer func() {
		t.onces--
		o.Done.Store(returned || t.cleanup.raises == raises)
	}()
	f()
	returned = true
}

// onceFunc stands in for sync.OnceFunc. Package std builds OnceValue and OnceValues on Once.Do.
func onceFunc(f func()) func() {
	var (
		once     sync.Once
		returned bool
		panicked any
	)
	first := func() {
		defer func() {
			if !returned && !current().isUnwinding() {
				// Panic here, while the traceback still shows f.
				panicked = recover()
				panic(panicked)
			}
		}()
		f()
		f = nil
		returned = true
	}
	return func() {
		onceDo(&once, first)
		if !returned {
			panic(panicked)
		}
	}
}
