package sync

func OnceValue[T any](f func() T) func() T {
	var state struct {
		outcome
		value T
	}
	return func() T {
		state.await(func() { state.value, f = f(), nil })
		return state.value
	}
}

func OnceValues[T1, T2 any](f func() (T1, T2)) func() (T1, T2) {
	var state struct {
		outcome
		first  T1
		second T2
	}
	return func() (T1, T2) {
		state.await(func() {
			state.first, state.second = f()
			f = nil
		})
		return state.first, state.second
	}
}

// An outcome records how the only call of a function ended.
type outcome struct {
	once     Once
	returned bool
	panicked any
}

// await calls f the first time. If that panicked, it panics every time.
func (o *outcome) await(f func()) {
	o.once.Do(func() {
		defer func() {
			if !o.returned {
				// Panic here, while the traceback still shows f.
				o.panicked = recover()
				panic(o.panicked)
			}
		}()
		f()
		o.returned = true
	})
	if !o.returned {
		panic(o.panicked)
	}
}
