// Package expvar has the stand-ins for the package that std/expvar grants.
package expvar

import (
	"expvar"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
	"github.com/graftgo/graft/internal/process/standin/network"
)

func init() { standin.OnLoad(registerVars) }

func registerVars() {
	standin.Register(guard.Funcs{
		"expvar.Publish": published.Bind(func(s *varSet) any { return s.publish }),
		"expvar.Get":     published.Bind(func(s *varSet) any { return s.get }),
		"expvar.Do":      published.Bind(func(s *varSet) any { return s.each }),
		"expvar.Handler": published.Bind(func(s *varSet) any { return func() http.Handler { return s } }),

		"expvar.NewInt":    published.Bind(publisher[expvar.Int]),
		"expvar.NewFloat":  published.Bind(publisher[expvar.Float]),
		"expvar.NewString": published.Bind(publisher[expvar.String]),
		"expvar.NewMap":    published.Bind(publisher[expvar.Map]),
	})
	network.RegisterPage("/debug/vars", func(in *guard.Instance) http.Handler { return published.Of(in) })
}

// A varSet has the variables that an instance has published.
type varSet struct {
	instance *guard.Instance
	own      standin.Registry[string, expvar.Var]
}

var published = guard.NewLocal(func(in *guard.Instance) *varSet { return &varSet{instance: in} })

func (s *varSet) publish(name string, v expvar.Var) {
	// NewInt and its kin follow the host's choice too.
	if given, ok := guard.Given[func(string, expvar.Var)](s.instance, "expvar.Publish"); ok {
		given(name, v)
		return
	}
	if !s.own.Add(name, v) {
		s.instance.Logger().Panicln("Reuse of exported var name:", name)
	}
}

// publisher returns the function that publishes a new V.
func publisher[V any](s *varSet) any {
	return func(name string) *V {
		v := new(V)
		s.publish(name, any(v).(expvar.Var))
		return v
	}
}

func (s *varSet) get(name string) expvar.Var {
	if v, ok := s.own.Get(name); ok {
		return v
	}
	return expvar.Get(name)
}

// each calls fn for the instance's variables and the host's, in order of name.
func (s *varSet) each(fn func(expvar.KeyValue)) {
	all := make(map[string]expvar.Var)
	expvar.Do(func(kv expvar.KeyValue) { all[kv.Key] = kv.Value })
	maps.Copy(all, s.own.Entries())
	for _, name := range slices.Sorted(maps.Keys(all)) {
		fn(expvar.KeyValue{Key: name, Value: all[name]})
	}
}

// ServeHTTP shows the variables as one JSON object.
func (s *varSet) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	var lines []string
	s.each(func(kv expvar.KeyValue) { lines = append(lines, fmt.Sprintf("%q: %s", kv.Key, kv.Value)) })
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	fmt.Fprintf(w, "{\n%s\n}\n", strings.Join(lines, ",\n"))
}
