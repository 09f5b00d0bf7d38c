// Package races has goroutines that share maps without a lock.
package races

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// race runs each function over and over on a goroutine of its own, until more says no. It
// returns how many of the calls panicked for the race.
func race(more func() bool, funcs ...func(i int)) (panics int) {
	var count atomic.Int64
	try := func(f func(int), i int) {
		defer func() {
			switch v := recover().(type) {
			case nil:
			case runtime.Error: // A reader may also fault on a key that is being deleted.
				if strings.HasPrefix(v.Error(), "concurrent map") {
					count.Add(1)
				}
			default:
				panic(v)
			}
		}()
		f(i)
	}
	var all sync.WaitGroup
	for _, f := range funcs {
		all.Go(func() {
			for i := 0; i%256 != 0 || more(); i++ {
				try(f, i)
			}
		})
	}
	all.Wait()
	return int(count.Load())
}

// everything races all the operations on a map whose element for a key must be elem of that key.
// The map is replaced now and then, so that it passes through all its sizes.
func everything[K comparable, V any](more func() bool, key func(int) K, elem func(K) V, equal func(V, V) bool) int {
	const size = 3000
	keys := make([]K, size)
	for i := range keys {
		keys[i] = key(i)
	}
	check := func(k K, v V) {
		if !equal(v, elem(k)) {
			panic(fmt.Sprintf("the element for %v is %v", k, v))
		}
	}
	var current atomic.Pointer[map[K]V]
	current.Store(&map[K]V{})
	store := func(i int) { (*current.Load())[keys[i%size]] = elem(keys[i%size]) }
	panics := race(more,
		store,
		func(i int) {
			switch m := *current.Load(); {
			case i%20011 == 0:
				current.Store(&map[K]V{})
			case i%7001 == 0:
				clear(m)
			case i%2 == 0:
				delete(m, keys[i*7%size])
			default:
				store(i * 3)
			}
		},
		func(i int) {
			if v, ok := (*current.Load())[keys[i%size]]; ok {
				check(keys[i%size], v)
			}
		},
		func(i int) {
			m := *current.Load()
			if i%8 == 0 {
				m = maps.Clone(m)
			}
			for k, v := range m {
				check(k, v)
			}
		},
	)

	// The map must be as good as new.
	m := *current.Load()
	if n := len(slices.Collect(maps.Keys(m))); n != len(m) {
		panic(fmt.Sprint("the map has ", n, " keys, but its length is ", len(m)))
	}
	for i := range size {
		store(i)
	}
	for _, k := range keys {
		check(k, m[k])
		delete(m, k)
	}
	if len(m) != 0 {
		panic("keys are left over")
	}
	return panics
}

func same[V comparable](a, b V) bool { return a == b }

// text returns strings whose lengths differ, so that a torn one shows.
func text(i int) string { return strings.Repeat("k", i%40) + strconv.Itoa(i) }

type large struct {
	name string
	pad  [200]byte
}

// Races has functions that return the number of panics. They panic if they see a map damaged.
var Races = map[string]func(more func() bool) int{
	"ints": func(more func() bool) int {
		return everything(more, func(i int) int { return i }, func(k int) int { return -k }, same)
	},
	"strings": func(more func() bool) int {
		return everything(more, text, func(k string) string { return k }, same)
	},
	"interfaces": func(more func() bool) int {
		key := func(i int) any { return []any{i, text(i), [2]int{i, i}}[i%3] }
		return everything(more, key, func(k any) any { return k }, same)
	},
	"large": func(more func() bool) int {
		return everything(more, func(i int) large { return large{name: text(i)} }, func(k large) large { return k }, same)
	},
	"counters": func(more func() bool) int {
		counts := make(map[int]int)
		var done atomic.Int64
		add := func(i int) {
			counts[i%100]++
			done.Add(1)
		}
		panics := race(more, add, add)
		total := 0
		for _, n := range counts {
			total += n
		}
		if total != int(done.Load()) {
			panic("an update has been lost")
		}
		return panics
	},
	"headers": func(more func() bool) int {
		h := make(http.Header)
		set := func(i int) { h.Set(strconv.Itoa(i%500), "v") }
		return race(more, set, set, func(i int) { h.Del(strconv.Itoa(i % 500)) }, func(int) { h.Get("7") })
	},
	"requests": func(more func() bool) int {
		r := &http.Request{Header: make(http.Header)}
		authorize := func(int) { r.SetBasicAuth("user", "password") }
		return race(more, authorize, authorize, func(int) {
			r.AddCookie(&http.Cookie{Name: "name"})
			clear(r.Header)
		})
	},
	"reflection": func(more func() bool) int {
		m := reflect.ValueOf(make(map[int]int))
		set := func(i int) { m.SetMapIndex(reflect.ValueOf(i%500), reflect.ValueOf(i)) }
		return race(more, set, set)
	},
	"decoding": func(more func() bool) int {
		m := make(map[string]any)
		object := func(i int) string { return fmt.Sprintf(`{"a%d": 1, "b%[1]d": [2]}`, i%500) }
		return race(more,
			func(i int) { json.Unmarshal([]byte(object(i)), &m) },
			func(i int) { json.NewDecoder(strings.NewReader(object(i))).Decode(&m) },
			func(int) { clear(m) })
	},
	"library": func(more func() bool) int {
		m := make(map[int]int)
		write := func(i int) {
			m[i%50] = i
			delete(m, i*7%50)
		}
		read := func(int) {
			defer func() { recover() }() // The library may panic in its own ways when the map changes under it.
			json.Marshal(m)
			_ = fmt.Sprint(m)
		}
		return race(more, write, write, read)
	},
}

// Readers shares a map in ways that are no race, and returns the number of panics.
func Readers(more func() bool) int {
	var mu sync.RWMutex
	m := map[string]int{"a": 1}
	read := func(int) {
		mu.RLock()
		defer mu.RUnlock()
		for k, v := range m {
			if m[k] != v {
				panic("a wrong element")
			}
		}
	}
	write := func(i int) {
		mu.Lock()
		defer mu.Unlock()
		for k := range m {
			delete(m, k)
			m[text(i%20)]++
		}
		m[text(i%23)]++
	}
	var none map[string]int
	return race(more, read, read, write, func(int) { _ = none["a"]; delete(none, "a"); clear(none) }, func(int) { clear(none) })
}
