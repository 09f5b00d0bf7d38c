//go:build go1.27 && goexperiment.jsonv2

// Package json holds the generic declarations of the standard package encoding/json/v2.
package json

import (
	"embed"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"reflect"

	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/process/goabi/stdabi"
	"github.com/graftgo/graft/std/internal/table"
)

//go:embed funcs.go
var source embed.FS

// Generic is what this directory adds to the package's symbols.
var Generic = table.Generic{Source: &source, Hidden: []host.Symbol{
	{Name: "getOption", Kind: host.Func, Value: getOption},
	{Name: "marshalFunc", Kind: host.Func, Value: marshalFunc},
	{Name: "marshalToFunc", Kind: host.Func, Value: marshalToFunc},
	{Name: "unmarshalFunc", Kind: host.Func, Value: unmarshalFunc},
	{Name: "unmarshalFromFunc", Kind: host.Func, Value: unmarshalFromFunc},
}}

// Stand-ins for the real names.
type (
	Marshalers   = json.Marshalers
	Unmarshalers = json.Unmarshalers
	Options      = json.Options
)

// getOption is the instantiation for any. The setter ignores its argument.
func getOption(opts Options, setter func(any) Options) (any, bool) {
	return json.GetOption(opts, setter)
}

// A function for the type any is called for values of every type, with a pointer
// to the value. These make one, and then narrow it to the type that typ points to.

func marshalFunc(typ any, fn func(any) ([]byte, error)) *Marshalers {
	return narrow(json.MarshalFunc(fn), typ, false)
}

func marshalToFunc(typ any, fn func(*jsontext.Encoder, any) error) *Marshalers {
	return narrow(json.MarshalToFunc(fn), typ, false)
}

func unmarshalFunc(typ any, fn func([]byte, any) error) *Unmarshalers {
	return narrow(json.UnmarshalFunc(fn), typ, true)
}

func unmarshalFromFunc(typ any, fn func(*jsontext.Decoder, any) error) *Unmarshalers {
	return narrow(json.UnmarshalFromFunc(fn), typ, true)
}

// narrow makes the one function in list apply only to the type that typ points to. It
// panics for the types that package json refuses, which are more if the function mutates.
func narrow[List any](list *List, typ any, mutates bool) *List {
	t := reflect.TypeOf(typ).Elem()
	pointer := t.Kind() == reflect.Pointer
	switch {
	case t.Kind() == reflect.Interface, pointer && t.Name() == "":
	case mutates:
		panic(fmt.Sprintf("input type %v must be an interface type or an unnamed pointer type", t))
	case pointer:
		panic(fmt.Sprintf("input type %v must be an interface type, an unnamed pointer type, or a non-pointer type", t))
	}
	stdabi.SetJSONFuncType(list, t)
	return list
}
