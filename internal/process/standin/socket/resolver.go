package socket

import (
	"context"
	"net"
	"reflect"
	"slices"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

func init() { standin.OnLoad(registerResolver) }

func registerResolver() {
	standin.RegisterVar("net.DefaultResolver", func(*guard.Instance) **net.Resolver {
		own := new(net.Resolver)
		if hosts := net.DefaultResolver; hosts != nil {
			own.PreferGo = hosts.PreferGo
			own.StrictErrors = hosts.StrictErrors
			own.Dial = hosts.Dial
		}
		return &own
	})
	standin.Register(guard.Funcs{
		"net.LookupAddr":  lookup("LookupAddr", net.LookupAddr),
		"net.LookupCNAME": lookup("LookupCNAME", net.LookupCNAME),
		"net.LookupHost":  lookup("LookupHost", net.LookupHost),
		"net.LookupMX":    lookup("LookupMX", net.LookupMX),
		"net.LookupNS":    lookup("LookupNS", net.LookupNS),
		"net.LookupPort":  lookup("LookupPort", net.LookupPort),
		"net.LookupSRV":   lookup("LookupSRV", net.LookupSRV),
		"net.LookupTXT":   lookup("LookupTXT", net.LookupTXT),
		"net.LookupIP":    networks.Bind(func(n *network) any { return n.lookupIP }),
	})
}

// lookup returns the stand-in for fn, which calls the named method of the instance's
// net.DefaultResolver. That takes a context first.
func lookup(method string, fn any) guard.StandIn {
	return networks.Bind(func(n *network) any {
		return reflect.MakeFunc(reflect.TypeOf(fn), func(args []reflect.Value) []reflect.Value {
			args = slices.Insert(args, 0, reflect.ValueOf(context.Background()))
			return reflect.ValueOf(*n.resolver).MethodByName(method).Call(args)
		}).Interface()
	})
}

func (n *network) lookupIP(host string) ([]net.IP, error) {
	addrs, err := (*n.resolver).LookupIPAddr(context.Background(), host)
	var ips []net.IP
	for _, addr := range addrs {
		ips = append(ips, addr.IP)
	}
	return ips, err
}
