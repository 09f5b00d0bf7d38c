//go:build go1.27 && goexperiment.jsonv2

// Package jsontext holds the generic declarations of the standard package encoding/json/jsontext.
package jsontext

import (
	"embed"
	"encoding/json/jsontext"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/std/internal/table"
)

//go:embed append.go
var source embed.FS

// Generic is what this directory adds to the package's symbols.
var Generic = table.Generic{Source: &source, Hidden: []host.Symbol{
	{Name: "appendFormat", Kind: host.Func, Value: appendFormat},
	{Name: "appendQuote", Kind: host.Func, Value: appendQuote},
	{Name: "appendUnquote", Kind: host.Func, Value: appendUnquote},
}}

// Options stands in for the real name.
type Options = jsontext.Options

func appendQuote(dst, src []byte) ([]byte, error) { return jsontext.AppendQuote(dst, src) }

func appendUnquote(dst, src []byte) ([]byte, error) { return jsontext.AppendUnquote(dst, src) }

func appendFormat(dst, src []byte, opts []Options) ([]byte, error) {
	return jsontext.AppendFormat(dst, src, opts...)
}
