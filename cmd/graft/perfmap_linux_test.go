package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const printsItsMap = `
-- go.mod --
module m
-- main.go --
package main
import ("fmt"; "os"; "reflect")
func named() {}
func main() {
	name := fmt.Sprintf("/tmp/perf-%d.map", os.Getpid())
	text, _ := os.ReadFile(name)
	os.Remove(name)
	fmt.Printf("%x\n%s", reflect.ValueOf(named).Pointer(), text)
}
`

func TestPerfMap(t *testing.T) {
	root := filepath.Join(t.TempDir(), "cache")
	dir := unpack(t, printsItsMap+padding)
	t.Setenv("GRAFTDEBUG", "perfmap")
	for _, source := range []string{"the compiler", "the cache"} {
		got := runWithCache(t, root, dir, "run", ".")
		address, perfMap, _ := strings.Cut(got.stdout, "\n")
		names := make(map[string]string)
		for line := range strings.Lines(perfMap) {
			var entry, size, name string
			fmt.Sscan(line, &entry, &size, &name)
			names[entry] = name
		}
		if names[address] != "main.named" {
			t.Errorf("from %s: %+v", source, got)
		}
		if len(cacheEntries(root)) == 0 {
			t.Error("the setting turned the cache off")
		}
	}
	os.Unsetenv("GRAFTDEBUG")
	if got := runWithCache(t, root, dir, "run", "."); strings.Count(got.stdout, "\n") != 1 {
		t.Errorf("without the setting: %+v", got)
	}
}
