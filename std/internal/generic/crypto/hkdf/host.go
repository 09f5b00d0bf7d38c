// Package hkdf holds the generic declarations of the standard package crypto/hkdf.
package hkdf

import (
	"crypto/hkdf"
	"embed"
	"hash"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/std/internal/table"
)

//go:embed hkdf.go
var source embed.FS

// Generic is what this directory adds to the package's symbols.
var Generic = table.Generic{Source: &source, Hidden: []host.Symbol{
	{Name: "expand", Kind: host.Func, Value: expand},
	{Name: "extract", Kind: host.Func, Value: extract},
	{Name: "key", Kind: host.Func, Value: key},
}}

// The instantiations for the interface itself serve for every hash.

func extract(h func() hash.Hash, secret, salt []byte) ([]byte, error) {
	return hkdf.Extract(h, secret, salt)
}

func expand(h func() hash.Hash, pseudorandomKey []byte, info string, keyLength int) ([]byte, error) {
	return hkdf.Expand(h, pseudorandomKey, info, keyLength)
}

func key(h func() hash.Hash, secret, salt []byte, info string, keyLength int) ([]byte, error) {
	return hkdf.Key(h, secret, salt, info, keyLength)
}
