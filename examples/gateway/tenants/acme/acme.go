// Package acme is the middleware of one tenant. Edit it while the gateway runs.
package acme

import (
	"net/http"
	"strings"
)

// Wrap returns the handler that requests go through on their way to next.
func Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/private") {
			http.Error(w, "keep out", http.StatusForbidden)
			return
		}
		w.Header().Set("X-Version", "edit me")
		next.ServeHTTP(w, r)
	})
}
