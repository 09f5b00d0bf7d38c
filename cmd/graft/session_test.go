package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

const sessionModule = `
-- go.mod --
module m
go 1.26
-- picky/picky.go --
package picky
import "os"
func Nothing()
func init() { if os.Getenv("PICKY") == "" { panic("set PICKY") } }
-- picky/picky.s --
TEXT ·Nothing(SB), 4, $0
	RET
-- owner/owner.go --
package owner
var V = []int{1, 2}
-- reader/reader.go --
package reader
import _ "m/owner"
func Read()
-- reader/reader.s --
TEXT ·Read(SB), 4, $0
#ifdef GOARCH_amd64
	MOVQ m∕owner·V(SB), AX
#else
	MOVD m∕owner·V(SB), R0
#endif
	RET
`

// Each session has an input that fails, and must still answer the last one.
func TestSessionGoesOnAfterAFailure(t *testing.T) {
	dir := unpack(t, sessionModule)
	for _, test := range []struct{ inputs, failure string }{
		{`import "m/picky"
			os.Setenv("PICKY", "1")
			import "m/picky"
			picky.Nothing(); 6 * 7`, "set PICKY"},
		{`import "m/owner"
			owner.V
			import "m/reader"
			6 * 7`, "m/owner.V was in use before this assembly was loaded"},
		{`type I interface{ M() int }
			type A struct{}; func (A) M() int { println(A{}); return 1 }; var a I = A{}
			type B struct{}; func (B) M() int { return 14 }
			func sum(x I) (n int) { for range 3 { n += x.M() }; return }
			sum(B{})`, "illegal types for operand"},
	} {
		cmd := exec.Command(self(t), "repl")
		cmd.Dir = dir
		cmd.Env = append(os.Environ(), asCommand+"=1")
		cmd.Stdin = strings.NewReader(test.inputs + "\n")
		out, _ := cmd.CombinedOutput() // the status tells of the failed input
		if text := string(out); strings.Count(text, test.failure) != 1 || !strings.Contains(text, "42") {
			t.Errorf("%s\ngot %s\nwant %q once, and then 42", test.inputs, out, test.failure)
		}
	}
}
