// Package worker is a correct tenant that a careless stop would wedge. It holds a lock
// without defer, and its first request starts a goroutine that all the others need.
package worker

import (
	"net/http"
	"sync"
)

var (
	mu    sync.Mutex
	table [20_000]uint32

	start sync.Once
	jobs  = make(chan chan string)
)

func work() {
	for answer := range jobs {
		answer <- "edit me"
	}
}

func Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start.Do(func() { go work() })

		mu.Lock()
		for i := range table {
			table[i] = table[i]*31 + uint32(i)
		}
		mu.Unlock()

		answer := make(chan string, 1)
		jobs <- answer
		w.Header().Set("X-Version", <-answer)
		next.ServeHTTP(w, r)
	})
}
