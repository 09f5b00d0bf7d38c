package test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/testing/harness"
)

// hugeProgram has a function of over a megabyte, which is more than a
// conditional branch or a load of a constant can span on arm64.
const hugeProgram = `package main

import (
	"fmt"
	"reflect"
	"runtime"
)

type block struct{ words [32]int }

var sink *block

func huge(p, q, r *block, s []float64) (sum float64) {
	defer func() { fmt.Println(sum, recover()) }()
	for i := 0; i < 9; i++ {
		sum += s[i] / 0.3
		sink = p
		switch i {
		case 0, 4:
			continue
		case 1, 5:
			sum++
		case 2, 6:
			sum--
		case 3:
			COPIES
		}
	}
	return sum
}

func main() {
	var p, q, r block
	p.words[31], q.words[31] = 1, 2
	huge(&p, &q, &r, []float64{0.3, 0.6, 0, 0, 0, 0, 0, 0})
	fmt.Println(p.words[31], q.words[31])
	entry := reflect.ValueOf(huge).Pointer()
	fmt.Println(runtime.FuncForPC(entry + 1<<20).Name())
}
`

func TestHugeFunction(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "huge.go")
	source := strings.Replace(hugeProgram, "COPIES", strings.Repeat("*r = *p; *p = *q; *q = *r\n", 5601), 1)
	if err := os.WriteFile(file, []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	r := run(t, graftCommand(t), harness.Default.Job(file, *limit))
	const want = "3 runtime error: index out of range [8] with length 8\n2 1\nmain.huge\n"
	if r.Status != 0 || r.Stdout != want {
		t.Errorf("exit status %d and output %q, want %q\n%.2000s", r.Status, r.Stdout, want, r.Stderr)
	}
}
