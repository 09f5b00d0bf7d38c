package socket

import (
	"net"
	"sync"
	"time"

	"github.com/graftgo/graft/internal/process/guard"
)

// A host may keep a listener open across reloads, and lend it to each instance in turn. Nothing can end
// the Accept of a closed instance without disturbing the listener's other users, so that gets one more
// connection. It passes that on to whoever is waiting behind it.

// An acceptQueue has the goroutines of loaded code that are accepting from one listener.
type acceptQueue struct {
	size  int           // under the lock of acceptQueues
	turn  chan struct{} // full while one of them is in the listener's Accept
	spare chan net.Conn // from one that has been stopped
}

var acceptQueues = struct {
	sync.Mutex
	of map[net.Listener]*acceptQueue
}{of: make(map[net.Listener]*acceptQueue)}

func joinQueue(l net.Listener) *acceptQueue {
	acceptQueues.Lock()
	defer acceptQueues.Unlock()
	q := acceptQueues.of[l]
	if q == nil {
		q = &acceptQueue{turn: make(chan struct{}, 1), spare: make(chan net.Conn)}
		acceptQueues.of[l] = q
	}
	q.size++
	return q
}

func (q *acceptQueue) leave(l net.Listener) {
	acceptQueues.Lock()
	defer acceptQueues.Unlock()
	q.size--
	if q.size == 0 {
		delete(acceptQueues.of, l)
	}
}

// acceptInTurn is Accept for a listener of package net. A caller that has been stopped gets no connection.
func acceptInTurn(l net.Listener) (c net.Conn, err error) {
	q := joinQueue(l)
	defer q.leave(l)
	select {
	case c = <-q.spare:
	case q.turn <- struct{}{}:
		defer func() { <-q.turn }()
		c, err = l.Accept()
	}
	if err != nil || !guard.IsStopped() {
		return c, err
	}
	select {
	case q.spare <- c:
	case <-time.After(guard.Grace):
		c.Close()
	}
	return nil, net.ErrClosed
}

// accept stands in for the method of any listener, and gives the connection to the instance.
func accept(in *guard.Instance, l net.Listener) (c net.Conn, err error) {
	if IsSystems(l) {
		c, err = acceptInTurn(l)
	} else {
		c, err = l.Accept()
	}
	Own(in, c)
	if err != nil {
		// If a stop is the cause, spare the code an error that it would log.
		guard.Interrupted()
	}
	return c, err
}

// bindAccept returns the stand-in for a method of L that accepts a C.
func bindAccept[L net.Listener, C net.Conn](in *guard.Instance) any {
	return func(l L) (C, error) {
		c, err := accept(in, l)
		typed, _ := c.(C)
		return typed, err
	}
}

func acceptTCP(l *net.TCPListener) (net.Conn, error)   { return accept(guard.Caller(), l) }
func acceptUnix(l *net.UnixListener) (net.Conn, error) { return accept(guard.Caller(), l) }

// Owning returns a listener whose connections are resources of the instance, for the library to accept from.
func Owning(in *guard.Instance, l net.Listener) net.Listener { return &owningListener{l, in} }

type owningListener struct {
	net.Listener
	instance *guard.Instance
}

func (l *owningListener) Accept() (net.Conn, error) { return accept(l.instance, l.Listener) }
