//go:build !race

package graft_test

import (
	"testing"

	"github.com/graftgo/graft"
)

// To the race detector, closing a channel during a send is a race.
func TestStopReachesAWaitAfterASendHasPanicked(t *testing.T) {
	for name, send := range map[string]string{
		"send":      `ch <- 1`,
		"select":    `select { case <-other: case ch <- 1: }`,
		"two sends": `select { case other <- 1: case ch <- 1: }`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, graft.Config{})
			pkg := r.load(locks + `
var ch, other = make(chan int), make(chan int)
func send() { defer func() { recover() }(); ` + send + ` }
func Run() {
	time.AfterFunc(5*time.Millisecond, func() { close(ch) })
	send()
	wg.Add(1)
	time.AfterFunc(5*time.Millisecond, started)
	wg.Wait()
}`)
			r.cancel(lookup[func()](t, pkg, "Run"))
		})
	}
}
