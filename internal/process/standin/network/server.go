package network

import (
	"cmp"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/fcgi"
	"net/http/httptest"
	"strings"
	"sync"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
	"github.com/graftgo/graft/internal/process/standin/socket"
)

func init() { standin.OnLoad(registerServer) }

func registerServer() {
	standin.RegisterVar("net/http.DefaultServeMux", func(in *guard.Instance) **http.ServeMux {
		return new(servers.Of(in).initial)
	})
	standin.Register(guard.Funcs{
		"net/http.Handle":     servers.Bind(func(s *server) any { return s.handle }),
		"net/http.HandleFunc": servers.Bind(func(s *server) any { return s.handleFunc }),

		"(*net/http.ServeMux).Handler":   servers.Bind(func(s *server) any { return s.handlerOf }),
		"(*net/http.ServeMux).ServeHTTP": servers.Bind(func(s *server) any { return s.dispatch }).Diverted(divertedDispatch),

		"net/http.Serve":             servers.Bind(func(s *server) any { return s.serveHandler }),
		"net/http.ServeTLS":          servers.Bind(func(s *server) any { return s.serveHandlerTLS }),
		"net/http.ListenAndServe":    servers.Bind(func(s *server) any { return s.listenForHandler }),
		"net/http.ListenAndServeTLS": servers.Bind(func(s *server) any { return s.listenForHandlerTLS }),

		"(*net/http.Server).Serve":             servers.Bind(func(s *server) any { return s.serve }).Diverted(divertedServe),
		"(*net/http.Server).ServeTLS":          servers.Bind(func(s *server) any { return s.serveTLS }),
		"(*net/http.Server).ListenAndServe":    servers.Bind(func(s *server) any { return s.listen }).Diverted(divertedListen),
		"(*net/http.Server).ListenAndServeTLS": servers.Bind(func(s *server) any { return s.listenTLS }),

		"net/http/cgi.Serve":  servers.Bind(func(s *server) any { return s.serveCGI }),
		"net/http/fcgi.Serve": servers.Bind(func(s *server) any { return s.serveFastCGI }),

		"net/http/httptest.NewServer":          testServer(httptest.NewServer),
		"net/http/httptest.NewTLSServer":       testServer(httptest.NewTLSServer),
		"net/http/httptest.NewUnstartedServer": testServer(httptest.NewUnstartedServer),
	})
}

// A server has an instance's http.DefaultServeMux, and serves for it.
//
// That mux starts empty, so the instance can use any pattern. The stand-ins pass a request
// that it has no pattern for on to the host's. A server is closed by way of its sockets.
type server struct {
	instance *guard.Instance
	initial  *http.ServeMux
	mu       sync.Mutex // for the fields of an http.Server, which may serve several listeners
}

var servers = guard.NewLocal(func(in *guard.Instance) *server {
	return &server{instance: in, initial: http.NewServeMux()}
})

func (s *server) mux() *http.ServeMux {
	return *guard.Variable(s.instance, "net/http.DefaultServeMux", &http.DefaultServeMux)
}

func (s *server) handle(pattern string, h http.Handler) { s.mux().Handle(pattern, h) }

func (s *server) handleFunc(pattern string, fn func(http.ResponseWriter, *http.Request)) {
	s.mux().HandleFunc(pattern, fn)
}

// ownPages has the instance's version of a page that the library puts on the host's mux, by its path.
var ownPages = make(map[string]func(*guard.Instance) http.Handler)

// RegisterPage has an instance that would serve the host's page at path serve its own. It is for standin.OnLoad.
func RegisterPage(path string, page func(*guard.Instance) http.Handler) { ownPages[path] = page }

// hostHandler returns what is to serve a request in place of mux, with its pattern. That is "" if nothing is.
func (s *server) hostHandler(mux *http.ServeMux, r *http.Request) (http.Handler, string) {
	// A request that has a pattern has been through a mux. If that was the host's, it would go round for ever.
	if mux != s.initial || r.Pattern != "" {
		return nil, ""
	}
	_, pattern := http.DefaultServeMux.Handler(r)
	if pattern == "" {
		return nil, ""
	}
	if _, own := mux.Handler(r); own != "" {
		return nil, ""
	}
	if page := ownPages[r.URL.Path]; page != nil && strings.HasSuffix(pattern, r.URL.Path) {
		return page(s.instance), pattern
	}
	return http.DefaultServeMux, pattern // Only the mux can fill in the request's wildcards.
}

