//lint:file-ignore SA1019 Request.Cancel is deprecated; see client.send.

// Package network has the stand-ins for the packages that std/network grants.
package network

import (
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

func init() { standin.OnLoad(registerClient) }

func registerClient() {
	standin.RegisterVar("net/http.DefaultTransport", func(in *guard.Instance) *http.RoundTripper {
		return new(ownTransport(in, http.DefaultTransport))
	})
	standin.RegisterVar("net/http.DefaultClient", func(in *guard.Instance) **http.Client {
		own := new(http.Client)
		if hosts := http.DefaultClient; hosts != nil {
			*own = *hosts
			own.Transport = ownTransport(in, hosts.Transport)
		}
		return &own
	})
	standin.Register(guard.Funcs{
		"net/http.Get":      clients.Bind(func(c *client) any { return c.defaultGet }),
		"net/http.Head":     clients.Bind(func(c *client) any { return c.defaultHead }),
		"net/http.Post":     clients.Bind(func(c *client) any { return c.defaultPost }),
		"net/http.PostForm": clients.Bind(func(c *client) any { return c.defaultPostForm }),

		"(*net/http.Client).Do":       clients.Bind(func(c *client) any { return c.do }).Diverted(divertedDo),
		"(*net/http.Client).Get":      clients.Bind(func(c *client) any { return c.get }).Diverted(divertedGet),
		"(*net/http.Client).Head":     clients.Bind(func(c *client) any { return c.head }),
		"(*net/http.Client).Post":     clients.Bind(func(c *client) any { return c.post }).Diverted(divertedPost),
		"(*net/http.Client).PostForm": clients.Bind(func(c *client) any { return c.postForm }),

		"(*net/http.Client).CloseIdleConnections": clients.Bind(func(c *client) any { return c.closeIdle }),

		"(*net/http.Transport).RoundTrip":     clients.Bind(func(c *client) any { return c.roundTrip }).Diverted(divertedRoundTrip),
		"(*net/http.Transport).Clone":         standin.Opener(transports, (*http.Transport).Clone),
		"(*net/http.Transport).NewClientConn": standin.Opener(standin.Closers, (*http.Transport).NewClientConn),

		"(*net/http/httputil.ReverseProxy).ServeHTTP": clients.Bind(func(c *client) any { return c.proxy }).Diverted(divertedProxy),
	})
}

// A transport dials by itself, so its connections are closed through it: those that are idle by
// CloseIdleConnections, and the others by cancelling their requests. Both are safe for a transport
// of the host's, which the stand-ins cannot tell from one that loaded code has made.
var transports = &guard.Resource[*http.Transport]{Shutdown: (*http.Transport).CloseIdleConnections}

// ownTransport returns a copy of the host's transport, with a pool of its own. One of
// another type than *http.Transport cannot be copied.
func ownTransport(in *guard.Instance, hosts http.RoundTripper) http.RoundTripper {
	t, ok := hosts.(*http.Transport)
	if !ok || t == nil {
		return hosts
	}
	own := t.Clone()
	transports.Own(in, own)
	return own
}

// A client makes the HTTP requests of one instance.
type client struct {
	instance *guard.Instance

	mu     sync.Mutex
	cancel chan struct{} // closing it cancels the requests in flight
}

var clients = guard.NewLocal(func(in *guard.Instance) *client {
	c := &client{instance: in}
	requests.Own(in, c)
	return c
})

// Deferred functions may still make requests after the first step.
var requests = &guard.Resource[*client]{Interrupt: (*client).cancelAll, Close: (*client).cancelAll}

func (c *client) cancelAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cancel != nil {
		close(c.cancel)
		c.cancel = nil
	}
}

func (c *client) defaultClient() *http.Client {
	return *guard.Variable(c.instance, "net/http.DefaultClient", &http.DefaultClient)
}

// adopt returns the transport that is meant by rt, which may be nil, and sees to its idle connections.
func (c *client) adopt(rt http.RoundTripper) http.RoundTripper {
	if rt == nil {
		return *guard.Variable(c.instance, "net/http.DefaultTransport", &http.DefaultTransport)
	}
	if t, ok := rt.(*http.Transport); ok && rt != http.DefaultTransport {
		transports.Own(c.instance, t)
	}
	return rt
}

