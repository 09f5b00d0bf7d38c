//go:build !race

package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var soakTime = flag.Duration("soak", 3*time.Second, "how long TestSoak runs; it always makes each mistake once")

// correctTenants must serve each request that waits for its reply.
var correctTenants = []string{"tenants/acme", "tenants/globex", "testdata/worker", "testdata/registrar"}

// mistakes says what the requests of testdata/faulty must end with. That runs as several tenants; see soakPlan.
var mistakes = []struct {
	tenant   string
	statuses []int
	kinds    string
}{
	{"faulty", []int{http.StatusBadGateway}, "panic exit goexit recurse unlock-mutex unlock-rwmutex runlock error-recurses value-cycles"},
	{"faulty", []int{http.StatusServiceUnavailable}, "make append list goroutines"},
	{"faulty", []int{http.StatusBadGateway, http.StatusServiceUnavailable}, "big-frames"},
	{"faulty", []int{http.StatusOK}, "goroutine-panics notify setenv chdir max-stack gc-percent default-client listen"},
	{"stuck", []int{http.StatusGatewayTimeout}, "loop deadlock-mutex deadlock-cond deadlock-once sleep-unlocked defers"},
	{"stuck", []int{http.StatusBadGateway, http.StatusGatewayTimeout}, "map-writes map-read map-range"},
	// Endless goroutines would hide any leak, as the runtime keeps its record of each for good.
	{"unlimited", []int{http.StatusServiceUnavailable}, "make append list"},
}

// fillsMemory reports whether the tenant without limits takes part in a round of mistakes. It fills
// the whole 2 GB, which takes too long for a short run.
func fillsMemory(round int) bool { return *soakTime >= time.Minute && round%30 == 1 }

// A soak is a gateway in a child process, with the figures of its clients.
type soak struct {
	t       *testing.T
	url     string
	client  *http.Client
	sources map[string]source // by tenant

	requests, lost, hangUps, brokenEdits atomic.Int64
	slow                                 atomic.Int64 // the requests that have taken over a second

	made map[string]int // the mistakes, by kind and status
}

// TestSoak runs correct tenants beside one that makes every mistake, while clients hang up and all
// are edited. The gateway has 2 GB. For a long run:
//
//	go test ./examples/gateway -v -run Soak -soak 10m -timeout 15m
func TestSoak(t *testing.T) {
	if testing.Short() {
		t.Skip("takes some seconds, in a child process")
	}
	s := startSoak(t)
	before := s.settle("start")

	ctx, stop := context.WithCancel(t.Context())
	var clients sync.WaitGroup
	// The pauses leave the gateway most of the processors.
	every := func(pause time.Duration, step func(n int)) {
		clients.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				step(n)
				time.Sleep(pause)
			}
		})
	}
	for i, dir := range correctTenants {
		tenant := filepath.Base(dir)
		random := rand.New(rand.NewPCG(1, uint64(i)))
		every(2*time.Millisecond, func(int) { s.request(tenant) })
		every(5*time.Millisecond, func(int) { s.hangUp(tenant, time.Duration(random.IntN(1000))*time.Microsecond) })
	}
	tenants := slices.Sorted(maps.Keys(s.sources))
	every(100*time.Millisecond, func(n int) { s.edit(tenants[n%len(tenants)], n) })

	end := time.Now().Add(*soakTime)
	for round := 1; round == 1 || time.Now().Before(end) && !t.Failed(); round++ {
		s.makeMistakes(round)
	}
	stop()
	clients.Wait()
	if t.Failed() {
		return
	}
	s.report(before, s.settle("end"))
}

func startSoak(t *testing.T) *soak {
	dir := t.TempDir()
	tenants := filepath.Join(dir, "tenants")
	s := &soak{
		t:       t,
		client:  &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}, Timeout: 2 * time.Minute},
		sources: make(map[string]source),
		made:    make(map[string]int),
	}
	origins := make(map[string]string)
	for _, from := range correctTenants {
		origins[filepath.Base(from)] = from
	}
	for _, m := range mistakes {
		origins[m.tenant] = "testdata/faulty"
	}
	for tenant, from := range origins {
		s.sources[tenant] = copyTenant(t, filepath.Join(tenants, tenant), from)
	}

	const kilobytes = 2 << 20
	child := exec.Command("sh", "-c", fmt.Sprintf(`ulimit -d %d && exec "$0"`, kilobytes), os.Args[0])
	child.Env = append(os.Environ(), soakDir+"="+dir)
	logged := new(tail)
	child.Stderr = logged
	stdin, _ := child.StdinPipe()
	stdout, _ := child.StdoutPipe()
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		stdin.Close()
		killer := time.AfterFunc(time.Minute, func() { child.Process.Kill() })
		defer killer.Stop()
		if err := child.Wait(); err != nil || t.Failed() {
			t.Errorf("the gateway ended with %v. Its log ends:\n%s", err, logged.text)
		}
	})
	url, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	s.url = strings.TrimSpace(url)
	return s
}

