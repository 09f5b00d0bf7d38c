package network

import (
	"io"
	"net"
	"net/rpc"
	"net/rpc/jsonrpc"
	"net/smtp"
	"net/textproto"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

func init() { standin.OnLoad(registerRPC) }

func registerRPC() {
	standin.RegisterVar("net/rpc.DefaultServer", func(*guard.Instance) **rpc.Server { return new(rpc.NewServer()) })
	standin.Register(guard.Funcs{
		"net/rpc.Register":     servers.Bind(func(s *server) any { return s.registerRPC }),
		"net/rpc.RegisterName": servers.Bind(func(s *server) any { return s.registerNamedRPC }),
		"net/rpc.ServeConn":    servers.Bind(func(s *server) any { return s.serveRPCConn }),
		"net/rpc.ServeCodec":   servers.Bind(func(s *server) any { return s.serveRPCCodec }),
		"net/rpc.ServeRequest": servers.Bind(func(s *server) any { return s.serveRPCRequest }),
		"net/rpc.Accept":       servers.Bind(func(s *server) any { return s.acceptDefaultRPC }),
		"net/rpc.HandleHTTP":   servers.Bind(func(s *server) any { return s.handleDefaultRPC }),

		"(*net/rpc.Server).Accept":     servers.Bind(func(s *server) any { return s.acceptRPC }),
		"(*net/rpc.Server).HandleHTTP": servers.Bind(func(s *server) any { return s.handleRPC }),
		"net/rpc/jsonrpc.ServeConn":    servers.Bind(func(s *server) any { return s.serveJSONConn }),

		"net/rpc.Dial":         standin.Opener(standin.Closers, rpc.Dial),
		"net/rpc.DialHTTP":     standin.Opener(standin.Closers, rpc.DialHTTP),
		"net/rpc.DialHTTPPath": standin.Opener(standin.Closers, rpc.DialHTTPPath),
		"net/rpc/jsonrpc.Dial": standin.Opener(standin.Closers, jsonrpc.Dial),
		"net/smtp.Dial":        standin.Opener(standin.Closers, smtp.Dial),
		"net/textproto.Dial":   standin.Opener(standin.Closers, textproto.Dial),
	})
}

// rpc returns the instance's rpc.DefaultServer, which has none of the host's services.
func (s *server) rpc() *rpc.Server {
	return *guard.Variable(s.instance, "net/rpc.DefaultServer", &rpc.DefaultServer)
}

func (s *server) registerRPC(service any) error { return s.rpc().Register(service) }

func (s *server) registerNamedRPC(name string, service any) error {
	return s.rpc().RegisterName(name, service)
}

func (s *server) serveRPCConn(conn io.ReadWriteCloser)        { s.rpc().ServeConn(conn) }
func (s *server) serveRPCCodec(codec rpc.ServerCodec)         { s.rpc().ServeCodec(codec) }
func (s *server) serveRPCRequest(codec rpc.ServerCodec) error { return s.rpc().ServeRequest(codec) }
func (s *server) serveJSONConn(conn io.ReadWriteCloser) {
	s.serveRPCCodec(jsonrpc.NewServerCodec(conn))
}

func (s *server) acceptDefaultRPC(l net.Listener)           { s.acceptRPC(s.rpc(), l) }
func (s *server) acceptRPC(srv *rpc.Server, l net.Listener) { srv.Accept(s.own(l)) }

func (s *server) handleDefaultRPC() { s.handleRPC(s.rpc(), rpc.DefaultRPCPath, rpc.DefaultDebugPath) }

// handleRPC leaves out the page for debugging, which package rpc can put only on the host's mux.
func (s *server) handleRPC(srv *rpc.Server, path, _ string) { s.handle(path, srv) }
