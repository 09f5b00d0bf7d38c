package network

import (
	"net/http"
	"reflect"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

// These methods write to a request's header. Under that map's lock, a race on it is a panic.

func init() { standin.OnLoad(registerHeader) }

func registerHeader() {
	guard.Register(guard.Funcs{
		"(*net/http.Request).SetBasicAuth": guard.Fixed(setBasicAuth),
		"(*net/http.Request).AddCookie":    guard.Fixed(addCookie),
	})
}

func setBasicAuth(r *http.Request, user, password string) {
	writeHeader(r, func(r *http.Request) { r.SetBasicAuth(user, password) })
}

func addCookie(r *http.Request, c *http.Cookie) {
	writeHeader(r, func(r *http.Request) { r.AddCookie(c) })
}

// writeHeader gives write a request that has nothing but r's header, which is locked meanwhile.
func writeHeader(r *http.Request, write func(*http.Request)) {
	guard.WriteMap(reflect.ValueOf(r.Header), func(header reflect.Value) {
		write(&http.Request{Header: header.Interface().(http.Header)})
	})
}
