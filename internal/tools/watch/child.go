package watch

import (
	"errors"
	"os"
	"os/exec"
	"sync/atomic"
	"time"
)

const (
	// stopDelay is how long a program has to end by itself, when it is to be restarted.
	stopDelay = 2 * time.Second
	// replyDelay is how long a process may take to answer before it counts as stuck.
	replyDelay = 10 * time.Second
)

// A child is one run of the program.
type child struct {
	cmd               *exec.Cmd
	requests, replies *os.File

	exited   chan struct{} // closed once cmd.ProcessState is set
	stopping atomic.Bool   // its end is the supervisor's doing
}

// startChild starts a process that has the supervisor's streams, and waits for its program.
func startChild(cmd *exec.Cmd) (*child, error) {
	theirRequests, requests, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirRequests.Close()
	replies, theirReplies, err := os.Pipe()
	if err != nil {
		requests.Close()
		return nil, err
	}
	defer theirReplies.Close()

	c := &child{cmd: cmd, requests: requests, replies: replies, exited: make(chan struct{})}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.Env = append(cmd.Env, pipesVariable+"="+bequeath(cmd, theirRequests, theirReplies))
	if err := cmd.Start(); err != nil {
		c.closePipes()
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // The state says how it ended.
		c.closePipes()
		close(c.exited)
	}()
	return c, nil
}

func (c *child) closePipes() {
	c.requests.Close()
	c.replies.Close()
}

// isRunning reports whether c, which may be nil, has not exited.
func (c *child) isRunning() bool {
	if c == nil {
		return false
	}
	select {
	case <-c.exited:
		return false
	default:
		return true
	}
}

// ask sends a request to the agent, and returns its reply.
func (c *child) ask(r *request) (*reply, error) {
	// Pipes have no deadlines on Windows.
	deadline := time.Now().Add(replyDelay)
	_ = c.requests.SetDeadline(deadline)
	_ = c.replies.SetDeadline(deadline)
	var answer *reply
	err := send(c.requests, r, transferRequest)
	if err == nil {
		answer, err = receive(c.replies, transferReply)
	}
	switch {
	case err != nil:
		return nil, errors.New("the program does not answer")
	case answer.failure != "":
		return nil, errors.New(answer.failure)
	}
	return answer, nil
}

// stop asks the program to end, makes it if it does not, and waits until it has.
func (c *child) stop() {
	c.stopping.Store(true)
	terminate(c.cmd.Process)
	select {
	case <-c.exited:
	case <-time.After(stopDelay):
		_ = c.cmd.Process.Kill()
		<-c.exited
	}
}
