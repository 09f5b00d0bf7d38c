// Package jupyter is "graft kernel": it serves a REPL to notebooks, by version 5.3 of
// Jupyter's messaging protocol. Package console evaluates the cells. A run of one is:
//
//	shell  <- execute_request  {"code": "fmt.Println(1); 2"}
//	iopub  -> status           busy
//	iopub  -> execute_input
//	iopub  -> stream           "1\n"
//	iopub  -> execute_result   {"text/plain": "2 (int)"}
//	shell  -> execute_reply    ok
//	iopub  -> status           idle
//
// Three things always hold:
//
//   - Whoever can send a request can run code. So nothing is done for one whose signature
//     is wrong or has been seen before (message.go).
//   - What has been printed is published before any later result, error or reply (output.go).
//   - A value is rendered only if its type asks for that, never for what its text looks like (display.go).
package jupyter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zeromq/zmq4"

	"github.com/graftgo/graft/internal/tools/console"
)

// A kernel is the state of the one session that a process serves.
type kernel struct {
	console *console.Console
	version string // Graft's
	sockets *sockets
	codec   *codec
	output  *output
	log     *log.Logger // leads to Jupyter's log, and not to a cell

	count    atomic.Int64 // the number of the latest cell
	failedAt time.Time    // cells that came before this are not run; only the shell's goroutine uses it

	signals chan os.Signal // interrupts

	mu     sync.Mutex         // guards cancel
	cancel context.CancelFunc // stops the latest cell; nil before the first

	ended chan struct{} // closed by end
	end   func()        // makes Serve return
}

// Serve runs a kernel on the sockets that a connection file names, until it is told to
// shut down. It takes over the standard output and error of the process, and its
// interrupt signal. The process should exit when it returns.
func Serve(connectionFile string, c *console.Console, version string) error {
	conn, err := readConnection(connectionFile)
	if err != nil {
		return err
	}
	k := &kernel{console: c, version: version, codec: newCodec(*conn.Key), ended: make(chan struct{})}
	k.end = sync.OnceFunc(func() { close(k.ended) })
	c.Display = display{k}
	k.signals = make(chan os.Signal, 1)
	signal.Notify(k.signals, os.Interrupt)
	go k.interruptOnSignals()

	logFile, err := duplicate(os.Stderr, "log")
	if err != nil {
		return err
	}
	k.log = log.New(logFile, "graft kernel: ", 0)
	k.sockets, err = conn.listen(k.log)
	if err != nil {
		return err
	}
	defer k.sockets.close()
	k.output = &output{publish: k.publish}
	if err := k.output.capture(logFile); err != nil {
		return err
	}

	k.publish(nil, "status", dict{"execution_state": "starting"})
	go echo(k.sockets.heartbeat)
	go k.serve(k.sockets.shell, shellHandlers)
	go k.serve(k.sockets.control, controlHandlers)
	if os.Getenv("JPY_PARENT_PID") != "" { // unset for a kernel that is meant to outlive its starter
		go k.endWithParent(os.Getppid())
	}
	<-k.ended

	// Closing a socket drops what it has queued, and there is no asking whether it has any.
	const linger = 100 * time.Millisecond
	time.Sleep(linger)
	return nil
}

// A handler carries out a request, and returns the content of the reply.
// Its status is "ok" unless it says otherwise.
type handler func(*kernel, *request) (dict, error)

var shellHandlers = map[string]handler{
	"execute_request":     (*kernel).execute,
	"complete_request":    (*kernel).complete,
	"inspect_request":     (*kernel).inspect,
	"is_complete_request": (*kernel).isComplete,
	"kernel_info_request": (*kernel).info,
	"shutdown_request":    (*kernel).shutDown, // older clients send it here

	// Clients wait for an answer to these, though the kernel has no history and no widgets.
	"history_request":   func(*kernel, *request) (dict, error) { return dict{"history": []string{}}, nil },
	"comm_info_request": func(*kernel, *request) (dict, error) { return dict{"comms": dict{}}, nil },
}

