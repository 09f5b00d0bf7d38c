package randprog

import (
	"bytes"
	"flag"
	"fmt"
	"go/ast"
	"strings"
	"testing"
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
		p := c.check(Generate(seed, 20))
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

func TestShrinkGenerated(t *testing.T) {
	source := Generate(1, 1, Packages)
	// This stands for a compiler that mistranslates one construct.
	fails := func(text []byte) bool { return bytes.Contains(text, []byte("note(sum")) }
	if !fails(source) {
		t.Fatal("the program lacks the construct; choose another seed")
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

func TestIsolate(t *testing.T) {
	source := Generate(1, 30)
	alone := Isolate(source, "test12", 0)
	p := newChecker().check(alone)
	if len(p.errors) > 0 {
		t.Fatal(p.errors[0])
	}
	if bytes.Count(alone, []byte("\nfunc test")) != 1 || !bytes.Contains(alone, []byte("\nfunc test12(")) {
		t.Errorf("got:\n%s", alone)
	}
}
