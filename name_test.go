package graft_test

import (
	"reflect"
	"sort"
	"testing"
	"testing/fstest"
	"time"

	"github.com/graftgo/graft"
)

// topLevel returns a file system with no go.mod that has a package at its top.
func topLevel(source string) fstest.MapFS {
	return fstest.MapFS{"p.go": {Data: []byte(source)}}
}

func TestPackageGoesByItsName(t *testing.T) {
	for name, want := range map[string]string{
		"greeter": "greeter",
		"json":    "json", // the standard one is at encoding/json
		"main":    "main",
		"sort":    "_/sort", // the host has it
		"util":    "_/util", // the file system has it
	} {
		fsys := topLevel("package " + name + `
			import ("runtime"; "util")
			type T struct{ x int }
			func Values() (any, any) { return T{}, util.T{} }
			func Where() string {
				pc, _, _, _ := runtime.Caller(0)
				return runtime.FuncForPC(pc).Name()
			}
			func main() {}`)
		fsys["util/u.go"] = &fstest.MapFile{Data: []byte("package util; type T struct{ x int }")}
		pkg, err := newRig(t, graft.Config{}).Load(t.Context(), fsys, ".")
		if err != nil {
			t.Fatal(err)
		}
		if got := lookup[func() string](t, pkg, "Where")(); got != want+".Where" {
			t.Errorf("package %s has a function called %s, want %s.Where", name, got, want)
		}
		own, other := lookup[func() (any, any)](t, pkg, "Values")()
		ownType := reflect.TypeOf(own)
		if ownType.PkgPath() != want || ownType.String() != name+".T" {
			t.Errorf("package %s has the type %v at %q, want it at %q", name, ownType, ownType.PkgPath(), want)
		}
		if ownType.ConvertibleTo(reflect.TypeOf(other)) {
			t.Errorf("package %s shares its unexported names with util", name)
		}
		_, err = graft.Lookup[func()](pkg, "Missing")
		mustContain(t, err.Error(), "package "+want+" exports no")
	}
}

func TestPackageNamedAsHostPackage(t *testing.T) {
	pkg, err := newRig(t, graft.Config{}).Load(t.Context(), topLevel(`package sort
		import "sort"
		type IntSlice []int
		func Values() (any, any) { return IntSlice{}, sort.IntSlice{} }`), ".")
	if err != nil {
		t.Fatal(err)
	}
	own, hosts := lookup[func() (any, any)](t, pkg, "Values")()
	_, ownIsHosts := own.(sort.IntSlice)
	_, hostsIsHosts := hosts.(sort.IntSlice)
	if ownIsHosts || !hostsIsHosts {
		t.Errorf("sort.IntSlice matches the plugin's type: %v, the host's: %v", ownIsHosts, hostsIsHosts)
	}
}

// The host's package time is not granted here, but one of its types can be reached.
func TestPackageNamedAsUngrantedPackage(t *testing.T) {
	source := &fstest.MapFile{Data: []byte(`package time; import "example.com/api"; var Wall = api.Now().wall`)}
	for _, dir := range []string{".", "time"} {
		eng := newEngine(t, exporting(map[string]any{"Now": time.Now}))
		_, err := eng.Load(t.Context(), fstest.MapFS{"p.go": source, "time/p.go": source}, dir)
		if err == nil {
			t.Fatalf("the package in %s can read an unexported field of time.Time", dir)
		}
		mustContain(t, err.Error(), "wall")
	}
}

func TestPackageImportsItsOwnName(t *testing.T) {
	_, err := newEngine(t, graft.Config{}).Load(t.Context(), topLevel(`package yaml; import _ "yaml"`), ".")
	if err == nil {
		t.Fatal("no error")
	}
	mustContain(t, err.Error(), `import "yaml" was not granted`)
}
