// Package faulty is a tenant that makes the mistake which a request's path names.
package faulty

import (
	"net"
	"net/http"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

func Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if mistake := mistakes[r.URL.Path[1:]]; mistake != nil {
			mistake()
		}
		w.Header().Set("X-Version", "edit me")
		next.ServeHTTP(w, r)
	})
}

var (
	terabyte = 1 << 40
	sink     int
)

var mistakes = map[string]func(){
	"panic":   func() { _ = []int{}[sink] },
	"exit":    func() { os.Exit(1) },
	"goexit":  runtime.Goexit,
	"loop":    func() { forever(func() {}) },
	"recurse": func() { sink = recurse(0) },

	"map-writes": func() { race(func(m map[int]int) { m[1]++ }) },
	"map-read":   func() { race(func(m map[int]int) { runtime.KeepAlive(m[1]) }) },
	"map-range": func() {
		race(func(m map[int]int) {
			for range m {
			}
		})
	},
	"unlock-mutex":   func() { new(sync.Mutex).Unlock() },
	"unlock-rwmutex": func() { new(sync.RWMutex).Unlock() },
	"runlock":        func() { new(sync.RWMutex).RUnlock() },

	"make": func() { runtime.KeepAlive(make([]byte, terabyte)) },
	"append": func() {
		var list []int
		forever(func() { list = append(list, 1) })
	},
	"list": func() {
		type node struct {
			next    *node
			payload [15]int
		}
		var head *node
		forever(func() { head = &node{next: head} })
	},
	"goroutines": func() { forever(func() { go time.Sleep(time.Hour) }) },
	"big-frames": func() { sink = bigFrames(0) },

	"error-recurses": func() { panic(endless{}) },
	"value-cycles": func() {
		cycle := map[string]any{}
		cycle["self"] = cycle
		panic(cycle)
	},

	"deadlock-mutex": func() {
		var mu sync.Mutex
		mu.Lock()
		mu.Lock()
	},
	"deadlock-cond": func() {
		cond := sync.NewCond(new(sync.Mutex))
		cond.L.Lock()
		cond.Wait()
	},
	"deadlock-once": func() {
		var once sync.Once
		once.Do(func() { once.Do(func() {}) })
	},
	"sleep-unlocked": func() {
		var mu sync.Mutex
		mu.Lock()
		defer mu.Unlock()
		mu.Unlock()
		time.Sleep(time.Hour)
		mu.Lock()
	},
	"defers": func() {
		count := 0
		for range 40_000 {
			defer func() { count++ }()
		}
		select {}
	},

	// These do not fail, and must not reach the host.
	"goroutine-panics": func() { go panic("in the background") },
	"notify":           func() { signal.Notify(make(chan os.Signal, 1), os.Interrupt) },
	"setenv":           func() { os.Setenv("GATEWAY_CHANGED", "yes") },
	"chdir":            func() { os.Chdir("..") },
	"max-stack":        func() { debug.SetMaxStack(1) },
	"gc-percent":       func() { debug.SetGCPercent(-1) },
	"default-client":   func() { http.DefaultClient.Timeout = time.Nanosecond },
	"listen": func() {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err == nil {
			go listener.Accept()
		}
	},
}

func forever(step func()) {
	for {
		step()
	}
}

// race uses a map while another goroutine writes to it. Whichever of the two is caught
// panics, and the other goes on until the request ends.
func race(use func(map[int]int)) {
	m := make(map[int]int)
	go func() {
		for i := 0; ; i++ {
			m[i%1000] = i
			delete(m, (i+500)%1000)
		}
	}()
	forever(func() { use(m) })
}

func recurse(n int) int { return recurse(n+1) + 1 }

func bigFrames(n int) int {
	var frame [1 << 20]int
	frame[n%len(frame)] = n
	return bigFrames(n+1) + frame[sink%len(frame)]
}

type endless struct{}

func (e endless) Error() string { return "and " + e.Error() }
