package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

const stalled = `
-- go.mod --
module m
go 1.26
require example.com/slow v1.0.0
-- main.go --
package main
import _ "example.com/slow"
func main() {}
`

// The command waits for a module proxy, which refuses once the wait has been seen.
func TestLongWaitShowsProgressOnATerminal(t *testing.T) {
	for _, line := range []string{"run -mod=mod .", "test -mod=mod .", "repl -mod=mod"} {
		t.Run(line, func(t *testing.T) {
			t.Parallel()
			seen := make(chan struct{})
			proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				select {
				case <-seen:
				case <-r.Context().Done():
				}
				http.Error(w, "the wait is over", http.StatusNotFound)
			}))
			defer proxy.Close()

			master, slave := openPseudoTerminal(t)
			cmd := exec.CommandContext(t.Context(), self(t), strings.Fields(line)...)
			cmd.Dir, cmd.Stdin, cmd.Stderr = unpack(t, stalled), strings.NewReader(`import "example.com/slow"`), slave
			cmd.Env = append(os.Environ(), asCommand+"=1", "GOENV=off", "GOFLAGS=", "GOPRIVATE=", "GONOPROXY=", "GOSUMDB=off",
				"GOPROXY="+proxy.URL, "GOMODCACHE="+t.TempDir())
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			defer cmd.Wait()
			defer cmd.Process.Kill()
			slave.Close()

			var screen string
			readUntil := func(text string) {
				t.Helper()
				master.SetReadDeadline(time.Now().Add(time.Minute))
				for buf := make([]byte, 4096); !strings.Contains(screen, text); {
					n, err := master.Read(buf)
					if err != nil {
						t.Fatalf("no %q in %q: %v", text, screen, err)
					}
					screen += string(buf[:n])
				}
			}
			readUntil("graft: compiling (")
			close(seen)
			readUntil("404")
			afterLastLine := screen[strings.LastIndex(screen, "graft: compiling ("):]
			if !regexp.MustCompile(`^[^\r\n]*\r +\r\S`).MatchString(afterLastLine) {
				t.Errorf("the line was not erased before the error: %q", screen)
			}
		})
	}
}
