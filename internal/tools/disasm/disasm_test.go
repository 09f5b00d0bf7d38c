package disasm

import (
	"context"
	"encoding/hex"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/graftgo/graft"
)

func decodeHex(t *testing.T, arch, code string) (texts []string) {
	text, err := hex.DecodeString(strings.ReplaceAll(code, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	names := map[uintptr]string{0x2010: "main.v"}
	f := &function{arch: arch, entry: 0x1000, text: text, name: func(addr uintptr) string { return names[addr] }}
	lines, err := f.decode()
	if err != nil {
		t.Fatal(err)
	}
	for _, l := range lines {
		texts = append(texts, l.Text)
	}
	return texts
}

func TestDecode(t *testing.T) {
	for _, c := range []struct{ arch, code, want string }{
		{"amd64", "c4e2e1f7c1", "SHLXQ BX, CX, AX"},
		{"amd64", "c44232f7d0", "SARXL R9, R8, R10"},
		{"amd64", "c4e2e0f24108", "ANDNQ 0x8(CX), BX, AX"},
		{"amd64", "c4e3fbf0c305", "RORXQ $0x5, BX, AX"},
		{"amd64", "c5f358c2", "VADDSD X2, X1, X0"},
		{"amd64", "c4c1735841f8", "VADDSD -0x8(R9), X1, X0"},
		{"amd64", "c5f3580501000000 c3 000000000000f83f", "VADDSD 0x0009, X1, X0; RET; DATA $(1.5)"},
		{"amd64", "488d0509100000 ebf7", "LEAQ main.v(SB), AX; JMP 0x0000"},
		{"amd64", "f20f100501000000 c3 000000000000f83f cc", "MOVSD_XMM 0x0009, X0; RET; DATA $(1.5); INT $0x3"},
		{"amd64", "488d0501000000 c3 fffffffff8ffffff c3", "LEAQ 0x0008, AX; RET; CASE 0, 0x0007; CASE 1, 0x0000; RET"},
		{"amd64", "c4e2", "BYTE $0xc4; BYTE $0xe2"},
		{"arm64", "000000b0 00400091 feffff17", "ADRP main.v(SB), R0; ADD $16, R0, R0; JMP 0x0000"},
		{"arm64", "4000005c c0035fd6 000000000000f83f", "FMOVD 0x0008, F0; RET; DATA $(1.5)"},
		{"arm64", "40000010 c0035fd6 fcffffff 08000000 c0035fd6 00000000", "ADR 0x0008, R0; RET; CASE 0, 0x0004; CASE 1, 0x0010; RET; UNDEF"},
	} {
		if got := strings.Join(decodeHex(t, c.arch, c.code), "; "); got != c.want {
			t.Errorf("%s %s:\n got %s\nwant %s", c.arch, c.code, got, c.want)
		}
	}
}

const source = `package p

//go:noinline
func helper(x float64) float64 { return x }

func F(op int, x float64, n uint) float64 {
	switch op {
	case 0: x *= 1.25
	case 1: x = -x
	case 2: x += float64(op << n)
	case 3: x = helper(x)
	case 4: x /= 3
	case 5: x--
	case 6: x *= x
	case 7: x += x
	case 8: x -= 7
	}
	return x
}`

func TestLoadedFunction(t *testing.T) {
	eng, err := graft.New(graft.Config{})
	if err != nil {
		t.Skip(err)
	}
	defer eng.Close()
	pkg, err := eng.Load(context.Background(), fstest.MapFS{"p/p.go": {Data: []byte(source)}}, "p")
	if err != nil {
		t.Fatal(err)
	}
	f, err := graft.Lookup[func(int, float64, uint) float64](pkg, "F")
	if err != nil {
		t.Fatal(err)
	}
	text, err := Func(reflect.ValueOf(f).Pointer())
	if err != nil {
		t.Fatal(err)
	}
	t.Log(text)
	for _, want := range []string{"TEXT p.F(SB)", "CALL p.helper(SB)", "p.go:11", "CASE 8,", "RET"} {
		if !strings.Contains(text, want) {
			t.Errorf("the listing lacks %q", want)
		}
	}
	if strings.Contains(text, "BYTE") || strings.Contains(text, "WORD") || strings.Contains(text, "CASE 9,") {
		t.Error("the listing confuses code and data")
	}
}

func TestHostFunction(t *testing.T) {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("no decoder")
	}
	entry := reflect.ValueOf(decodeHex).Pointer()
	l, err := List(entry, func(uintptr) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(l.Lines, func(l Line) bool { return strings.HasSuffix(l.Text, ".(*function).decode(SB)") }) {
		t.Errorf("no call of decode in\n%v", l)
	}
	for _, bad := range []uintptr{0, entry + 4} {
		if _, err := Func(bad); err == nil {
			t.Errorf("Func(%#x) succeeded", bad)
		}
	}
}
