package modfetch

// The program that needs a module goes on to run in this process, and must find the
// standard library as a built program would. But the first request fixes for good
// what HTTP_PROXY, SSL_CERT_FILE and the resolver's settings mean, before the program
// could set them. So requests are made by a downloader: this executable, started
// again with downloaderArg. This file is that process, and child.go its parent's side.
//
// It makes many requests at once. Orders come on its standard input, which unlike its
// arguments is hidden from other users, and replies leave on its standard output:
//
//	<- {"ID": 1, "Request": {"URL": "https://example.com/m/@v/list"}}
//	-> {"ID": 1, "Size": 7}  and then 7 bytes of the body
//	-> {"ID": 1, "Last": true}
//
// It ends with its input, and so does not outlive its parent.

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"sync"
)

const downloaderArg = "-graft-download"

// The check is in an init function so that every executable that links this package can
// act as a downloader, tests included.
func init() {
	if len(os.Args) == 2 && os.Args[1] == downloaderArg {
		serveOrders(os.Stdin, os.Stdout)
		os.Exit(0)
	}
}

// A requestID ties replies to their order.
type requestID int

// An order starts a request. One without a Request ends the request that has its ID.
type order struct {
	ID      requestID
	Request *request
}

// A reply is a line of JSON. It comes before a piece of a body, or ends a request.
type reply struct {
	ID   requestID
	Size int // of the piece

	Last     bool
	Failure  string // empty if the body is whole
	NotFound bool
}

// serveOrders is the main function of a downloader.
func serveOrders(in io.Reader, out io.Writer) {
	transport := http.DefaultTransport.(*http.Transport)
	transport.MaxIdleConnsPerHost = maxDownloads // a server without HTTP/2 needs a connection for each
	replies := &replyWriter{out: out}
	cancels := make(map[requestID]context.CancelFunc)
	orders := json.NewDecoder(in)
	for {
		var o order
		if orders.Decode(&o) != nil {
			return
		}
		if o.Request == nil {
			cancels[o.ID]()
			delete(cancels, o.ID)
			continue
		}
		ctx, cancel := context.WithCancel(context.Background())
		cancels[o.ID] = cancel
		go func() {
			err := o.Request.do(ctx, transport, bodyWriter{replies, o.ID})
			replies.finish(o.ID, err)
		}()
	}
}

// A replyWriter keeps the replies of different requests apart.
type replyWriter struct {
	mu  sync.Mutex
	out io.Writer
}

func (w *replyWriter) send(r reply, piece []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := json.NewEncoder(w.out).Encode(r); err != nil {
		return 0, err
	}
	return w.out.Write(piece)
}

// finish sends the outcome of a request.
func (w *replyWriter) finish(id requestID, err error) {
	r := reply{ID: id, Last: true}
	if err != nil {
		r.Failure = err.Error()
		r.NotFound = errors.Is(err, fs.ErrNotExist)
	}
	w.send(r, nil) // if this fails, the parent has died
}

// A bodyWriter passes on the body of one request.
type bodyWriter struct {
	replies *replyWriter
	id      requestID
}

func (w bodyWriter) Write(piece []byte) (int, error) {
	return w.replies.send(reply{ID: w.id, Size: len(piece)}, piece)
}