// A tail keeps the end of a log. After a fatal error it soon stops, as the dump that follows would push out the cause.
type tail struct{ text []byte }

func (t *tail) Write(b []byte) (int, error) {
	const size = 64 << 10
	t.text = append(t.text, b...)
	start := max(len(t.text)-size, 0)
	if fatal := bytes.Index(t.text, []byte("fatal error: ")); fatal >= 0 {
		start = min(start, max(fatal-size/2, 0))
	}
	t.text = t.text[start:min(start+size, len(t.text))]
	return len(b), nil
}

func (s *soak) request(tenant string) {
	s.requests.Add(1)
	start := time.Now()
	got, err := get(context.Background(), s.client, s.url+"/"+tenant+"/")
	if time.Since(start) > time.Second {
		s.slow.Add(1)
	}
	if err == nil && got.isServed() {
		return
	}
	const maxShown = 10
	if lost := s.lost.Add(1); lost <= maxShown {
		s.t.Errorf("%s has lost a request: got %+v and the error %v", tenant, got, err)
	}
}

func (s *soak) hangUp(tenant string, after time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), after)
	defer cancel()
	if _, err := get(ctx, s.client, s.url+"/"+tenant+"/"); err != nil {
		s.hangUps.Add(1)
	}
}

// edit changes a tenant, and now and then breaks it.
func (s *soak) edit(tenant string, n int) {
	if n%11 == 10 {
		s.brokenEdits.Add(1)
		s.sources[tenant].edit(s.t, "next.ServeHTTP", "next.Serve")
		return
	}
	s.sources[tenant].edit(s.t, "edit me", fmt.Sprint("edit ", n))
}

func (s *soak) makeMistakes(round int) {
	for _, m := range mistakes {
		if m.tenant == "unlimited" && !fillsMemory(round) {
			continue
		}
		for kind := range strings.FieldsSeq(m.kinds) {
			path := "/" + m.tenant + "/" + kind
			got, err := get(context.Background(), s.client, s.url+path)
			if err != nil || !slices.Contains(m.statuses, got.status) {
				s.t.Errorf("%s: got %+v and the error %v, want a status in %v", path, got, err, m.statuses)
			}
			s.made[fmt.Sprintf("%s, with status %d", path, got.status)]++
		}
	}
}

// settle gives each tenant a fresh version that has served one request, and measures the idle gateway.
func (s *soak) settle(version string) vitals {
	for tenant, source := range s.sources {
		source.edit(s.t, "edit me", version)
		s.until(tenant+" has reloaded", func() bool {
			got, _ := get(context.Background(), s.client, s.url+"/"+tenant+"/")
			return got.version == version
		})
	}
	// Old versions and connections take a moment to close.
	var last vitals
	s.until("the gateway is idle", func() bool {
		s.client.CloseIdleConnections()
		time.Sleep(200 * time.Millisecond)
		previous := last
		got, err := get(context.Background(), s.client, s.url+"/vitals")
		if err != nil || json.Unmarshal([]byte(got.body), &last) != nil {
			s.t.Fatalf("the vitals are %+v, with the error %v", got, err)
		}
		return last.Goroutines == previous.Goroutines && last.Descriptors == previous.Descriptors
	})
	return last
}

func (s *soak) until(what string, done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatal("gave up waiting until", what)
		}
	}
}

// report prints the figures, and checks that the gateway is as it was.
func (s *soak) report(before, after vitals) {
	t := s.t
	reloads := after.Loads - before.Loads
	t.Logf("%d requests to correct tenants, %d lost, %d over a second", s.requests.Load(), s.lost.Load(), s.slow.Load())
	t.Logf("%d hang-ups, %d reloads, %d broken edits", s.hangUps.Load(), reloads, s.brokenEdits.Load())
	for _, mistake := range slices.Sorted(maps.Keys(s.made)) {
		t.Logf("%5d of %s", s.made[mistake], mistake)
	}
	t.Logf("at the start: %v", before)
	t.Logf("at the end:   %v", after)

	// These allow for what is made on first use, and for what the collector holds back.
	const spare, spareHeap, spareResident = 4, 4 << 20, 32 << 20
	const heapPerReload, perReload = 1 << 10, 16 << 10
	if after.Goroutines > before.Goroutines+spare || after.Descriptors > before.Descriptors+spare {
		t.Error("goroutines or descriptors have leaked")
	}
	heapGrowth := after.Heap - before.Heap
	growth := after.Resident - before.Resident - (after.Metadata - before.Metadata)
	if heapGrowth > spareHeap+int64(reloads)*heapPerReload || growth > spareResident+int64(reloads)*perReload {
		t.Error("memory has leaked")
	}
	if after.Settings != before.Settings {
		t.Errorf("the gateway had %s, and has %s", before.Settings, after.Settings)
	}
}
