package iter

type Seq[V any] func(yield func(V) bool)

type Seq2[K, V any] func(yield func(K, V) bool)

// A signal tells the consumer that a value is ready.
type signal = struct{}

func Pull[V any](seq Seq[V]) (next func() (V, bool), stop func()) {
	var pending V
	resume, stop := pull(func(suspend func(signal) bool) {
		seq(func(v V) bool {
			pending = v
			return suspend(signal{})
		})
	})
	return func() (v V, ok bool) {
		if _, ok = resume(); ok {
			v, pending = pending, v
		}
		return v, ok
	}, stop
}

func Pull2[K, V any](seq Seq2[K, V]) (next func() (K, V, bool), stop func()) {
	var pending struct {
		k K
		v V
	}
	resume, stop := pull2(func(suspend func(signal, signal) bool) {
		seq(func(k K, v V) bool {
			pending.k, pending.v = k, v
			return suspend(signal{}, signal{})
		})
	})
	return func() (k K, v V, ok bool) {
		if _, _, ok = resume(); ok {
			k, pending.k = pending.k, k
			v, pending.v = pending.v, v
		}
		return k, v, ok
	}, stop
}
