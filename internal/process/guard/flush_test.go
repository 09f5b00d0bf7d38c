//go:build amd64 || arm64

package guard

import (
	"bytes"
	"context"
	"os"
	"testing"
	"time"
)

// fileOf returns an instance's own variable, such as os.Stdout.
func fileOf(t testing.TB, in *Instance, name string) *os.File {
	t.Helper()
	p, ok := in.Var(name)
	if !ok || in.Err() != nil {
		t.Fatalf("no stand-in for %s: %v", name, in.Err())
	}
	return *(**os.File)(p)
}

// A gate is a writer that blocks until it is opened.
type gate struct {
	entered, open chan struct{}
	text          bytes.Buffer
}

func newGate() *gate { return &gate{entered: make(chan struct{}, 8), open: make(chan struct{})} }

func (g *gate) Write(b []byte) (int, error) {
	g.entered <- struct{}{}
	<-g.open
	return g.text.Write(b)
}

// If Do waits for the blocked writer, this test never ends.
func TestBlockedWriterOfAnInstanceHoldsUpNoCall(t *testing.T) {
	e := NewEngine(Config{})
	blocked, healthy := newGate(), new(bytes.Buffer)
	a, b := e.NewInstance(Config{Stdout: blocked}), e.NewInstance(Config{Stdout: healthy})
	defer b.Release()
	outA, outB := fileOf(t, a, "os.Stdout"), fileOf(t, b, "os.Stdout")

	ctx, cancel := context.WithCancel(t.Context())
	_ = e.Do(ctx, func() {
		outA.WriteString("late")
		<-blocked.entered
		time.AfterFunc(time.Millisecond, cancel)
	})
	if err := e.Do(t.Context(), func() { outB.WriteString("b") }); err != nil || healthy.String() != "b" {
		t.Errorf("the other writer has %q; error: %v", healthy, err)
	}
	close(blocked.open)
	a.Release()
	if blocked.text.String() != "late" {
		t.Errorf("once it went on, the blocked writer got %q", &blocked.text)
	}
}

func TestDoWaitsForTheWriterOfTheEngine(t *testing.T) {
	slow := newGate()
	e := NewEngine(Config{Stdout: slow})
	defer e.Release()
	in := e.NewInstance(Config{})
	defer in.Release()
	stdout := fileOf(t, in, "os.Stdout")

	ctx, cancel := context.WithCancel(t.Context())
	_ = e.Do(ctx, func() {
		stdout.WriteString("text")
		<-slow.entered
		cancel()
		time.AfterFunc(Grace*3/2, func() { close(slow.open) })
	})
	if slow.text.String() != "text" {
		t.Errorf("the writer has %q", &slow.text)
	}
}
