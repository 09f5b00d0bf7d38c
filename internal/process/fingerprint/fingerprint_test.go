package fingerprint

import (
	"encoding/json"
	"fmt"
	"math/big"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/arch/x86/x86asm"

	"github.com/graftgo/graft/internal/process/goabi"
)

func entryOf(fn any) uintptr { return reflect.ValueOf(fn).Pointer() }

func needAMD64(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("only amd64 has fingerprints")
	}
}

func TestDecodeAgreesWithADisassembler(t *testing.T) {
	needAMD64(t)
	for _, fn := range []any{fmt.Sprint, json.Marshal, json.Unmarshal, (*big.Float).Text, reflect.DeepEqual} {
		if Of(entryOf(fn)) == "" {
			t.Errorf("%s has no fingerprint", runtime.FuncForPC(entryOf(fn)).Name())
		}
	}
	count := 0
	for entry, f := range known.functions {
		if f == nil || len(f.callees) == 0 {
			continue
		}
		host, _ := goabi.HostFuncAt(entry)
		for code := host.Code; !isPadding(code); count++ {
			got, _ := decode(code)
			inst, err := x86asm.Decode(code, 64)
			want := instruction{size: inst.Len}
			if inst.PCRel == distanceSize {
				want.relative = inst.PCRelOff
			}
			if err != nil || got != want {
				t.Fatalf("%s: % x is %v, not %v (%v)", host.Name, code[:min(len(code), maxSize)], got, want, err)
			}
			code = code[inst.Len:]
		}
	}
	if count < 10_000 {
		t.Errorf("only %d instructions were compared", count)
	}
}

// In each version of this program f is the same to the byte, and reaches g through a closure.
const program = `package main

import (
	"fmt"
	"reflect"

	"github.com/graftgo/graft/internal/process/fingerprint"
	%s
)

var kept *int

func f(p, q *int) { defer func() { g(p, q) }() }

//go:noinline
func g(p, q *int) { kept = %s; fmt.Print() }

func main() { fmt.Print(fingerprint.Of(reflect.ValueOf(f).Pointer())) }
`

func TestOnlyTheCodeCounts(t *testing.T) {
	needAMD64(t)
	if _, err := exec.LookPath("go"); err != nil || testing.Short() {
		t.Skip("this takes a toolchain and some seconds")
	}
	// An overlay puts the program where it may import this package.
	run := func(imports, kept string) string {
		dir := t.TempDir()
		source, overlay := filepath.Join(dir, "main.go"), filepath.Join(dir, "overlay.json")
		replace, _ := json.Marshal(map[string]any{"Replace": map[string]string{"probe/main.go": source}})
		for name, text := range map[string]string{source: fmt.Sprintf(program, imports, kept), overlay: string(replace)} {
			if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		output, err := exec.Command("go", "run", "-overlay", overlay, "./probe").CombinedOutput()
		if err != nil || len(output) == 0 || strings.Contains(string(output), " ") {
			t.Fatalf("%v\n%s", err, output)
		}
		return string(output)
	}
	first := run("", "p")
	if moved := run(`_ "encoding/gob"`, "p"); moved != first {
		t.Errorf("the same code has the fingerprint %s in one binary and %s in another", first, moved)
	}
	if run("", "q") == first {
		t.Error("a callee keeps another argument, but the fingerprint is the same")
	}
}

func TestCodeIsNotTakenForPadding(t *testing.T) {
	// None of the bytes of this call and jump is valid UTF-8, and nor is a breakpoint.
	if isPadding([]byte{0xe8, 0xfa, 0xc3, 0xef, 0xff, 0xeb, 0xd8, 0xcc}) {
		t.Error("a call is taken for padding")
	}
	if !isPadding([]byte{0xcc, 0xcc}) {
		t.Error("breakpoints are taken for code")
	}
}
