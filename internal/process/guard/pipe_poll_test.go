//go:build (linux || darwin) && (amd64 || arm64)

package guard

import (
	"bytes"
	"crypto/rand"
	"os"
	"runtime"
	"testing"
	"time"
)

// tenants returns the standard outputs of n instances, and the buffers that they lead to.
func tenants(t testing.TB, e *Engine, n int) (files []*os.File, texts []*bytes.Buffer) {
	for range n {
		text := new(bytes.Buffer)
		in := e.NewInstance(Config{Stdout: text})
		t.Cleanup(in.Release)
		files = append(files, fileOf(t, in, "os.Stdout"))
		texts = append(texts, text)
	}
	return files, texts
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it never came true that %s", what)
		}
	}
}

func TestTextHasArrivedWhenDoReturns(t *testing.T) {
	e := NewEngine(Config{})
	files, texts := tenants(t, e, maxReady+16)
	for writers := 1; writers <= len(files); writers++ {
		err := e.Do(t.Context(), func() {
			for _, f := range files[:writers] {
				f.WriteString("x")
			}
		})
		if err != nil {
			t.Fatal(err)
		}
		for i, text := range texts[:writers] {
			if text.Len() != writers-i {
				t.Fatalf("with %d writers, number %d has %d bytes", writers, i, text.Len())
			}
		}
	}
	eventually(t, "a flush would visit no pipe", func() bool { return len(e.streams.pipes.busy()) == 0 })
}

func TestDoWaitsForTextThatHasLeftThePipe(t *testing.T) {
	var text []byte
	taken := make(chan struct{})
	slow := writerFunc(func(b []byte) (int, error) {
		close(taken)
		time.Sleep(5 * time.Millisecond)
		text = append(text, b...)
		return len(b), nil
	})
	e := NewEngine(Config{Stdout: slow})
	defer e.Release()
	in := e.NewInstance(Config{})
	defer in.Release()
	stdout := fileOf(t, in, "os.Stdout")
	err := e.Do(t.Context(), func() {
		stdout.WriteString("late")
		<-taken
	})
	if err != nil || string(text) != "late" {
		t.Errorf("the writer has %q; error: %v", text, err)
	}
}

func TestReleaseFreesPipesAndGoroutines(t *testing.T) {
	openFiles := func() int {
		entries, err := os.ReadDir("/dev/fd")
		if err != nil {
			t.Skip(err)
		}
		return len(entries)
	}
	e := NewEngine(Config{})
	use := func() {
		in := e.NewInstance(Config{Stdin: rand.Reader, Stdout: new(bytes.Buffer), Stderr: new(bytes.Buffer)})
		fileOf(t, in, "os.Stdin")
		fileOf(t, in, "os.Stdout").WriteString("text")
		fileOf(t, in, "os.Stderr").Close()
		in.Close()
		in.Release()
	}
	openFiles() // The runtime opens its own poller with the first file.
	files, goroutines := openFiles(), runtime.NumGoroutine()
	for range 20 {
		use()
	}
	eventually(t, "the files are closed", func() bool { return openFiles() <= files })
	eventually(t, "the goroutines have ended", func() bool { return runtime.NumGoroutine() <= goroutines })
}

func BenchmarkDoBesideIdlePipes(b *testing.B) {
	for name, n := range map[string]int{"none": 0, "one": 1, "thousand": 1000} {
		b.Run(name, func(b *testing.B) {
			e := NewEngine(Config{})
			tenants(b, e, n)
			for b.Loop() {
				_ = e.Do(b.Context(), func() {})
			}
		})
	}
}
