// Package globex is the middleware of another tenant, which numbers its requests.
// Each version has variables of its own, so an edit starts the count again.
package globex

import (
	"net/http"
	"os"
	"strconv"
	"sync"
)

var (
	mu       sync.Mutex
	requests int
)

// Wrap returns the handler that requests go through on their way to next.
func Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		requests++
		id := os.Getenv("TENANT") + "-" + strconv.Itoa(requests)
		mu.Unlock()

		w.Header().Set("X-Request-Id", id)
		w.Header().Set("X-Version", "edit me")
		next.ServeHTTP(w, r)
	})
}
