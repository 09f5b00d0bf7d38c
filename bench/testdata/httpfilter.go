// Httpfilter stresses a chain of net/http middleware that checks, limits and routes requests, with no network.
package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
)

type recorder struct {
	header        http.Header
	status, bytes int
}

func (r *recorder) Header() http.Header         { return r.header }
func (r *recorder) WriteHeader(status int)      { r.status = status }
func (r *recorder) Write(p []byte) (int, error) { r.bytes += len(p); return len(p), nil }

type filter func(*http.Request) (status int)

func (f filter) wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status := f(r); status != 0 {
			w.WriteHeader(status)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func deny(prefixes ...netip.Prefix) filter {
	return func(r *http.Request) int {
		peer, err := netip.ParseAddrPort(r.RemoteAddr)
		if err != nil || slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return p.Contains(peer.Addr()) }) {
			return http.StatusForbidden
		}
		return 0
	}
}

func throttle(burst int) filter {
	seen := map[string]int{}
	return func(r *http.Request) int {
		if seen[r.RemoteAddr]++; seen[r.RemoteAddr]%burst == 0 {
			return http.StatusTooManyRequests
		}
		return 0
	}
}

type userKey struct{}

func authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, ok := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		if !ok {
			w.Header().Set("Www-Authenticate", "Bearer")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), userKey{}, user)))
	})
}

type route struct {
	method   string
	segments []string
}

func (rt route) match(r *http.Request) (params []string, ok bool) {
	if r.Method != rt.method {
		return nil, false
	}
	rest := r.URL.Path[1:]
	for _, want := range rt.segments {
		var got string
		if got, rest, _ = strings.Cut(rest, "/"); want == "*" && got != "" {
			params = append(params, got)
		} else if got != want {
			return nil, false
		}
	}
	return params, rest == ""
}

type router []route

func (routes router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for _, rt := range routes {
		if params, ok := rt.match(r); ok {
			w.Header().Set("X-User", r.Context().Value(userKey{}).(string))
			w.WriteHeader(http.StatusOK)
			io.WriteString(w, strings.Join(params, ","))
			return
		}
	}
	w.WriteHeader(http.StatusNotFound)
}

func main() {
	var handler http.Handler = router{
		{"GET", []string{"health"}},
		{"GET", []string{"users", "*"}},
		{"POST", []string{"users", "*", "orders"}},
		{"GET", []string{"users", "*", "orders", "*"}},
	}
	handler = deny(netip.MustParsePrefix("192.0.2.224/27")).wrap(throttle(16).wrap(authenticate(handler)))

	requests := make([]*http.Request, 251)
	for i := range requests {
		id := strconv.Itoa(i)
		r := &http.Request{
			Method:     []string{"GET", "GET", "POST"}[i%3],
			URL:        &url.URL{Path: []string{"/health", "/users/" + id, "/users/" + id + "/orders", "/users/7/orders/" + id}[i%4]},
			Header:     http.Header{"Accept": {"*/*"}},
			RemoteAddr: "192.0.2." + id + ":4000",
		}
		if i%11 != 0 {
			r.Header.Set("Authorization", "Bearer user"+id)
		}
		requests[i] = r
	}
	sum := 0
	w := &recorder{header: http.Header{}}
	for i := range 8000 * scale() {
		clear(w.header)
		handler.ServeHTTP(w, requests[i%len(requests)])
		sum += w.status + len(w.header)
	}
	fmt.Println("httpfilter", sum+w.bytes)
}

// scale returns the amount of work to do, in percent.
func scale() int {
	if len(os.Args) < 2 {
		return 100
	}
	n, err := strconv.Atoi(os.Args[1])
	if err != nil || n < 0 {
		fmt.Fprintln(os.Stderr, "scale must be a non-negative integer")
		os.Exit(2)
	}
	return n
}
