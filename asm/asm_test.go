package asm_test

import (
	"errors"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"
	"unsafe"
	"weak"

	"github.com/graftgo/graft"
	_ "github.com/graftgo/graft/asm"
)

// load loads the package p made of Go declarations and an assembly file.
func load(t *testing.T, cfg graft.Config, declarations, assembly string) (*graft.Engine, *graft.Package, error) {
	t.Helper()
	eng, err := graft.New(cfg)
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { eng.Close() })
	move, register := "MOVQ", "AX"
	if runtime.GOARCH == "arm64" {
		move, register = "MOVD", "R0"
	}
	assembly = strings.NewReplacer("MOVE", move, "REG", register).Replace(assembly)
	pkg, err := eng.Load(t.Context(), fstest.MapFS{
		"go.mod":      {Data: []byte("module p\ngo 1.26")},
		"p.go":        {Data: []byte("package p\n" + declarations)},
		"p.s":         {Data: []byte("#include \"textflag.h\"\n" + assembly)},
		"portable.go": {Data: []byte("//go:build purego && noasm\n\npackage p\nfunc Portable() {}")},
	}, ".")
	return eng, pkg, err
}

const counter = `
TEXT ·Swap(SB), NOSPLIT, $0-16
	MOVE ·last(SB), REG
	MOVE REG, ret+8(FP)
	MOVE n+0(FP), REG
	MOVE REG, ·last(SB)
	RET
`

func TestEachInstanceHasItsOwnVariables(t *testing.T) {
	for range 2 {
		eng, pkg, err := load(t, graft.Config{Unsafe: true}, "var last = 7\nfunc Swap(n int) int", counter)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := graft.Lookup[func()](pkg, "Portable"); err == nil {
			t.Error("the tags purego and noasm are set")
		}
		swap, err := graft.Lookup[func(int) int](pkg, "Swap")
		if err != nil {
			t.Fatal(err)
		}
		if first, second := swap(8), swap(9); first != 7 || second != 8 {
			t.Errorf("got %d and %d, want 7 and 8", first, second)
		}
		if err := pkg.Close(t.Context()); err != nil {
			t.Fatal(err)
		}
		if err := eng.Do(t.Context(), func() { swap(1) }); !errors.Is(err, graft.ErrClosed) {
			t.Errorf("after Close: got %v", err)
		}
	}
}

func TestCloseFreesAllButTheVariablesOfAssembly(t *testing.T) {
	declarations := "var last = 7\nfunc Swap(n int) int\nfunc Last() *int { return &last }\n" +
		"func Text() string { return `" + strings.Repeat("x", 1<<20) + "` }"
	_, pkg, err := load(t, graft.Config{Unsafe: true}, declarations, counter)
	if err != nil {
		t.Fatal(err)
	}
	last, _ := graft.Lookup[func() *int](pkg, "Last")
	text, _ := graft.Lookup[func() string](pkg, "Text")
	variable, literal := last(), weak.Make(unsafe.StringData(text()))
	pkg.Close(t.Context())
	runtime.GC()
	if runtime.GOOS == "linux" && literal.Value() != nil {
		t.Error("the literal has not been freed")
	}
	if *variable != 7 {
		t.Errorf("the variable is %d", *variable)
	}
}

func TestAssemblyNeedsUnsafe(t *testing.T) {
	_, _, err := load(t, graft.Config{}, "func Swap(n int) int", counter)
	const want = "p.go:2:6: Swap is implemented in p.s, and assembly was not granted: it needs Config.Unsafe"
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}

	_, pkg, err := load(t, graft.Config{}, "func swap(n int) int", counter)
	if err != nil {
		t.Fatalf("with the assembly out of reach: %v", err)
	}
	if _, err := graft.Lookup[func()](pkg, "Portable"); err != nil {
		t.Errorf("the tags purego and noasm are not set: %v", err)
	}
}

func TestMistakes(t *testing.T) {
	const text = "TEXT ·F(SB), NOSPLIT, $0\n"
	for _, test := range []struct{ declarations, assembly, want string }{
		{"func F()", text + "FROB REG", "p.s:3: "},
		{"func F()", text + "JMP nowhere", "p.s:3: "},
		{"func F()", text + "NOP\nJMP ·missing(SB)", "p.s:4: relocation target p.missing not defined"},
		{"func F()", text + "MOVE table<>(SB), REG\nRET", "p.s:3: table<> has no TEXT or GLOBL in this file"},
		{"func F()", "", "p.go:2:6: relocation target p.F not defined"},
		{"func F() {}", text + "RET", "p.s:2: p.F is defined in both Go and assembly"},
		{"func F()", "TEXT ·F(SB), NOSPLIT, $1024\nRET", "p.s:2: nosplit stack overflow"},
		{"func F()", "TEXT ·F(SB), NOSPLIT, $16\nCALL ·F(SB)\nRET", "p.s:2: nosplit stack overflow"},
		{"func F()", text + "FUNCDATA $1, none<>(SB)\nRET", "p.s:2: FUNCDATA names none<>"},
		{"func F()", `#include "../outside.h"`, "p.s:2: #include: "},
	} {
		_, _, err := load(t, graft.Config{Unsafe: true}, test.declarations, test.assembly)
		if err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q: got %v, want %q", test.assembly, err, test.want)
		}
	}
}

// The toolchain's linker drops a method that nothing calls, with whatever it lacks.
func TestMistakeInAMethodThatIsOnlyInATable(t *testing.T) {
	const declarations = "type T struct{}\nfunc (T) Dead() { dead() }\nfunc dead()\nfunc New() any { return T{} }"
	eng, pkg, err := load(t, graft.Config{Unsafe: true}, declarations, "TEXT ·dead(SB), NOSPLIT, $0\nJMP ·missing(SB)")
	if err != nil {
		t.Fatal(err)
	}
	create, err := graft.Lookup[func() any](pkg, "New")
	if err != nil {
		t.Fatal(err)
	}
	err = eng.Do(t.Context(), create().(interface{ Dead() }).Dead)
	if err == nil || !strings.Contains(err.Error(), "p.missing not defined") {
		t.Errorf("got %v, want a panic that names the symbol", err)
	}
}
