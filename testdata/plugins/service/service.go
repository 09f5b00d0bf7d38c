// Package service is a plugin of ordinary size: a small key-value service with
// authentication, rate limits and statistics. The benchmarks load it.
package service

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sort"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	maxBody   = 1 << 16
	burst     = 100
	perSecond = 50
)

var errNotFound = errors.New("no such key")

type entry struct {
	Key     string    `json:"key"`
	Value   string    `json:"value"`
	Version int       `json:"version"`
	Changed time.Time `json:"changed"`
}

type store struct {
	mu      sync.RWMutex
	entries map[string]*entry
}

func (s *store) get(key string) (entry, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	e, ok := s.entries[key]
	if !ok {
		return entry{}, fmt.Errorf("%w: %q", errNotFound, key)
	}
	return *e, nil
}

func (s *store) put(key, value string) entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	e := s.entries[key]
	if e == nil {
		e = &entry{Key: key}
		s.entries[key] = e
	}
	e.Value, e.Changed = value, time.Now()
	e.Version++
	return *e
}

func (s *store) list(prefix string, limit int) []entry {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var found []entry
	for key, e := range s.entries {
		if strings.HasPrefix(key, prefix) {
			found = append(found, *e)
		}
	}
	sort.Slice(found, func(i, j int) bool { return found[i].Key < found[j].Key })
	return found[:min(limit, len(found))]
}

func (s *store) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key := strings.TrimPrefix(r.URL.Path, "/")
	switch {
	case r.Method == http.MethodGet && key == "":
		limit, err := strconv.Atoi(r.URL.Query().Get("limit"))
		if err != nil || limit < 0 {
			limit = 100
		}
		reply(w, s.list(r.URL.Query().Get("prefix"), limit), nil)
	case r.Method == http.MethodGet:
		e, err := s.get(key)
		reply(w, e, err)
	case r.Method == http.MethodPut:
		body, err := io.ReadAll(io.LimitReader(r.Body, maxBody))
		if err != nil {
			reply(w, nil, err)
			return
		}
		reply(w, s.put(key, string(body)), nil)
	default:
		http.Error(w, "method not allowed", http.StatusMethodNotAllowed)
	}
}

func reply(w http.ResponseWriter, v any, err error) {
	switch {
	case errors.Is(err, errNotFound):
		http.Error(w, err.Error(), http.StatusNotFound)
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	default:
		w.Header().Set("Content-Type", "application/json")
		json.NewEncoder(w).Encode(v)
	}
}

type bucket struct {
	tokens float64
	filled time.Time
}

func (b *bucket) take(now time.Time) bool {
	b.tokens = min(burst, b.tokens+now.Sub(b.filled).Seconds()*perSecond)
	b.filled = now
	if b.tokens < 1 {
		return false
	}
	b.tokens--
	return true
}

func limit(next http.Handler) http.Handler {
	var mu sync.Mutex
	buckets := map[string]*bucket{}
	allowed := func(client string) bool {
		mu.Lock()
		defer mu.Unlock()
		if buckets[client] == nil {
			buckets[client] = new(bucket)
		}
		return buckets[client].take(time.Now())
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if client, _, _ := strings.Cut(r.RemoteAddr, ":"); !allowed(client) {
			w.Header().Set("Retry-After", "1")
			http.Error(w, "slow down", http.StatusTooManyRequests)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// Writers lists the users who may change entries.
var Writers = map[string]bool{"admin": true}

func authorise(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && !Writers[r.Header.Get("X-User")] {
			http.Error(w, "forbidden", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

var stats struct {
	mu       sync.Mutex
	byStatus [6]int
	slowest  time.Duration
}

func measure(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rec, start := &recorder{w, http.StatusOK}, time.Now()
		next.ServeHTTP(rec, r)
		stats.mu.Lock()
		defer stats.mu.Unlock()
		stats.byStatus[rec.status/100]++
		stats.slowest = max(stats.slowest, time.Since(start))
	})
}

// Stats describes the requests so far.
func Stats() string {
	stats.mu.Lock()
	defer stats.mu.Unlock()
	return fmt.Sprint(stats.byStatus[1:], stats.slowest)
}

// Handler returns the service.
func Handler() http.Handler {
	var h http.Handler = &store{entries: map[string]*entry{"greeting": {Key: "greeting", Value: "hello"}}}
	for _, wrap := range []func(http.Handler) http.Handler{authorise, limit, measure} {
		h = wrap(h)
	}
	return h
}
