// Gateway is an HTTP server with several tenants, each of which has middleware of its own: a
// Go package in a directory. A tenant's edits take effect without losing a request, a broken
// one leaves the old version serving, and no tenant's mistake reaches another.
//
//	go run ./examples/gateway examples/gateway/tenants
//	curl -i http://127.0.0.1:8080/acme/orders   # through acme's middleware
//	curl http://127.0.0.1:8080/                 # the state of each tenant
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/graftgo/graft"
)

// planOf returns what a tenant may use. A real host would look this up.
func planOf(tenant string) plan {
	if tenant == "acme" {
		return plan{Timeout: 30 * time.Second, Limits: graft.Limits{Goroutines: 1000, Alloc: 256 << 20}}
	}
	return plan{Timeout: 5 * time.Second, Limits: graft.Limits{Goroutines: 100, Alloc: 64 << 20}}
}

// backend stands in for the service behind the gateway.
func backend(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, "the backend got %s %q\n", r.Method, r.URL.Path)
}

func main() {
	port := flag.String("port", "8080", "port to listen on, on loopback")
	cache := flag.String("cache", defaultCache(), "directory for compiled code, or empty for none")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: gateway [-port PORT] [-cache DIR] TENANTS")
		os.Exit(2)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", *port))
	if err != nil {
		log.Fatal(err)
	}
	g, err := newGateway(config{
		Dir:     flag.Arg(0),
		Cache:   *cache,
		PlanOf:  planOf,
		Backend: http.HandlerFunc(backend),
		Poll:    200 * time.Millisecond,
		Log:     os.Stderr,
	})
	if err != nil {
		log.Fatal(err)
	}
	defer g.Close()

	log.Printf("serving http://%s/; now edit a tenant in %s", listener.Addr(), flag.Arg(0))
	server := &http.Server{Handler: g, ReadHeaderTimeout: 5 * time.Second}
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	go func() {
		log.Print(server.Serve(listener))
		stop()
	}()
	<-interrupted.Done()
	stop() // A second interrupt ends the process without waiting.
	server.Shutdown(context.Background())
}

func defaultCache() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "graft-gateway")
}
