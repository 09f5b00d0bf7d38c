package inspect_test

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/graftgo/graft/inspect"
)

type node struct {
	marked bool
	next   *node
	name   string
}

func (n node) Len() int       { return len(n.name) }
func (n *node) Close() error  { return nil }
func (n *node) Error() string { panic("inspect called a method") }
func (n *node) hidden()       {}

func wantText(t *testing.T, v inspect.View, parts ...string) {
	t.Helper()
	text := strings.Join(strings.Fields(v.String()), " ")
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in\n%v", part, v)
		}
	}
}

func TestHostFuncs(t *testing.T) {
	static := inspect.Func(strings.ToUpper)
	if !static.Static || static.Code.Name != "strings.ToUpper" || static.Code.Loaded || static.Code.Line == 0 {
		t.Errorf("strings.ToUpper:\n%s", inspect.JSON(static))
	}
	a, b := len(t.Name()), len(t.Name())+1
	closure := inspect.Func(func() int { return a + b })
	if closure.Static || closure.Captures != nil || closure.BlockSize != 3*unsafe.Sizeof(a) ||
		!slices.Equal(closure.Words, []inspect.Address{inspect.Address(a), inspect.Address(b)}) {
		t.Errorf("a closure of gc's:\n%s", inspect.JSON(closure))
	}
	wantText(t, closure, "inspect_test.go:", "It does not know")
	wantText(t, inspect.Func((func())(nil)), "nil func")
}

func TestInterface(t *testing.T) {
	n := &node{name: "n"}
	var closer io.Closer = n
	v := inspect.Interface(&closer)
	if !v.Direct || v.TypedNil || v.Words != [2]inspect.Address{v.Itab.Addr, inspect.Address(unsafe.Pointer(n))} ||
		v.Itab.Hash != v.Dynamic.Hash || !strings.HasSuffix(v.Itab.Methods[0].Code.Name, "(*node).Close") {
		t.Errorf("a pointer in an iface:\n%s", inspect.JSON(v))
	}
	v = inspect.Interface(*n)
	if v.Direct || v.Itab != nil || v.Words[0] != v.Dynamic.Descriptor || v.Objects[v.Data-1].Cells[2].Value != `"n"` {
		t.Errorf("a struct in an eface:\n%s", inspect.JSON(v))
	}
	if !inspect.Interface(struct{ p *node }{n}).Direct {
		t.Error("a struct of one pointer is not direct")
	}
	closer = (*node)(nil)
	wantText(t, inspect.Value(&closer), "typed nil")
	closer = nil
	wantText(t, inspect.Value(&closer), "io.Closer (iface)", "The interface is nil")
}

func TestType(t *testing.T) {
	if unsafe.Sizeof(0) != 8 {
		t.Skip("the sizes are those of 64 bits")
	}
	names := func(methods []inspect.Method) (s string) {
		for _, m := range methods {
			s += " " + m.Name
		}
		return s
	}
	v := inspect.Type(reflect.TypeFor[node]())
	got := fmt.Sprint(v.Size, v.Align, v.Padding, v.PtrBytes, v.Comparable, " ", v.Mask, names(v.Methods), ";", names(v.PointerMethods))
	if want := "32 8 7 24 true 011 Len; Close Error Len hidden"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	// The runtime has not built the mask of so large a type.
	large := inspect.Type(reflect.TypeFor[struct {
		n     int
		nodes [1 << 16]node
		f     func()
	}]())
	if want := "0" + strings.Repeat("0110", 12)[:47] + "…"; large.Mask != want || large.Comparable {
		t.Errorf("mask %s, want %s; comparable %v", large.Mask, want, large.Comparable)
	}
}

func TestImplements(t *testing.T) {
	type needs interface {
		Close() error
		Error() int
		Len() int
		Read()
		hidden()
		len() int
	}
	var got []inspect.Verdict
	v := inspect.Implements(reflect.TypeFor[node](), reflect.TypeFor[needs]())
	for _, m := range v.Methods {
		got = append(got, m.Verdict)
	}
	want := []inspect.Verdict{inspect.PointerReceiver, inspect.WrongType, inspect.Present, inspect.Missing, inspect.PointerReceiver, inspect.Missing}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	wantText(t, v, "Close has a pointer receiver", "another type: Error() string", "but there is Len() int")
	wantText(t, inspect.Implements(reflect.TypeFor[testing.TB](), reflect.TypeFor[interface{ private() }]()), "testing.private() belongs to another package")

	types := []reflect.Type{
		reflect.TypeFor[node](), reflect.TypeFor[*node](), reflect.TypeFor[int](), reflect.TypeFor[needs](), reflect.TypeFor[*needs](),
		reflect.TypeFor[any](), reflect.TypeFor[error](), reflect.TypeFor[io.ReadCloser](), reflect.TypeFor[io.Closer](),
		reflect.TypeFor[struct{ *node }](), reflect.TypeFor[interface{ hidden() }](),
	}
	for _, typ := range types {
		for _, iface := range types {
			if iface.Kind() == reflect.Interface && inspect.Implements(typ, iface).Implements != typ.Implements(iface) {
				t.Errorf("reflect disagrees:\n%v", inspect.Implements(typ, iface))
			}
		}
	}
}

