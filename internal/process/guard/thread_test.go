//go:build amd64 || arm64

package guard

import (
	"errors"
	"runtime"
	"testing"
)

func TestThreadsWithoutEndAreStopped(t *testing.T) {
	defer func(usual int) { maxLockedThreads = usual }(maxLockedThreads)
	threads, _ := runtime.ThreadCreateProfile(nil)
	maxLockedThreads = threads + 20

	in := NewEngine(Config{}).NewInstance(Config{})
	defer in.Release()
	err := in.Do(t.Context(), func() {
		locked := make(chan bool)
		for range 10 * maxLockedThreads {
			go in.Goroutine(func() {
				lockOSThread()
				locked <- true
				Block()
			})()
			Recv(chanAddr(locked), nil)
		}
	})
	if !errors.Is(err, ErrLimit) {
		t.Errorf("Do returned %v", err)
	}
	if err := in.Wait(t.Context()); err != nil {
		t.Error(err)
	}
}
