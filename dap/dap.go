// Package dap lets an editor debug the plugins of a running host, over the Debug Adapter Protocol.
//
//	server, err := dap.Listen(eng, "127.0.0.1:2345", dap.Config{})
//	...
//	defer server.Close()
//	pkg, err := eng.Load(ctx, os.DirFS("plugins"), "jwt") // can be debugged
//
// A breakpoint holds up only the goroutines that are in the code of one instance. The rest of
// the host runs on, and so does that instance as soon as the editor has gone.
//
// Whoever can connect can run any code in the host. So the server listens only on loopback or on a
// Unix socket, and on a machine with other users it should be the socket.
package dap

import (
	"context"
	"fmt"
	"io/fs"
	"net"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/internal/engine"
	"github.com/graftgo/graft/internal/tools/dapserver"
	"github.com/graftgo/graft/internal/tools/debugger"
)

// A Config says what is to be debugged.
type Config struct {
	// Dirs lists the plugins to debug, by the directory that is given to Load or Compile.
	// The others are compiled as ever, and pay nothing. Nil means all.
	Dirs []string
}

// A Server serves the editors that attach to an engine, one at a time. It is safe for concurrent use.
type Server struct {
	listener net.Listener
	debugger *debugger.Debugger
	detach   func() // from the engine

	configured context.Context // ends when the first editor has set its breakpoints
	configure  context.CancelFunc
	closed     context.Context
	close      context.CancelFunc
	running    sync.WaitGroup
}

// Listen starts a server for eng. The address is on loopback, such as "127.0.0.1:2345", or is
// "unix:" and the path of a socket, which only this user will be able to connect to. Any other is refused.
//
// What eng compiles from now until Close can be debugged, and runs several times slower for that.
// What it has compiled before cannot, and has to be loaded again.
func Listen(eng *graft.Engine, addr string, cfg Config) (*Server, error) {
	listener, err := dapserver.Listen(addr)
	if err != nil {
		return nil, fmt.Errorf("dap: %w", err)
	}
	s := &Server{listener: listener, debugger: debugger.New()}
	s.detach, err = engine.Of(eng).Attach(compiler{s.debugger, slices.Clone(cfg.Dirs)})
	if err != nil {
		listener.Close()
		return nil, fmt.Errorf("dap: %w", err)
	}
	s.configured, s.configure = context.WithCancel(context.Background())
	s.closed, s.close = context.WithCancel(context.Background())
	s.running.Go(s.accept)
	return s, nil
}

// Addr returns the address on which the server listens.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Wait returns once an editor has attached and set its breakpoints. A host calls it before it
// loads a plugin whose initialisers are to be debugged.
func (s *Server) Wait(ctx context.Context) error {
	select {
	case <-s.configured.Done():
		return nil
	case <-s.closed.Done():
		return net.ErrClosed
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close disconnects the editor, and lets whatever is stopped run on. Closing again does nothing.
func (s *Server) Close() error {
	s.detach()
	s.close()
	s.listener.Close()
	s.running.Wait()
	return nil
}

func (s *Server) accept() {
	for s.closed.Err() == nil {
		conn, err := s.listener.Accept()
		if err != nil {
			// The host may be out of file descriptors for a while.
			select {
			case <-s.closed.Done():
			case <-time.After(time.Second):
			}
			continue
		}
		s.running.Go(func() {
			defer context.AfterFunc(s.closed, func() { conn.Close() })()
			session := &dapserver.Session{Debugger: s.debugger, Configured: s.configure}
			session.Serve(impatientConn{conn})
		})
	}
}

// An impatientConn gives up on an editor that has stopped reading. The plugin's own goroutines
// write the events, and it would hold them up for good.
type impatientConn struct{ net.Conn }

func (c impatientConn) Write(p []byte) (int, error) {
	const patience = 10 * time.Second
	if err := c.SetWriteDeadline(time.Now().Add(patience)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

// A compiler is the engine's view of the debugger.
type compiler struct {
	debugger *debugger.Debugger
	dirs     []string
}

func (c compiler) Debugs(dir string) bool {
	clean := func(dir string) string { return path.Clean(filepath.ToSlash(dir)) }
	return c.dirs == nil || slices.ContainsFunc(c.dirs, func(wanted string) bool { return clean(wanted) == clean(dir) })
}

func (c compiler) Compile(ctx context.Context, with *engine.Compiler, fsys fs.FS, read engine.Reader) (*engine.Program, error) {
	g, err := read(with.LoadConfig())
	if err != nil {
		return nil, err
	}
	return c.debugger.Build(ctx, with, g, fsys)
}
