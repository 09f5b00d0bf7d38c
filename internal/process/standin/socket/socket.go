// Package socket has the stand-ins for packages net and tls. The groups crypto and network of std share it.
package socket

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"time"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

func init() { standin.OnLoad(registerSockets) }

func registerSockets() {
	standin.Register(guard.Funcs{
		"net.Listen":                       Opener(net.Listen),
		"net.ListenIP":                     Opener(net.ListenIP),
		"net.ListenMulticastUDP":           Opener(net.ListenMulticastUDP),
		"net.ListenPacket":                 Opener(net.ListenPacket),
		"net.ListenTCP":                    Opener(net.ListenTCP),
		"net.ListenUDP":                    Opener(net.ListenUDP),
		"net.ListenUnix":                   Opener(net.ListenUnix),
		"net.ListenUnixgram":               Opener(net.ListenUnixgram),
		"(*net.ListenConfig).Listen":       Opener((*net.ListenConfig).Listen).Diverted(divertedListen),
		"(*net.ListenConfig).ListenPacket": Opener((*net.ListenConfig).ListenPacket),

		"net.DialIP":             Opener(net.DialIP),
		"net.DialTCP":            Opener(net.DialTCP),
		"net.DialUDP":            Opener(net.DialUDP),
		"net.DialUnix":           Opener(net.DialUnix),
		"(*net.Dialer).DialIP":   Opener((*net.Dialer).DialIP),
		"(*net.Dialer).DialTCP":  Opener((*net.Dialer).DialTCP),
		"(*net.Dialer).DialUDP":  Opener((*net.Dialer).DialUDP),
		"(*net.Dialer).DialUnix": Opener((*net.Dialer).DialUnix),

		"net.Dial":        networks.Bind(func(n *network) any { return n.dial }),
		"net.DialTimeout": networks.Bind(func(n *network) any { return n.dialTimeout }),
		"(*net.Dialer).Dial": networks.Bind(func(n *network) any { return n.dialWith }).
			Diverted(func(d *net.Dialer, network, addr string) (net.Conn, error) {
				return networks.Of(guard.Caller()).dialWith(d, network, addr)
			}),
		"(*net.Dialer).DialContext": networks.Bind(func(n *network) any { return n.dialContext }).
			Diverted(func(d *net.Dialer, ctx context.Context, network, addr string) (net.Conn, error) {
				return networks.Of(guard.Caller()).dialContext(d, ctx, network, addr)
			}),

		"(*net.TCPListener).Accept":      guard.Bound(bindAccept[*net.TCPListener, net.Conn]).Diverted(acceptTCP),
		"(*net.UnixListener).Accept":     guard.Bound(bindAccept[*net.UnixListener, net.Conn]).Diverted(acceptUnix),
		"(*net.TCPListener).AcceptTCP":   guard.Bound(bindAccept[*net.TCPListener, *net.TCPConn]),
		"(*net.UnixListener).AcceptUnix": guard.Bound(bindAccept[*net.UnixListener, *net.UnixConn]),

		// Each of these has a descriptor of its own.
		"net.FileConn":             Opener(net.FileConn),
		"net.FileListener":         Opener(net.FileListener),
		"net.FilePacketConn":       Opener(net.FilePacketConn),
		"(*net.TCPListener).File":  standin.Opener(standin.Files, (*net.TCPListener).File),
		"(*net.UnixListener).File": standin.Opener(standin.Files, (*net.UnixListener).File),
	})
}

var (
	// A listener closes at once, as nothing is lost by that.
	listeners = &guard.Resource[io.Closer]{Interrupt: closeIt, Close: closeIt}

	conns = &guard.Resource[conn]{
		Interrupt: func(c conn) { c.SetReadDeadline(time.Now()) },
		Shutdown:  awaitClose,
		Close:     func(c conn) { c.Close() },
	}
)

// A conn is a net.Conn or a net.PacketConn.
type conn interface {
	io.Closer
	SetReadDeadline(time.Time) error
}

// awaitClose gives a goroutine of the library whose read has just failed a moment to close c. It
// may do that through a wrapper in loaded code, and is not prepared for a panic there.
func awaitClose(c conn) {
	for pause := 50 * time.Microsecond; pause < 5*time.Millisecond; pause *= 2 {
		if errors.Is(c.SetReadDeadline(time.Now()), net.ErrClosed) {
			return
		}
		time.Sleep(pause)
	}
}

func closeIt(c io.Closer) { c.Close() }

// IsSystems reports whether a listener or a connection is one of package net's. Any
// other wraps one of those, or none, and its methods may be loaded code.
func IsSystems(socket io.Closer) bool {
	switch socket.(type) {
	case *net.TCPListener, *net.UnixListener, *net.TCPConn, *net.UDPConn, *net.IPConn, *net.UnixConn:
		return true
	}
	return false
}

// Own makes a socket a resource of the instance, if it is the system's or lies under TLS.
func Own(in *guard.Instance, socket io.Closer) {
	if secure, _ := socket.(*tls.Conn); secure != nil {
		socket = secure.NetConn()
	}
	if !IsSystems(socket) {
		return
	}
	if c, ok := socket.(conn); ok {
		conns.Own(in, c)
	} else {
		listeners.Own(in, socket)
	}
}

// Opener returns the stand-in that calls open, and gives the instance the socket that it returns.
func Opener(open any) guard.StandIn { return standin.Observer(open, Own) }

func divertedListen(config *net.ListenConfig, ctx context.Context, network, addr string) (net.Listener, error) {
	l, err := config.Listen(ctx, network, addr)
	Own(guard.Caller(), l)
	return l, err
}

// A network is what an instance dials and looks up names with.
type network struct {
	instance *guard.Instance
	resolver **net.Resolver // its net.DefaultResolver
}

var networks = guard.NewLocal(func(in *guard.Instance) *network {
	return &network{instance: in, resolver: guard.Variable(in, "net.DefaultResolver", &net.DefaultResolver)}
})

func (n *network) dial(network, addr string) (net.Conn, error) {
	return n.dialWith(new(net.Dialer), network, addr)
}

func (n *network) dialTimeout(network, addr string, timeout time.Duration) (net.Conn, error) {
	return n.dialWith(&net.Dialer{Timeout: timeout}, network, addr)
}

func (n *network) dialWith(d *net.Dialer, network, addr string) (net.Conn, error) {
	return n.dialContext(d, context.Background(), network, addr)
}

func (n *network) dialContext(d *net.Dialer, ctx context.Context, network, addr string) (net.Conn, error) {
	own := *d
	if own.Resolver == nil {
		own.Resolver = *n.resolver
	}
	c, err := own.DialContext(ctx, network, addr)
	Own(n.instance, c)
	return c, err
}
