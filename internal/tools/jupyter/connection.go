package jupyter

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"strconv"

	"github.com/go-zeromq/zmq4"

	"github.com/graftgo/graft/internal/source/srcfs"
)

// A connection is the file in which Jupyter tells a kernel where to listen, and the key.
type connection struct {
	Transport string `json:"transport"`
	IP        string `json:"ip"`
	Shell     int    `json:"shell_port"`
	Control   int    `json:"control_port"`
	IOPub     int    `json:"iopub_port"`
	Stdin     int    `json:"stdin_port"`
	Heartbeat int    `json:"hb_port"`
	Scheme    string `json:"signature_scheme"`

	// Key is empty if the user has turned signatures off. To leave it out is an error.
	Key *string `json:"key"`
}

func readConnection(file string) (*connection, error) {
	data, err := srcfs.Tree{}.ReadText(file)
	if err != nil {
		return nil, err
	}
	const scheme = "hmac-sha256"
	c := &connection{Transport: "tcp", Scheme: scheme}
	err = json.Unmarshal(data, c)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s is not a connection file: %w", file, err)
	case c.IP == "" || c.Key == nil || min(c.Shell, c.Control, c.IOPub, c.Stdin, c.Heartbeat) <= 0:
		return nil, fmt.Errorf("%s is not a connection file: it needs an ip, a key and five ports", file)
	case c.Transport != "tcp" && c.Transport != "ipc":
		return nil, fmt.Errorf("%s: the transport is %q, and must be tcp or ipc", file, c.Transport)
	case c.Scheme != scheme:
		return nil, fmt.Errorf("%s: the signature scheme is %q, and must be %s", file, c.Scheme, scheme)
	}
	return c, nil
}

// endpoint returns ZeroMQ's name for a port.
func (c *connection) endpoint(port int) string {
	if c.Transport == "ipc" {
		return fmt.Sprintf("ipc://%s-%d", c.IP, port) // the "ip" starts the name of a file
	}
	return "tcp://" + net.JoinHostPort(c.IP, strconv.Itoa(port))
}

// sockets are a kernel's ends of the protocol's five channels.
type sockets struct {
	shell     zmq4.Socket // requests that wait their turn, such as to run a cell
	control   zmq4.Socket // those that do not, such as to interrupt it
	iopub     zmq4.Socket // output, for all the clients
	stdin     zmq4.Socket // for asking the user; clients connect to it, but it is not used
	heartbeat zmq4.Socket // echoes
}

func (c *connection) listen(logger *log.Logger) (*sockets, error) {
	ctx := context.Background()
	logging := zmq4.WithLogger(logger)
	s := &sockets{
		shell:     zmq4.NewRouter(ctx, logging),
		control:   zmq4.NewRouter(ctx, logging),
		iopub:     zmq4.NewPub(ctx, logging),
		stdin:     zmq4.NewRouter(ctx, logging),
		heartbeat: zmq4.NewRouter(ctx, logging),
	}
	ports := []int{c.IOPub, c.Stdin, c.Heartbeat, c.Control, c.Shell}
	for i, socket := range s.all() {
		if err := socket.Listen(c.endpoint(ports[i])); err != nil {
			s.close()
			return nil, err
		}
	}
	return s, nil
}

func (s *sockets) all() []zmq4.Socket {
	return []zmq4.Socket{s.iopub, s.stdin, s.heartbeat, s.control, s.shell}
}

func (s *sockets) close() {
	for _, socket := range s.all() {
		socket.Close()
	}
}

// echo sends back each message that a socket receives, until that is closed.
func echo(socket zmq4.Socket) {
	for {
		msg, err := socket.Recv()
		if err != nil {
			return
		}
		socket.Send(msg) // a client that has left needs no answer
	}
}
