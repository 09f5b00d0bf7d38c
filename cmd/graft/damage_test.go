package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

// The program empties the file that it is given, and only then uses most of its code and data.
const saboteur = `
-- go.mod --
module m
-- main.go --
package main
import ("fmt"; "os"; "runtime")
type point struct{ X, Y int }
func (p point) String() string { return fmt.Sprint(p.X, "/", p.Y) }
var points = []*point{{1, 2}, {3, 4}}
func main() {
	if len(os.Args) > 1 {
		os.Truncate(os.Args[1], 0)
	}
	runtime.GC()
	pc, _, line, _ := runtime.Caller(0)
	fmt.Println(points, runtime.FuncForPC(pc).Name(), line)
}
`

func TestDamagedEntryCostsOnlyTime(t *testing.T) {
	root := filepath.Join(t.TempDir(), "cache")
	dir := unpack(t, saboteur+padding)
	want := result{stdout: "[1/2 3/4] main.main 11\n"}
	if got := runWithCache(t, root, dir, "run", "."); got != want {
		t.Fatalf("%+v", got)
	}
	name := filepath.Join(root, "objects", cacheEntries(root)[0].Name())
	whole, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}

	// The later parts are found to be damaged only when linking has begun.
	const places = 24
	for i := range places {
		altered := bytes.Clone(whole)
		altered[(len(whole)-1)*i/(places-1)] ^= 0x40
		if err := os.WriteFile(name, altered, 0o600); err != nil {
			t.Fatal(err)
		}
		got := runWithCache(t, root, dir, "run", ".")
		if now, _ := os.ReadFile(name); got != want || !bytes.Equal(now, whole) {
			t.Fatalf("place %d: %+v; entry restored: %t", i, got, bytes.Equal(now, whole))
		}
	}
	if got := runWithCache(t, root, dir, "run", ".", name); got != want {
		t.Errorf("truncated under the program: %+v", got)
	}
}
