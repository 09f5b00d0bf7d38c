// Gateway is an HTTP server whose middleware is a Go file. It compiles the file
// again whenever that changes, without losing a request. A broken edit is logged
// and leaves the old version serving.
//
//	go run ./examples/gateway examples/gateway/middleware/middleware.go
//	curl -i http://127.0.0.1:8080/
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"time"
)

func main() {
	port := flag.String("port", "8080", "port to listen on, on loopback")
	flag.Parse()
	if flag.NArg() != 1 {
		fmt.Fprintln(os.Stderr, "usage: gateway [-port PORT] MIDDLEWARE.go")
		os.Exit(2)
	}
	g, err := newGateway(flag.Arg(0), http.HandlerFunc(backend), log.Default())
	if err != nil {
		log.Fatal(err)
	}
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", *port))
	if err != nil {
		log.Fatal(err)
	}
	log.Printf("serving http://%s/; now edit %s", listener.Addr(), flag.Arg(0))
	go g.watch(context.Background(), 200*time.Millisecond)
	server := &http.Server{Handler: g, ReadHeaderTimeout: timeout}
	log.Fatal(server.Serve(listener))
}

// backend stands in for the service behind the gateway.
func backend(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, "the backend got %s %q\n", r.Method, r.URL.Path)
}
