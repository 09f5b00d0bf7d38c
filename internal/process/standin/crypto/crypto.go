// Package crypto has the stand-ins for the packages that std/crypto grants.
package crypto

import (
	"crypto"
	"hash"
	"strings"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
	_ "github.com/graftgo/graft/internal/process/standin/socket" // package tls
)

func init() { standin.OnLoad(registerHashes) }

func registerHashes() {
	standin.Register(guard.Funcs{
		"crypto.RegisterHash":     hashes.Bind(func(r *hashSet) any { return r.register }),
		"(crypto.Hash).New":       hashes.Bind(func(r *hashSet) any { return r.new }),
		"(crypto.Hash).Available": hashes.Bind(func(r *hashSet) any { return r.available }),

		"crypto/x509.SetFallbackRoots": standin.Inert("crypto/x509.SetFallbackRoots", nil),
	})
}

// A hashSet has the hashes that an instance has registered, as many packages of x/crypto do when they start.
type hashSet struct {
	own standin.Registry[crypto.Hash, func() hash.Hash]
}

var hashes = guard.NewLocal(func(*guard.Instance) *hashSet { return new(hashSet) })

func (s *hashSet) register(h crypto.Hash, f func() hash.Hash) {
	// Package crypto has a name for each hash that it knows.
	if h != 0 && strings.HasPrefix(h.String(), "unknown") {
		panic("crypto: RegisterHash of unknown hash function")
	}
	s.own.Set(h, f)
}

func (s *hashSet) new(h crypto.Hash) hash.Hash {
	if f, _ := s.own.Get(h); f != nil {
		return f()
	}
	return h.New()
}

func (s *hashSet) available(h crypto.Hash) bool {
	f, _ := s.own.Get(h)
	return f != nil || h.Available()
}
