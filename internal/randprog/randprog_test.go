package randprog

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"go/ast"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/graftgo/graft/internal/harness"
)

var seeds = flag.Uint64("seeds", 20, "how many programs to type-check")

func TestSameSeedSameProgram(t *testing.T) {
	if !bytes.Equal(Generate(1, 3), Generate(1, 3)) {
		t.Error("one seed gave two programs")
	}
}

// TestWellTyped also checks that the programs between them use the whole syntax, so that a form which can
// never be chosen does not go unnoticed.
func TestWellTyped(t *testing.T) {
	c := newChecker()
	seen := map[string]bool{}
	for seed := range *seeds {
		p := c.check(Generate(seed, 4))
		if len(p.errors) > 0 {
			t.Errorf("seed %d: %v", seed, p.errors[0])
		}
		p.walk(func(n ast.Node, _ int) {
			seen[strings.TrimPrefix(fmt.Sprintf("%T", n), "*ast.")] = true
			if branch, ok := n.(*ast.BranchStmt); ok {
				seen[branch.Tok.String()] = true
			}
		})
	}
	for _, want := range strings.Fields(`DeferStmt ForStmt GoStmt IncDecStmt LabeledStmt RangeStmt SelectStmt
		SendStmt SwitchStmt TypeSwitchStmt FuncLit IndexListExpr SliceExpr TypeAssertExpr
		break continue fallthrough goto`) {
		if !seen[want] {
			t.Errorf("no program has a %s", want)
		}
	}
}

func TestGraftAgreesWithGC(t *testing.T) {
	graft, err := harness.Graft("", t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	const tests = 10
	for seed := uint64(1); seed <= 3; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			c := Comparer{Graft: graft, Scratch: t.TempDir(), Limit: 2 * time.Minute}
			failure, err := c.Compare(Generate(seed, tests), harness.Modes...)
			if err != nil {
				t.Fatal(err)
			}
			if failure != nil {
				t.Errorf("%v\nto shrink it: go run ./internal/randprog/cmd -seed %d -tests %d -time 0", failure, seed, tests)
			}
		})
	}
}

// The program stands for one that gc's optimiser gets wrong: its output tells how it was built.
func TestSecondOpinion(t *testing.T) {
	const source = `package main

import ("fmt"; "runtime/debug"; "strings")

func main() {
	info, _ := debug.ReadBuildInfo()
	fmt.Println("unoptimised:", strings.Contains(info.String(), "-gcflags=-N"))
}`
	dir := t.TempDir()
	for output, gcsFault := range map[string]bool{"unoptimised: true": true, "neither": false} {
		file := filepath.Join(dir, "standin.go")
		if err := os.WriteFile(file, fmt.Appendf(nil, `package main; import "fmt"; func main() { fmt.Println(%q) }`, output), 0o666); err != nil {
			t.Fatal(err)
		}
		graft, err := harness.Native(file, dir)
		if err != nil {
			t.Fatal(err)
		}
		c := Comparer{Graft: graft, Scratch: dir}
		if failure, err := c.Compare([]byte(source), harness.Default); errors.Is(err, ErrOptimiser) != gcsFault || (failure == nil) != gcsFault {
			t.Errorf("output %q: got failure %v and error %v", output, failure, err)
		}
	}
}

func TestShrinkGenerated(t *testing.T) {
	source := Generate(1, 1)
	// This stands for a compiler that mistranslates one operator.
	fails := func(text []byte) bool { return bytes.Contains(text, []byte(" &^ ")) }
	if !fails(source) {
		t.Fatal("the program lacks the operator; choose another seed")
	}
	small := Shrink(t.Context(), source, fails)
	if !fails(small) || len(newChecker().check(small).errors) > 0 || len(small) > len(source)/10 {
		t.Errorf("shrunk from %d to %d bytes:\n%.3000s", len(source), len(small), small)
	}
}

func TestShrinkKeepsMarkedStatements(t *testing.T) {
	const source = `package main

import "fmt"

func unused() { fmt.Println() }

func main() {
	n, other := 0, 2
	fmt.Println(other)
	for {
		n++ // keep
		if other > 1 {
			println(n)
		}
		break
	}
}
`
	fails := func(text []byte) bool { return bytes.Contains(text, []byte("println(n)")) }
	small := string(Shrink(t.Context(), []byte(source), fails))
	if _, got, _ := strings.Cut(small, "func "); got != "main() {\n\tn, _ := 0, 2\n\tn++ // keep\n\tprintln(n)\n}\n" {
		t.Errorf("got:\n%s", small)
	}
}
