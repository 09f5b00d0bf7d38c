// Package sql holds the generic declarations of the standard package database/sql.
package sql

import (
	"database/sql"
	"embed"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/process/goabi/stdabi"
	"github.com/graftgo/graft/std/internal/table"
)

//go:embed null.go
var source embed.FS

// Generic is what this directory adds to the package's symbols.
var Generic = table.Generic{Source: &source, Hidden: []host.Symbol{
	{Name: "driverValue", Kind: host.Func, Value: driverValue},
	{Name: "scan", Kind: host.Func, Value: scan},
}}

// driverValue converts v for a driver, by the rules of the real Null.
func driverValue(v any) (any, error) {
	return sql.Null[any]{V: v, Valid: true}.Value()
}

// scan is Null.Scan for a value that is not NULL.
func scan(dest, src any) (valid bool, err error) {
	err = stdabi.ConvertAssign(dest, src)
	return err == nil || validAfterError(), err
}

// validAfterError reports what a failed Scan leaves in Valid, which differs
// between releases.
func validAfterError() bool {
	var n sql.Null[int]
	return n.Scan("") != nil && n.Valid
}
