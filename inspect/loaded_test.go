package inspect_test

import (
	"context"
	"fmt"
	"reflect"
	"testing"
	"testing/fstest"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/inspect"
)

const plugin = `package p

type meter struct{ reading int }

func (m meter) Read() int { return m.reading }
func (m *meter) reset()   {}

func Make(step int8) (next, peek, method func() int, value any) {
	n, none := 40, struct{}{}
	next = func() int { n += int(step); return n }
	peek = func() int { _ = none; _ = next; return n }
	return next, peek, meter{7}.Read, meter{8}
}`

func TestLoadedValues(t *testing.T) {
	eng, err := graft.New(graft.Config{})
	if err != nil {
		t.Skip(err)
	}
	defer eng.Close()
	ctx := context.Background()
	pkg, err := eng.Load(ctx, fstest.MapFS{"p/p.go": {Data: []byte(plugin)}}, "p")
	if err != nil {
		t.Fatal(err)
	}
	create, err := graft.Lookup[func(int8) (_, _, _ func() int, _ any)](pkg, "Make")
	if err != nil {
		t.Fatal(err)
	}
	next, peek, method, value := create(2)
	next()
	for want, f := range map[string]func() int{
		"[{{8 n int 42 1} true} {{16 step int8 2 0} false}]":                                                 next,
		"[{{8 none struct {} {} 0} false} {{8 next func() int p.Make.func1 1} true} {{16 n int 42 2} true}]": peek,
		"[{{8 #receiver p.meter {7} 0} false}]":                                                              method,
	} {
		if got := fmt.Sprint(inspect.Func(f).Captures); got != want {
			t.Errorf("captures are %s, want %s", got, want)
		}
	}
	if inspect.Func(next).Objects[0].Addr != inspect.Func(peek).Objects[1].Addr {
		t.Error("the closures do not share n")
	}
	if v := inspect.Func(create); !v.Static || !v.Code.Loaded || v.Code.Line != 8 {
		t.Errorf("a declared function:\n%s", inspect.JSON(v))
	}
	wantText(t, inspect.Type(reflect.TypeOf(value)), "method set of *p.meter", "reset()")
	if got := next(); got != 44 {
		t.Errorf("after inspection the counter gives %d", got)
	}

	if err := pkg.Close(ctx); err != nil {
		t.Fatal(err)
	}
	wantText(t, inspect.Func(next), "p.Make.func1", "int8 = 2")
}

func ExampleImplements() {
	fmt.Println(inspect.Implements(reflect.TypeFor[node](), reflect.TypeFor[error]()))
	// Output:
	// ┌─ inspect_test.node does not implement error ────┐
	// │ Error() string  pointer receiver                │
	// └─────────────────────────────────────────────────┘
	// Method Error has a pointer receiver, so it is in the method set of
	// *inspect_test.node but not of inspect_test.node.
}
