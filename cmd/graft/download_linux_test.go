package main

import (
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

// The proxy sends a part of a module, and then waits for that to be seen.
func TestDownloadShowsProgressOnATerminal(t *testing.T) {
	t.Parallel()
	r := newRegistry(t)
	r.HandleFunc("/example.com/b/@v/v1.1.1.zip", func(w http.ResponseWriter, req *http.Request) {
		w.Write(make([]byte, 300_000))
		http.NewResponseController(w).Flush()
		<-req.Context().Done()
	})
	master, slave := openPseudoTerminal(t)
	cmd := exec.CommandContext(t.Context(), self(t), "run", "-")
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = t.TempDir(), r.serve(t), strings.NewReader(printsB), slave
	must(t, cmd.Start())
	defer cmd.Wait()
	defer cmd.Process.Kill()
	slave.Close()

	want := regexp.MustCompile(`\rgraft: downloading \(\d+s\) 0.3 MB example.com/b v1.1.1`)
	master.SetReadDeadline(time.Now().Add(time.Minute))
	var screen []byte
	for buf := make([]byte, 4096); !want.Match(screen); {
		n, err := master.Read(buf)
		if err != nil {
			t.Fatalf("no match of %q in %q: %v", want, screen, err)
		}
		screen = append(screen, buf[:n]...)
	}
}
