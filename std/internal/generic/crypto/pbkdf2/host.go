// Package pbkdf2 holds the generic declarations of the standard package crypto/pbkdf2.
package pbkdf2

import (
	"crypto/pbkdf2"
	"embed"
	"hash"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/std/internal/table"
)

//go:embed pbkdf2.go
var source embed.FS

// Generic is what this directory adds to the package's symbols.
var Generic = table.Generic{Source: &source, Hidden: []host.Symbol{
	{Name: "key", Kind: host.Func, Value: key},
}}

// key is the instantiation for the interface itself, which serves for every hash.
func key(h func() hash.Hash, password string, salt []byte, iter, keyLength int) ([]byte, error) {
	return pbkdf2.Key(h, password, salt, iter, keyLength)
}
