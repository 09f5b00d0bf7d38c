package main

import (
	"strings"
	"testing"
)

const shims = `
-- go.mod --
module example.com/m
go 1.26
-- shim/shim.go --
package shim
func Now() int64
func Other() int
-- shim/shim.s --
// Only the first is a jump.
TEXT ·Now(SB),NOSPLIT,$0-8

	JMP	runtime·nanotime(SB)

TEXT ·Other(SB),NOSPLIT,$0-8
	NOP
	JMP	runtime·nanotime(SB)
-- jump/main.go --
package main
import "example.com/m/shim"
func main() { print(shim.Now() > 0) }
-- other/main.go --
package main
import "example.com/m/shim"
func main() { print("ran", shim.Other()) }
`

func TestAssemblyThatOnlyJumps(t *testing.T) {
	dir := unpack(t, shims)
	if got := execute(t, dir, self(t), "run", "./jump"); got != (result{stderr: "true"}) {
		t.Errorf("got %+v", got)
	}
	got := execute(t, dir, self(t), "run", "./other")
	for _, want := range []string{"shim.go:3:6: assembly is not supported, and Other is implemented in shim.s", "imports example.com/m/shim"} {
		if got.status != 1 || !strings.Contains(got.stderr, want) || strings.Contains(got.stderr, "ran") {
			t.Errorf("got %+v, want a refusal with %q", got, want)
		}
	}
}
