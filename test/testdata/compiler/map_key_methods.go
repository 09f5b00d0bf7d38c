// A key that is a defined struct is hashed by its true fields, which may be interfaces with methods.
package main

import (
	"errors"
	"fmt"
	"reflect"
)

type key struct {
	n     int
	err   error
	inner struct {
		_ int
		s [1]fmt.Stringer
	}
}

type graph struct{ seen map[key]*graph }

type set map[key]bool

func main() {
	g, s := graph{map[key]*graph{}}, set{}
	errs := make([]error, 50)
	for i := range errs {
		errs[i] = errors.New("e")
	}
	for range 2 {
		for i, err := range errs {
			k := key{n: i % 2, err: err}
			k.inner.s[0] = reflect.Kind(i)
			g.seen[k], s[k] = &g, true
		}
	}
	fmt.Println(len(g.seen), len(s))
}