func (s *server) handlerOf(mux *http.ServeMux, r *http.Request) (http.Handler, string) {
	if h, pattern := s.hostHandler(mux, r); pattern != "" {
		return h, pattern
	}
	return mux.Handler(r)
}

func (s *server) dispatch(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) {
	if h, pattern := s.hostHandler(mux, r); pattern != "" {
		h.ServeHTTP(w, r)
		return
	}
	mux.ServeHTTP(w, r)
}

// ServeHTTP serves with the instance's http.DefaultServeMux as it is at the moment.
func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.dispatch(s.mux(), w, r) }

// orDefault returns the handler that is meant by h, which may be nil.
func (s *server) orDefault(h http.Handler) http.Handler {
	if mux, _ := h.(*http.ServeMux); h == nil || mux == s.initial && mux == s.mux() {
		return s
	}
	return h
}

// prepare gives srv the instance's defaults, and makes the listener and its connections the instance's.
// Serving always ends by closing the listener, so that holds also for one that the host has opened.
func (s *server) prepare(srv *http.Server, l net.Listener) net.Listener {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, done := srv.Handler.(*server); !done && s.orDefault(srv.Handler) == http.Handler(s) {
		srv.Handler = s
	}
	if srv.ErrorLog == nil {
		srv.ErrorLog = s.instance.Logger()
	}
	return s.own(l)
}

func (s *server) own(l net.Listener) net.Listener {
	if socket.IsSystems(l) {
		socket.Own(s.instance, l)
	} else {
		standin.Closers.Own(s.instance, l)
	}
	return socket.Owning(s.instance, l)
}

func (s *server) serve(srv *http.Server, l net.Listener) error { return srv.Serve(s.prepare(srv, l)) }

func (s *server) serveTLS(srv *http.Server, l net.Listener, certFile, keyFile string) error {
	return srv.ServeTLS(s.prepare(srv, l), certFile, keyFile)
}

func (s *server) listen(srv *http.Server) error {
	l, err := net.Listen("tcp", cmp.Or(srv.Addr, ":http"))
	if err != nil {
		return err
	}
	return s.serve(srv, l)
}

func (s *server) listenTLS(srv *http.Server, certFile, keyFile string) error {
	l, err := net.Listen("tcp", cmp.Or(srv.Addr, ":https"))
	if err != nil {
		return err
	}
	defer l.Close() // ServeTLS does not, if it cannot read the files.
	return s.serveTLS(srv, l, certFile, keyFile)
}

func (s *server) serveHandler(l net.Listener, h http.Handler) error {
	return s.serve(&http.Server{Handler: h}, l)
}

func (s *server) serveHandlerTLS(l net.Listener, h http.Handler, certFile, keyFile string) error {
	return s.serveTLS(&http.Server{Handler: h}, l, certFile, keyFile)
}

func (s *server) listenForHandler(addr string, h http.Handler) error {
	return s.listen(&http.Server{Addr: addr, Handler: h})
}

func (s *server) listenForHandlerTLS(addr, certFile, keyFile string, h http.Handler) error {
	return s.listenTLS(&http.Server{Addr: addr, Handler: h}, certFile, keyFile)
}

func (s *server) serveCGI(h http.Handler) error { return cgi.Serve(s.orDefault(h)) }

func (s *server) serveFastCGI(l net.Listener, h http.Handler) error {
	if l != nil {
		l = s.own(l)
	}
	return fcgi.Serve(l, s.orDefault(h))
}

var testServers = &guard.Resource[*httptest.Server]{Shutdown: func(srv *httptest.Server) {
	srv.CloseClientConnections()
	srv.Close()
}}

func testServer(start func(http.Handler) *httptest.Server) guard.StandIn {
	return servers.Bind(func(s *server) any {
		return func(h http.Handler) *httptest.Server {
			srv := start(s.orDefault(h))
			testServers.Own(s.instance, srv)
			socket.Own(s.instance, srv.Listener)
			return srv
		}
	})
}

func callersServer() *server { return servers.Of(guard.Caller()) }

func divertedServe(srv *http.Server, l net.Listener) error { return callersServer().serve(srv, l) }
func divertedListen(srv *http.Server) error                { return callersServer().listen(srv) }

func divertedDispatch(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) {
	callersServer().dispatch(mux, w, r)
}
