package host_test

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"text/template/parse"
	"time"

	"github.com/graftgo/graft/host"
)

func TestNew(t *testing.T) {
	limit := 1
	p := host.New("example.com/api", map[string]any{
		"Limit": &limit,
		"Month": reflect.TypeFor[time.Month](),
		"Now":   time.Now,
		"Wait":  time.Second,
	})
	if err := p.Validate(); err != nil {
		t.Fatal(err)
	}
	want := []struct {
		kind host.Kind
		typ  string
	}{{host.Var, "int"}, {host.Type, "time.Month"}, {host.Func, "func() time.Time"}, {host.Const, "time.Duration"}}
	symbols := p.Symbols()
	if len(symbols) != len(want) {
		t.Fatalf("got symbols %v", symbols)
	}
	for i, s := range symbols {
		if s.Kind != want[i].kind || s.Type().String() != want[i].typ {
			t.Errorf("%s has kind %d and type %v, want %v", s.Name, s.Kind, s.Type(), want[i])
		}
	}
}

func TestNewName(t *testing.T) {
	for path, want := range map[string]string{
		"api": "api", "x/yaml/v3": "yaml", "x/yaml.v3": "yaml", "x/go-yaml": "yaml", "x/core/v1": "v1", "x/my-api": "my",
	} {
		if got := host.New(path, nil).Name; got != want {
			t.Errorf("package at %s is named %s, want %s", path, got, want)
		}
	}
	p := host.New("text/template/parse", map[string]any{"Tree": reflect.TypeFor[parse.Tree]()})
	if p.Name != "parse" {
		t.Errorf("name taken from a type is %s", p.Name)
	}
}

func TestNewMistakes(t *testing.T) {
	for _, test := range []struct {
		path, name string
		value      any
		want       string
	}{
		{"api", "X", nil, `host package "api": export "X": value is nil`},
		{"api", "X", (*int)(nil), "pointer is nil"},
		{"api", "X", (func())(nil), "function is nil"},
		{"api", "X", []int{1}, "type []int cannot be a constant; to export a variable, pass its address"},
		{"api", "X", time.Time{}, "pass its address"},
		{"api", "X", math.NaN(), "NaN cannot be a constant"},
		{"api", "x", 1, "upper-case"},
		{"api", "X.Y", 1, "not an identifier"},
		{"api", "", 1, "not an identifier"},
		{"", "X", 1, "invalid import path"},
		{"./api", "X", 1, "invalid import path"},
		{"my api", "X", 1, "invalid import path"},
		{"unsafe", "X", 1, "invalid import path"},
		{"x/3d", "X", 1, `invalid name "3d"`},
		{"x/main", "X", 1, `invalid name "main"`},
	} {
		err := host.New(test.path, map[string]any{test.name: test.value}).Validate()
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q %q %v: got error %v, want %q", test.path, test.name, test.value, err, test.want)
		}
	}
}
