package asm

import (
	"fmt"
	"go/build"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// listing is an instruction set whose code is the text of its statements.
type listing struct{}

func (listing) Assemble(fn *Func) *Code {
	code := &Code{SP: []PCValue{{0, 0}}}
	for i, s := range fn.Body {
		code.Starts = append(code.Starts, int32(len(code.Text)))
		for _, label := range slices.Sorted(maps.Keys(fn.Labels)) {
			if fn.Labels[label] == i {
				code.Text = fmt.Appendf(code.Text, "%s: ", label)
			}
		}
		words := []string{strings.Join(append([]string{s.Op}, s.Suffixes...), ".")}
		for _, o := range s.Operands {
			if s.Op == "INT" {
				words = append(words, fmt.Sprint(o.Int()))
				o.Done()
			} else {
				words = append(words, o.String())
			}
		}
		code.Text = fmt.Appendf(code.Text, "%s;", strings.Join(words, " "))
	}
	code.Tail = int32(len(code.Text))
	return code
}

var headers = map[string]string{
	"own.h":  "#define OWN 7\nFROM header",
	"loop.h": `#include "loop.h"`,
}

func assemble(text string) (*Object, error) {
	include := func(name string) (string, string, error) {
		if text, ok := headers[name]; ok {
			return name, text, nil
		}
		return "", "", &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return Assemble(&Config{ISA: listing{}, Prefix: "p", Defines: []string{"GOOS_here"}, Include: include}, "f.s", text)
}

func TestStatements(t *testing.T) {
	for _, test := range []struct{ body, want string }{
		{"A x, (y, z), [a, b]; B.C.D", "A x (y,z) [a,b];B.C.D;"},
		{"one: two:\nA /* a\ncomment */ x // another", "one: two: A x;"},
		{"A\nend:", "A;end: NOP;"},
		{"A a∕b·c(SB), V0.B16, 1.5e+3, R1@>2", "A a/b.c(SB) V0.B16 1.5e+3 R1@>2;"},
		{"INT 1+2*3, (1+2)*3, -1, ~0&0xff, 'a', 1<<4|1, 64>>1*2, 010, 7%4^1", "INT 7 9 -1 255 97 17 16 8 2;"},
		{"#define N (1)\n#define F(a, b) X a; \\ // why\n Y b\nF(N, (2, 3))", "X (1);Y (2,3);"},
		{"#define F(a) a\nA F, F(F(x))", "A F x;"},
		{"#define F() A\n#define CALL(f) f()\nCALL(F)", "A;"},
		{"#ifdef GOOS_here\nA\n#ifndef GOOS_here\nB\n#else\nC\n#endif\n#else\nD\n#bad\n#endif", "A;C;"},
		{"#define N 1\n#undef N\nA N", "A N;"},
		{"#include \"own.h\"\nA OWN", "FROM header;A 7;"},
		{"#include \"funcdata.h\"\nNO_LOCAL_POINTERS\nA", "NOP;A;"},
	} {
		text := "TEXT ·f(SB), $0\n" + test.body
		for _, saved := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n") + "\r\n"} {
			object, err := assemble(saved)
			if err != nil {
				t.Errorf("%q: %v", saved, err)
			} else if got := string(object.Texts[0].Text); got != test.want {
				t.Errorf("%q: got %q, want %q", saved, got, test.want)
			}
		}
	}
}

func TestData(t *testing.T) {
	object, err := assemble(`#include "textflag.h"
DATA ·d+0(SB)/2, $0x0102
DATA ·d+4(SB)/4, $-2.0
DATA ·d+8(SB)/4, $"ab"
DATA ·d+16(SB)/8, $s<>+3(SB)
GLOBL ·d(SB), RODATA|NOPTR, $32`)
	if err != nil {
		t.Fatal(err)
	}
	d := object.Data[0]
	got := fmt.Sprintf("%v %d %x %v", d.Symbol, d.Size, d.Bytes[:12], d.Relocs)
	if want := "p.d 32 02010000000000c061620000 [{16 4 s<> 3}]"; got != want || d.Flags != ReadOnly|NoPtr {
		t.Errorf("got %s with flags %d, want %s", got, d.Flags, want)
	}
}

func TestMistakes(t *testing.T) {
	const text = "TEXT ·f(SB), $0\n"
	bomb := "#define M0 x x\n"
	for i := range 30 {
		bomb += fmt.Sprintf("#define M%d M%d;M%d\n", i+1, i, i)
	}
	for _, test := range []struct{ source, want string }{
		{"\nA", "f.s:2: A comes before the first TEXT"},
		{"TEXT ·f(SB), NOSPLIT, $0", `f.s:1: flag NOSPLIT is not defined; the usual ones need #include "textflag.h"`},
		{"TEXT ·f(SB)", "f.s:1: usage: TEXT"},
		{"TEXT ·f<ABIInternal>(SB), $0", "only the runtime may select an ABI"},
		{"TEXT ·f(SB), $99999999999", "frame size must be a number below 1 GB"},
		{text + text, "f.s:2: p.f is already defined at line 1"},
		{text + "l:\nl:", "f.s:3: label l is already defined"},
		{text + "A x,", "f.s:2: missing operand"},
		{text + "INT 1/0\nTEXT ·g(SB), $0\nINT x", "f.s:2: division by zero\nf.s:4: unexpected x in a constant"},
		{text + "INT " + strings.Repeat("(", 5000), "nested more than 1000 deep"},
		{text + "/* open", "f.s:2: comment not terminated"},
		{text + "A \"open", "f.s:2: string not terminated"},
		{text + "A \x00", `invalid character "\x00"`},
		{text + "#line 40 \"gen.pl\"\nINT x", "gen.pl:40: unexpected x"},
		{"#define A A\nA", "f.s:2: macro A is recursive"},
		{"#define A 1\n#define A 2", "f.s:2: redefinition of macro A"},
		{"#define F(a) a\nF(1, 2)", "f.s:2: macro F takes 1 arguments, not 2"},
		{"#ifdef X", "unclosed #ifdef"},
		{"#endif", "f.s:1: unmatched #endif"},
		{"#if 1", "unknown preprocessor directive #if"},
		{`#include "none.h"`, "f.s:1: #include: open none.h: file does not exist"},
		{`#include "loop.h"`, "loop.h:1: #include is nested more than 100 deep"},
		{bomb + "#define x\nM30", "expand to more than"},
		{"DATA d<>+4(SB)/4, $1\nDATA d<>(SB)/4, $1", "f.s:2: DATA for d<> overlaps"},
		{"DATA d<>(SB)/8, $1\nGLOBL d<>(SB), $4", "f.s:2: d<> has 8 bytes of DATA, but a size of 4"},
		{"DATA d<>(SB)/3, $1", "an integer has 1, 2, 4 or 8 bytes, not 3"},
	} {
		if _, err := assemble(test.source); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%.60q: got %v, want %q", test.source, err, test.want)
		}
	}
}