// send calls roundTrip with a copy of req that closing the instance cancels. Unlike a context, the
// field Cancel needs no release, for which nothing would tell the time.
func (c *client) send(req *http.Request, roundTrip func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	if req.Cancel != nil {
		return roundTrip(req)
	}
	own := *req
	c.mu.Lock()
	if c.cancel == nil {
		c.cancel = make(chan struct{})
	}
	own.Cancel = c.cancel
	c.mu.Unlock()

	resp, err := roundTrip(&own)
	if resp != nil && resp.Request == &own {
		resp.Request = req
	}
	return resp, err
}

func (c *client) roundTrip(t *http.Transport, req *http.Request) (*http.Response, error) {
	return c.send(req, c.adopt(t).RoundTrip)
}

// resolve returns a copy of hc that has a transport.
func (c *client) resolve(hc *http.Client) *http.Client {
	own := *hc
	own.Transport = c.adopt(hc.Transport)
	return &own
}

func (c *client) do(hc *http.Client, req *http.Request) (*http.Response, error) {
	return c.send(req, c.resolve(hc).Do)
}

func (c *client) closeIdle(hc *http.Client) { c.resolve(hc).CloseIdleConnections() }

func (c *client) proxy(p *httputil.ReverseProxy, w http.ResponseWriter, r *http.Request) {
	own := *p
	own.Transport = c.adopt(p.Transport)
	if own.ErrorLog == nil {
		own.ErrorLog = c.instance.Logger()
	}
	own.ServeHTTP(w, r)
}

// request makes a request and sends it. Only a POST has a content type.
func (c *client) request(hc *http.Client, method, url, contentType string, body io.Reader) (*http.Response, error) {
	req, err := http.NewRequest(method, url, body)
	if err != nil {
		return nil, err
	}
	if method == http.MethodPost {
		req.Header.Set("Content-Type", contentType)
	}
	return c.do(hc, req)
}

func (c *client) get(hc *http.Client, url string) (*http.Response, error) {
	return c.request(hc, http.MethodGet, url, "", nil)
}

func (c *client) head(hc *http.Client, url string) (*http.Response, error) {
	return c.request(hc, http.MethodHead, url, "", nil)
}

func (c *client) post(hc *http.Client, url, contentType string, body io.Reader) (*http.Response, error) {
	return c.request(hc, http.MethodPost, url, contentType, body)
}

func (c *client) postForm(hc *http.Client, url string, form url.Values) (*http.Response, error) {
	return c.post(hc, url, "application/x-www-form-urlencoded", strings.NewReader(form.Encode()))
}

func (c *client) defaultGet(url string) (*http.Response, error) { return c.get(c.defaultClient(), url) }
func (c *client) defaultHead(url string) (*http.Response, error) {
	return c.head(c.defaultClient(), url)
}

func (c *client) defaultPost(url, contentType string, body io.Reader) (*http.Response, error) {
	return c.post(c.defaultClient(), url, contentType, body)
}

func (c *client) defaultPostForm(url string, form url.Values) (*http.Response, error) {
	return c.postForm(c.defaultClient(), url, form)
}

func callersClient() *client { return clients.Of(guard.Caller()) }

func divertedDo(hc *http.Client, req *http.Request) (*http.Response, error) {
	return callersClient().do(hc, req)
}

func divertedGet(hc *http.Client, url string) (*http.Response, error) {
	return callersClient().get(hc, url)
}

func divertedPost(hc *http.Client, url, contentType string, body io.Reader) (*http.Response, error) {
	return callersClient().post(hc, url, contentType, body)
}

func divertedRoundTrip(t *http.Transport, req *http.Request) (*http.Response, error) {
	return callersClient().roundTrip(t, req)
}

func divertedProxy(p *httputil.ReverseProxy, w http.ResponseWriter, r *http.Request) {
	callersClient().proxy(p, w, r)
}