func TestItabTable(t *testing.T) {
	// The type is new each time, so that the table cannot have it yet.
	unique := reflect.StructTag(fmt.Sprint(inspect.Itabs().Count))
	typ := reflect.StructOf([]reflect.StructField{{Name: "Buffer", Type: reflect.TypeFor[*strings.Reader](), Anonymous: true, Tag: unique}})
	value, reader, writer := reflect.Zero(typ).Interface(), reflect.TypeFor[io.Reader](), reflect.TypeFor[io.Writer]()
	look := func() {
		for _, v := range []inspect.View{inspect.Value(value), inspect.Type(typ), inspect.Implements(typ, reader), inspect.Slot(typ, reader)} {
			_ = v.String()
		}
	}
	look()
	for _, iface := range []reflect.Type{reader, reflect.TypeFor[fmt.Stringer](), reflect.TypeFor[reflect.Type]()} {
		if v := inspect.Slot(typ, iface); v.Search.Slot != -1 {
			t.Fatalf("looking made an itab:\n%v", v)
		}
	}
	before := inspect.Itabs()
	r := value.(io.Reader)
	_, _ = value.(io.Writer)
	after := inspect.Slot(typ, reader)
	if last := after.Search.Probes[len(after.Search.Probes)-1]; last.Itab == nil || last.Itab.Addr != inspect.Interface(&r).Itab.Addr {
		t.Errorf("the search does not find the interface's itab:\n%v", after)
	}
	if after.Count < before.Count+2 || after.Failures <= before.Failures || after.Size&(after.Size-1) != 0 || after.Count > after.Size {
		t.Errorf("before:\n%v\nafter:\n%v", before, after)
	}
	wantText(t, inspect.Slot(typ, writer), "records a failure")
}

func TestReflect(t *testing.T) {
	type outer struct {
		node
		Count int
	}
	o := reflect.ValueOf(&outer{})
	for _, c := range []struct {
		v          reflect.Value
		flags, why string
	}{
		{reflect.Value{}, "", "zero Value"},
		{o, "", "a copy"},
		{reflect.ValueOf(1.5), "flagIndir", "a copy"},
		{o.Elem().Field(1), "flagIndir flagAddr", "has the address"},
		{o.Elem().Field(0), "flagIndir flagAddr flagEmbedRO", "through an unexported"},
		{o.Elem().Field(0).Field(0), "flagIndir flagAddr flagStickyRO", "through an unexported"},
		{o.MethodByName("Len"), "flagMethod", "method"},
	} {
		v := inspect.Reflect(c.v)
		if strings.Join(v.Flags, " ") != c.flags || !strings.Contains(v.Why, c.why) || v.CanSet != (c.why == "has the address") {
			t.Errorf("want flags %q and reason %q in\n%v", c.flags, c.why, v)
		}
	}
}

// awkward returns values that are nil, cyclic, huge, or full of markup.
func awkward() []any {
	ring := &node{name: `<b>"&\N`}
	ring.next = &node{next: ring}
	var chain *node
	for range 1000 {
		chain = &node{next: chain}
	}
	slice, table := make([]any, 100), map[any]any{}
	for i := range slice {
		slice[i] = slice
	}
	table[1] = table
	var self any
	self = &self
	return []any{
		nil, ring, chain, slice, table, self, struct{}{}, &struct{}{}, (*error)(nil), map[int]int(nil), make(chan int), 1i,
		strings.Repeat("é\n", 1e5), unsafe.Pointer(ring), errors.New("e"), ring.Close, (func())(nil), [1]*node{ring},
		reflect.TypeFor[error](), reflect.TypeFor[<-chan node](), reflect.Value{}, reflect.ValueOf(ring).Elem().Field(1),
	}
}

func TestEveryForm(t *testing.T) {
	views := []inspect.View{inspect.Type(nil), inspect.Itabs(), inspect.Slot(reflect.TypeFor[*node](), reflect.TypeFor[error]())}
	for _, v := range awkward() {
		views = append(views, inspect.Value(v))
	}
	var graphs string
	for _, v := range views {
		if text := v.String(); len(text) > 8000 || strings.Contains(text, "%!") {
			t.Errorf("bad text:\n%s", text)
		}
		if err := json.Unmarshal([]byte(inspect.JSON(v)), new(map[string]any)); err != nil {
			t.Errorf("%v in the JSON of\n%v", err, v)
		}
		if err := xml.Unmarshal([]byte(inspect.SVG(v)), new(struct{})); err != nil {
			t.Errorf("%v in the SVG of\n%v", err, v)
		}
		graphs += inspect.Graphviz(v)
	}
	dot := exec.Command("dot", "-Tplain")
	dot.Stdin = strings.NewReader(graphs)
	if out, err := dot.CombinedOutput(); errors.Is(err, exec.ErrNotFound) {
		t.Log("Graphviz is not installed, so its input is not checked")
	} else if err != nil || strings.Contains(string(out), "Warning") {
		t.Errorf("dot: %v\n%s", err, out)
	}
}

func TestCycle(t *testing.T) {
	v := inspect.Interface(awkward()[1])
	if len(v.Objects) != 2 || v.Objects[0].Cells[1].Target != 2 || v.Objects[1].Cells[1].Target != 1 {
		t.Errorf("a ring of two:\n%v", v)
	}
}

func TestMisuse(t *testing.T) {
	integer := reflect.TypeFor[int]()
	for want, f := range map[string]func(){
		"inspect.Func: int is not a function":              func() { inspect.Func(1) },
		"inspect.Implements: int is not an interface type": func() { inspect.Implements(integer, integer) },
		"inspect.Slot: the type is nil":                    func() { inspect.Slot(nil, reflect.TypeFor[error]()) },
	} {
		func() {
			defer func() {
				if got := recover(); got != want {
					t.Errorf("got %v, want %s", got, want)
				}
			}()
			f()
		}()
	}
}
