package dapserver

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
)

// Listen listens on a loopback address such as "127.0.0.1:2345", or on a Unix socket given as
// "unix:PATH". It refuses any other: a client can run what code it likes, and shows no password.
func Listen(addr string) (net.Listener, error) {
	if path, ok := strings.CutPrefix(addr, "unix:"); ok {
		return listenUnix(path)
	}
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: want an address such as 127.0.0.1:2345 or unix:PATH", addr)
	}
	if host == "localhost" { // No resolver gets a say in this.
		host = "127.0.0.1"
	}
	ip, err := netip.ParseAddr(host)
	if err != nil || !ip.IsLoopback() {
		return nil, fmt.Errorf("refusing to listen on %q: a debugger listens only on loopback, such as 127.0.0.1:%s, or on unix:PATH", addr, port)
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

// listenUnix makes a socket that only this user can connect to.
func listenUnix(path string) (net.Listener, error) {
	if path == "" || path[0] == '@' || path[0] == 0 { // These would be abstract, and have no permissions.
		return nil, errors.New("a Unix socket needs the path of a file")
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		listener.Close()
		return nil, err
	}
	return listener, nil
}
