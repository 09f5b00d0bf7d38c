package modfetch

// This file starts and ends the downloader, and hands it requests. See downloader.go.

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
)

// shared is the one downloader of this process. It starts with the first request, and ends
// when it has no user, so that a program finds no child, file or goroutine that is not its own.
var shared struct {
	mu    sync.Mutex
	users int
	child *child // nil if none is running
}

// KeepAlive lets the requests that are made until end is called share their connections.
// It costs nothing if there are none.
func KeepAlive() (end func()) {
	shared.mu.Lock()
	defer shared.mu.Unlock()
	shared.users++
	return func() {
		shared.mu.Lock()
		defer shared.mu.Unlock()
		shared.users--
		if shared.users == 0 && shared.child != nil {
			shared.child.stop()
			shared.child = nil
		}
	}
}

// fetch has the downloader carry out req, and copies at most limit bytes to dst.
func (req request) fetch(ctx context.Context, dst io.Writer, limit int64) error {
	defer KeepAlive()()
	c, err := runningChild()
	if err != nil {
		return err
	}
	return c.fetch(ctx, req, &limitedWriter{dst: dst, limit: limit})
}

func runningChild() (c *child, err error) {
	shared.mu.Lock()
	defer shared.mu.Unlock()
	if shared.child == nil {
		shared.child, err = startChild()
	}
	return shared.child, err
}

// A child is a downloader, as its parent sees it. It is safe for concurrent use.
type child struct {
	cmd   *exec.Cmd
	ended chan struct{} // closed when there will be no more replies

	ordering sync.Mutex // guards orders
	orders   io.WriteCloser

	mu      sync.Mutex // guards the rest, and is held while a body is written to
	lastID  requestID
	waiting map[requestID]transfer
}

// A transfer is a request whose caller is waiting.
type transfer struct {
	body    io.Writer
	outcome chan error // has room for one
}

func startChild() (*child, error) {
	exe, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := &child{cmd: exec.Command(exe, downloaderArg), ended: make(chan struct{}), waiting: make(map[requestID]transfer)}
	c.orders, err = c.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := c.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := c.cmd.Start(); err != nil {
		return nil, err
	}
	go c.receive(bufio.NewReader(replies))
	return c, nil
}

func (c *child) stop() {
	c.orders.Close()
	<-c.ended
	c.cmd.Wait() // each request has had its own error
}

// fetch copies the body for req. Nothing is written to body once it has returned.
func (c *child) fetch(ctx context.Context, req request, body io.Writer) error {
	t := transfer{body: body, outcome: make(chan error, 1)}
	id := c.add(t)
	defer c.remove(id)
	c.send(order{ID: id, Request: &req})
	defer c.send(order{ID: id})
	select {
	case err := <-t.outcome:
		return err
	case <-ctx.Done():
		return ctx.Err()
	case <-c.ended:
		return errors.New("the process that downloads has been ended")
	}
}

func (c *child) add(t transfer) requestID {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastID++
	c.waiting[c.lastID] = t
	return c.lastID
}

func (c *child) remove(id requestID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.waiting, id)
}

func (c *child) send(o order) {
	c.ordering.Lock()
	defer c.ordering.Unlock()
	_ = json.NewEncoder(c.orders).Encode(o) // if this fails, the replies end too
}

// receive delivers replies until the downloader ends.
func (c *child) receive(replies *bufio.Reader) {
	defer close(c.ended)
	for {
		var r reply
		line, err := replies.ReadBytes('\n')
		if err != nil || json.Unmarshal(line, &r) != nil {
			return
		}
		piece := make([]byte, r.Size)
		if _, err := io.ReadFull(replies, piece); err != nil {
			return
		}
		c.deliver(r, piece)
	}
}

func (c *child) deliver(r reply, piece []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t, isWanted := c.waiting[r.ID]
	if !isWanted {
		return
	}
	_, err := t.body.Write(piece)
	if err == nil && r.Failure != "" {
		err = &downloadError{message: r.Failure, notFound: r.NotFound}
	}
	if err != nil || r.Last {
		t.outcome <- err
		delete(c.waiting, r.ID)
	}
}
