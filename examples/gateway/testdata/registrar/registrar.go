// Package registrar is a correct tenant that is hard to reload. It registers names with
// the standard library, listens on a port, and leaves an idle connection with a timer.
package registrar

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/gob"
	"errors"
	"flag"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"
)

type record struct{ Name string }

type noDriver struct{}

func (noDriver) Open(string) (driver.Conn, error) { return nil, errors.New("there is no database") }

type quiet struct{ slog.Handler }

func (quiet) Enabled(context.Context, slog.Level) bool { return false }

type conn struct{ net.Conn }

func (c conn) Close() error { return c.Conn.Close() }

var (
	retries = flag.Int("retries", 3, "how often to try")
	ownURL  string
	client  = http.Client{Transport: &http.Transport{
		IdleConnTimeout: 50 * time.Millisecond,
		DialContext: func(ctx context.Context, network, addr string) (net.Conn, error) {
			c, err := new(net.Dialer).DialContext(ctx, network, addr)
			if err != nil {
				return nil, err
			}
			return conn{c}, nil
		},
	}}
)

func init() {
	gob.Register(record{})
	sql.Register("none", noDriver{})
	slog.SetDefault(slog.New(quiet{slog.NewTextHandler(os.Stderr, nil)}))
	http.HandleFunc("/version", func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "edit me") })

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	ownURL = "http://" + listener.Addr().String()
	go http.Serve(listener, nil)
}

// version asks the tenant's own server.
func version() (string, error) {
	resp, err := client.Get(ownURL + "/version")
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return string(text), err
}

func Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text, err := version()
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("X-Version", text)
		next.ServeHTTP(w, r)
	})
}
