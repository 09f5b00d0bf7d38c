package dapserver

import (
	"bufio"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/google/go-dap"

	"github.com/graftgo/graft/internal/tools/outpipe"
)

// A child is the process of a program that the adapter has launched.
type child struct {
	cmd            *exec.Cmd
	stdout, stderr *outpipe.Pipe

	// These tell the adapter what happens, in this order.
	connected chan net.Conn    // has the connection to its session, if it gets that far
	messages  chan dap.Message // from the session; closed once the process has ended

	mu          sync.Mutex
	isCompiling bool
	complaints  strings.Builder // its standard error until it has connected
}

// startChild starts the process for a launch request. Its output goes to client.
func startChild(args *launchArguments, client *conn) (_ *child, err error) {
	job, err := args.job()
	if err != nil {
		return nil, err
	}
	// Only this user can enter the directory, so nobody else can pass for the child.
	dir, err := os.MkdirTemp("", "graft-dap")
	if err != nil {
		return nil, err
	}
	socket := filepath.Join(dir, "s")
	listener, err := net.Listen("unix", socket)
	stopListening := func() {
		if listener != nil {
			listener.Close()
		}
		os.RemoveAll(dir)
	}
	defer func() {
		if err != nil {
			stopListening()
		}
	}()
	if err != nil {
		return nil, err
	}
	if !args.NoDebug {
		job.Socket = socket
	}

	c := &child{connected: make(chan net.Conn), messages: make(chan dap.Message), isCompiling: !args.NoDebug}
	c.cmd, err = args.command(job)
	if err != nil {
		return nil, err
	}
	if err := c.start(client); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		_ = c.cmd.Wait() // The adapter reads the status.
		stopListening()
		close(exited)
	}()
	go func() {
		stream, err := listener.Accept()
		stopListening()
		if err == nil {
			c.relay(stream)
		}
		<-exited
		close(c.messages)
	}()
	return c, nil
}

// start starts the command, with pipes for its output.
func (c *child) start(client *conn) (err error) {
	c.stdout, err = outpipe.New(func(text string) { client.output("stdout", text) })
	if err != nil {
		return err
	}
	c.stderr, err = outpipe.New(func(text string) {
		c.noteComplaint(text)
		client.output("stderr", text)
	})
	if err != nil {
		c.stdout.Close()
		return err
	}
	c.cmd.Stdout = c.stdout.Writer
	c.cmd.Stderr = c.stderr.Writer
	isolate(c.cmd)
	err = c.cmd.Start()
	if err != nil {
		c.closeOutput()
	}
	return err
}

// relay hands the adapter a connection, and then all that comes over it.
func (c *child) relay(stream net.Conn) {
	defer stream.Close()
	c.mu.Lock()
	c.isCompiling = false
	c.mu.Unlock()
	c.connected <- stream
	reader := bufio.NewReader(stream)
	for {
		message, err := dap.ReadProtocolMessage(reader)
		if err != nil {
			return
		}
		c.messages <- message
	}
}

func (c *child) noteComplaint(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isCompiling {
		c.complaints.WriteString(text)
	}
}

// complaint returns why a process that has ended did not get as far as to connect.
func (c *child) complaint() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.TrimSpace(c.complaints.String())
}

func (c *child) flushOutput() {
	c.stdout.Flush()
	c.stderr.Flush()
}

func (c *child) closeOutput() {
	c.stdout.Close()
	c.stderr.Close()
}
