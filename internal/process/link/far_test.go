//go:build amd64 || arm64

package link_test

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/graftgo/graft"
	"github.com/graftgo/graft/host"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/link"
)

// farSource calls the host, grows the stack, stores pointers and fails a check.
const farSource = `package far

import "host"

type node struct{ next *node }

func (*node) String() string { return "node" }

func New() any { return new(node) }

func build(n int) *node {
	if n == 0 {
		return nil
	}
	head := new(node)
	head.next = build(n - 1)
	return head
}

func Run(s []string) (report string) {
	defer func() { report += recover().(error).Error() }()
	n := 0
	for range 200 {
		for p := build(1000); p != nil; p = p.next {
			n++
		}
	}
	report = host.Repeat(host.Mark, n/100000)
	return s[n]
}
`

// A system may ignore the hint that puts code next to the host. Calls then go
// through veneers, and addresses are loaded from memory.
func TestCodeFarFromTheHost(t *testing.T) {
	const distance = 1 << 36
	link.StartModuleAt(goabi.HostEnd()&^(1<<20-1) + distance)
	mark := "!"
	eng, err := graft.New(graft.Config{
		Imports: []*host.Package{graft.Export("host", map[string]any{"Repeat": strings.Repeat, "Mark": &mark})},
	})
	if err != nil {
		t.Fatal(err)
	}
	defer eng.Close()
	pkg, err := eng.Load(t.Context(), fstest.MapFS{"far/far.go": {Data: []byte(farSource)}}, "far")
	if err != nil {
		t.Fatal(err)
	}
	run, err := graft.Lookup[func([]string) string](pkg, "Run")
	if err != nil {
		t.Fatal(err)
	}
	entry := reflect.ValueOf(run).Pointer()
	if max(entry, goabi.HostEnd())-min(entry, goabi.HostEnd()) < 1<<32 {
		t.Skipf("the system put the code within reach, at %#x", entry)
	}
	if got, want := run(nil), "!!runtime error: index out of range [200000] with length 0"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if name := runtime.FuncForPC(entry).Name(); name != "far.Run" {
		t.Errorf("the runtime calls the function %q, want far.Run", name)
	}
	// A method table cannot reach such code by a distance.
	newNode, err := graft.Lookup[func() any](pkg, "New")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprintf("%T %[1]v", newNode()), "*far.node node"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