// TestHeaders checks that each macro of the toolchain's headers means the same in ours.
func TestHeaders(t *testing.T) {
	for _, name := range []string{"textflag.h", "funcdata.h", "asm_amd64.h"} {
		theirs, err := os.ReadFile(filepath.Join(build.Default.GOROOT, "pkg", "include", name))
		if err != nil {
			t.Skip(err)
		}
		ours, _ := standardHeader(name)
		for _, level := range []string{"GOAMD64_v1", "GOAMD64_v2", "GOAMD64_v3", "GOAMD64_v4"} {
			got, want := expansions(ours, level), expansions(string(theirs), level)
			if !maps.Equal(got, want) {
				t.Errorf("%s with %s:\n got %v\nwant %v", name, level, got, want)
			}
		}
	}
}

// expansions returns what each macro of a header expands to, with numbers in decimal.
func expansions(header, defined string) map[string]string {
	p := newParser(&Config{Defines: []string{defined}}, "header", header).input
	for p.next().Kind != End {
	}
	all := make(map[string]string)
	for name := range p.macros {
		p.files = []*lexer{newLexer("use", name)}
		all[name] = ""
		for t := p.next(); t.Kind != End; t = p.next() {
			if t.Kind == Int {
				t.Text = fmt.Sprint((&Operand{Tokens: []Token{t}}).Int())
			}
			all[name] += t.Text
		}
	}
	return all
}
