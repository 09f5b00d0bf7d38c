package graft_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/graftgo/graft"
)

const profiled = `
var Kept []byte
func Allocate() {
	Kept = make([]byte, 32<<20)
}
func Park() {
	probe.Note("started")
	select {}
}
func Burn(n int) (x int) {
	for i := range n {
		x = x*31 + i
	}
	return x
}`

func textProfile(t *testing.T, name string) string {
	var text strings.Builder
	if err := pprof.Lookup(name).WriteTo(&text, 1); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestHeapProfile(t *testing.T) {
	lookup[func()](t, newRig(t, graft.Config{}).load(profiled), "Allocate")()
	runtime.GC()
	mustContain(t, textProfile(t, "heap"), "plug.Allocate", "plug/plug.go:4")
}

func TestGoroutineProfile(t *testing.T) {
	r := newRig(t, graft.Config{})
	r.start(t.Context(), lookup[func()](t, r.load(profiled), "Park"))
	collectUntil(t, "the profile shows the select", func() bool { return strings.Contains(textProfile(t, "goroutine"), "plug/plug.go:8") })
	mustContain(t, textProfile(t, "goroutine"), "plug.Park")
}

func TestCPUProfile(t *testing.T) {
	burn := lookup[func(int) int](t, newRig(t, graft.Config{}).load(profiled), "Burn")
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		var packed bytes.Buffer
		if err := pprof.StartCPUProfile(&packed); err != nil {
			t.Skip(err)
		}
		burn(5e7)
		pprof.StopCPUProfile()
		unpacked, err := gzip.NewReader(&packed)
		if err != nil {
			t.Fatal(err)
		}
		// The names are in the profile's string table only if a sample needs them.
		profile, _ := io.ReadAll(unpacked)
		if bytes.Contains(profile, []byte("plug.Burn")) && bytes.Contains(profile, []byte("plug/plug.go")) {
			return
		}
	}
	t.Error("no profile named the plugin's function and file")
}
