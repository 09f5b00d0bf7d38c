package socket

import (
	"context"
	"crypto/tls"
	"net"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

func init() { standin.OnLoad(registerTLS) }

func registerTLS() {
	standin.Register(guard.Funcs{
		"crypto/tls.Dial":                  Opener(tls.Dial),
		"crypto/tls.DialWithDialer":        Opener(tls.DialWithDialer),
		"(*crypto/tls.Dialer).Dial":        Opener((*tls.Dialer).Dial).Diverted(divertedDialTLS),
		"(*crypto/tls.Dialer).DialContext": Opener((*tls.Dialer).DialContext).Diverted(divertedDialTLSContext),

		"crypto/tls.Listen":      guard.Bound(bindListenTLS),
		"crypto/tls.NewListener": guard.Bound(bindNewListenerTLS),
	})
}

func divertedDialTLS(d *tls.Dialer, network, addr string) (net.Conn, error) {
	return divertedDialTLSContext(d, context.Background(), network, addr)
}

func divertedDialTLSContext(d *tls.Dialer, ctx context.Context, network, addr string) (net.Conn, error) {
	c, err := d.DialContext(ctx, network, addr)
	Own(guard.Caller(), c)
	return c, err
}

func bindListenTLS(in *guard.Instance) any {
	return func(network, addr string, config *tls.Config) (net.Listener, error) {
		l, err := tls.Listen(network, addr, config)
		if err != nil {
			return nil, err
		}
		listeners.Own(in, l)
		return Owning(in, l), nil
	}
}

func bindNewListenerTLS(in *guard.Instance) any {
	return func(inner net.Listener, config *tls.Config) net.Listener {
		return tls.NewListener(Owning(in, inner), config)
	}
}