var controlHandlers = map[string]handler{
	"interrupt_request":   (*kernel).interruptRequested,
	"kernel_info_request": (*kernel).info,
	"shutdown_request":    (*kernel).shutDown,
}

// serve answers the requests of one channel in order, until its socket is closed.
func (k *kernel) serve(socket zmq4.Socket, handlers map[string]handler) {
	// Requests are received while a cell runs, so that it is known which were waiting if it fails.
	const maxWaiting = 1 << 14
	waiting := make(chan *request, maxWaiting)
	go k.receive(socket, waiting)

	for req := range waiting {
		k.publish(req, "status", dict{"execution_state": "busy"})
		name, expectsReply := strings.CutSuffix(req.kind, "_request")
		if expectsReply {
			content := k.answer(req, handlers[req.kind])
			k.send(socket, k.codec.encode(req.route, req, name+"_reply", content))
		}
		k.publish(req, "status", dict{"execution_state": "idle"})
		if req.kind == "shutdown_request" {
			k.end()
		}
	}
}

// receive passes on the requests that are genuine.
func (k *kernel) receive(socket zmq4.Socket, requests chan<- *request) {
	defer close(requests)
	for {
		msg, err := socket.Recv()
		if err != nil {
			return
		}
		req, err := k.codec.decode(msg.Frames)
		if err != nil {
			k.log.Print("dropped a message: ", err)
			continue
		}
		requests <- req
	}
}

// answer returns the content of the reply to a request. Its handler is nil if it has none.
func (k *kernel) answer(req *request, handle handler) dict {
	var content dict
	err := errors.ErrUnsupported
	if handle != nil {
		content, err = handle(k, req)
	}
	if err != nil {
		content = errorContent("BadRequest", fmt.Sprintf("%s: %v", req.kind, err))
		content["status"] = "error"
	}
	if content["status"] == nil {
		content["status"] = "ok"
	}
	return content
}

// publish sends a message to all the clients.
func (k *kernel) publish(parent *request, kind string, content dict) {
	topic := [][]byte{[]byte(kind)}
	k.send(k.sockets.iopub, k.codec.encode(topic, parent, kind, content))
}

func (k *kernel) send(socket zmq4.Socket, frames [][]byte) {
	if err := socket.SendMulti(zmq4.NewMsgFrom(frames...)); err != nil {
		k.log.Print(err)
	}
}

func (k *kernel) info(*request) (dict, error) {
	return dict{
		"protocol_version":       protocolVersion,
		"implementation":         "graft",
		"implementation_version": k.version,
		"banner":                 fmt.Sprintf("Graft %s, %s. Type :help for the commands.", k.version, runtime.Version()),
		"help_links":             []dict{},
		"language_info": dict{
			"name":           "go",
			"version":        strings.TrimPrefix(runtime.Version(), "go"),
			"mimetype":       "text/x-go",
			"file_extension": ".go",
		},
	}, nil
}

// shutDown is also how a restart begins: the client then starts another process.
func (k *kernel) shutDown(req *request) (dict, error) {
	var args struct {
		Restart bool `json:"restart"`
	}
	err := json.Unmarshal(req.content, &args)
	k.interrupt()
	return dict{"restart": args.Restart}, err
}

// endWithParent ends the kernel if Jupyter is killed, as nobody could reach it any more.
func (k *kernel) endWithParent(parent int) {
	for os.Getppid() == parent {
		time.Sleep(time.Second)
	}
	k.end()
}

func (k *kernel) interruptOnSignals() {
	for range k.signals {
		k.interrupt()
	}
}

func (k *kernel) interruptRequested(*request) (dict, error) {
	k.interrupt()
	return dict{}, nil
}

// interrupt stops the cell that is running, if one is.
func (k *kernel) interrupt() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.cancel != nil {
		k.cancel()
	}
}
