package testmain

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestParseValue(t *testing.T) {
	for line, want := range map[string]any{
		`string("a(\n)")`:                  "a(\n)",
		"[]byte(`x`)":                      []byte("x"),
		`bool(true)`:                       true,
		`byte('\xff')`:                     byte(255),
		`rune('é')`:                        'é',
		`int8(-128)`:                       int8(-128),
		`uint64(0xffffffffffffffff)`:       uint64(math.MaxUint64),
		`float64(-Inf)`:                    math.Inf(-1),
		`math.Float32frombits(0x3fc00000)`: float32(1.5),
		`int8(128)`:                        nil,
		`byte('ab')`:                       nil,
		`complex64(1)`:                     nil,
		`int(1`:                            nil,
	} {
		got, err := parseValue(line)
		if (err != nil) != (want == nil) || err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %#v, %v; want %#v", line, got, err, want)
		}
	}
}

func TestReadCorpus(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "seed"), []byte("go test fuzz v1\r\nint(7)\r\n\r\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	var d deps
	ints := []reflect.Type{reflect.TypeFor[int]()}
	if got, err := d.ReadCorpus(dir, ints); err != nil || len(got) != 1 || got[0].Values[0] != 7 {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := d.ReadCorpus(filepath.Join(dir, "none"), ints); err != nil || got != nil {
		t.Errorf("with no directory, got %v, %v", got, err)
	}
	if _, err := d.ReadCorpus(dir, []reflect.Type{reflect.TypeFor[uint]()}); err == nil || !strings.Contains(err.Error(), "mismatched types") {
		t.Errorf("with the wrong type, got %v", err)
	}
}
