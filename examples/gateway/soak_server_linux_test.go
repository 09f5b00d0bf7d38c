//go:build !race

package main

// This file has the soak's child process, which is the gateway. soak_linux_test.go has the clients.

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/graftgo/graft"
)

// soakDir is the variable that makes this binary a gateway, for the tenants in a directory.
const soakDir = "GATEWAY_SOAK_DIR"

func TestMain(m *testing.M) {
	if dir := os.Getenv(soakDir); dir != "" {
		serveSoak(dir)
		return
	}
	m.Run()
}

func soakPlan(tenant string) plan {
	limits := graft.Limits{Goroutines: 100, Alloc: 64 << 20}
	switch tenant {
	case "stuck":
		return plan{Timeout: 50 * time.Millisecond, Limits: limits}
	case "unlimited":
		return plan{Timeout: time.Minute}
	}
	return plan{Timeout: time.Minute, Limits: limits} // However busy the machine is, only a wedged tenant takes this long.
}

// serveSoak prints its URL, and serves until its standard input ends.
func serveSoak(dir string) {
	g, err := newGateway(config{
		Dir:     filepath.Join(dir, "tenants"),
		Cache:   filepath.Join(dir, "cache"),
		PlanOf:  soakPlan,
		Backend: http.HandlerFunc(backend),
		Poll:    20 * time.Millisecond,
		Log:     os.Stderr,
	})
	if err != nil {
		log.Fatal(err)
	}
	defer g.Close()
	g.HandleFunc("GET /vitals", func(w http.ResponseWriter, _ *http.Request) {
		json.NewEncoder(w).Encode(measure(g))
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	go http.Serve(listener, g)
	fmt.Printf("http://%s\n", listener.Addr())
	io.Copy(io.Discard, os.Stdin)
}

// vitals are the state of the gateway's process.
type vitals struct {
	Heap, Resident          int64
	Metadata                int64 // the runtime's for the largest heap so far, which it never gives back
	Goroutines, Descriptors int
	Loads                   int    // of all tenants
	Settings                string // what no tenant may change
}

func (v vitals) String() string {
	return fmt.Sprintf("%.1f MB of heap, %.1f MB resident with %.1f MB of the runtime's metadata, %d goroutines, %d descriptors",
		megabytes(v.Heap), megabytes(v.Resident), megabytes(v.Metadata), v.Goroutines, v.Descriptors)
}

func megabytes(n int64) float64 { return float64(n) / (1 << 20) }

func metric(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

func measure(g *gateway) vitals {
	runtime.GC() // This empties the pools into their victim caches.
	debug.FreeOSMemory()
	v := vitals{Heap: metric("/gc/heap/live:bytes"), Goroutines: runtime.NumGoroutine()}
	for _, class := range []string{"mspan/free", "mspan/inuse", "other"} {
		v.Metadata += metric("/memory/classes/metadata/" + class + ":bytes")
	}

	statm, _ := os.ReadFile("/proc/self/statm")
	fmt.Sscan(string(statm), new(int64), &v.Resident)
	v.Resident *= int64(os.Getpagesize())
	descriptors, _ := os.ReadDir("/proc/self/fd")
	v.Descriptors = len(descriptors)
	for _, t := range g.tenants {
		if current := t.current.Load(); current != nil {
			v.Loads += current.number
		}
	}

	dir, _ := os.Getwd()
	maxStack := debug.SetMaxStack(1 << 30)
	debug.SetMaxStack(maxStack)
	v.Settings = fmt.Sprintf("directory %s, variable %q, stack %d, GOGC %d, timeout %v, logger %T", dir,
		os.Getenv("GATEWAY_CHANGED"), maxStack, metric("/gc/gogc:percent"), http.DefaultClient.Timeout, slog.Default().Handler())
	return v
}
