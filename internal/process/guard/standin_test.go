//go:build amd64 || arm64

package guard

import (
	"flag"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/graftgo/graft/internal/process/goabi"
)

func TestPolicyAgreesWithAnInstance(t *testing.T) {
	in := NewEngine(Config{}).NewInstance(Config{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Args: []string{}})
	defer in.Release()
	for key, s := range funcStandIns {
		if s.receiver != nil {
			continue // No source can name the method.
		}
		fn, ok := in.Func(key)
		if !ok {
			t.Errorf("an instance with streams and arguments has no %s", key)
			continue
		}
		_, static := goabi.StaticCode(goabi.Funcval(fn))
		if _, fixed := (Policy{noImports{}}).ReplacesFunc(key); fixed != static {
			t.Errorf("%s: fixed is %t, but static is %t", key, fixed, static)
		}
	}
}

// A release that gives FlagSet a method usually gives the package a function of that name too.
func TestEachFlagFunctionHasAStandIn(t *testing.T) {
	onlyMethods := []string{"ErrorHandling", "Init", "Name", "Output", "SetOutput"}
	for m := range reflect.TypeFor[*flag.FlagSet]().Methods() {
		if _, ok := funcStandIns["flag."+m.Name]; !ok && !slices.Contains(onlyMethods, m.Name) {
			t.Errorf("flag.%s has no stand-in", m.Name)
		}
	}
}
