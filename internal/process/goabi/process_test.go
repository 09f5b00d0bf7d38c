package goabi

import (
	"bytes"
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"testing"
)

func TestProcessInternalsAgreeWithTheSource(t *testing.T) {
	s := readSource(t)
	for name, want := range map[string]string{
		"runtime.modulesinit":              "func()",
		"runtime.incidlelocked":            "func(v int32)",
		"runtime.iscgo":                    "bool",
		"runtime.godebugDefault":           "string",
		"runtime.itabTable":                "*runtime.itabTableType",
		"database/sql.convertAssign":       "func(dest any, src any) error",
		"internal/testlog.SetPanicOnExit0": "func(v bool)",
		"internal/testlog.logger":          "sync/atomic.Pointer[internal/testlog.Interface]",
		"internal/testlog.Getenv":          "func(name string)",
		"internal/runtime/exithook.hooks":  "[]internal/runtime/exithook.Hook",
		"internal/runtime/exithook.Run":    "func(code int)",
		"testing.M:exitCode":               "int",
		"image.atomicFormats":              "sync/atomic.Value",
		"image.format:name":                "string",
	} {
		if got := types.TypeString(s.typeOf(name), nil); got != want {
			t.Errorf("%s is %s, not %s", name, got, want)
		}
	}
}

func TestExitHookAgreesWithTheSource(t *testing.T) {
	got := readSource(t).typeOf("internal/runtime/exithook.Hook").Underlying().String()
	if want := "struct{F func(); RunOnFailure bool}"; got != want {
		t.Errorf("a hook is %s, not %s", got, want)
	}
}

func TestTestLoggerHasTheMethodsOfTheSource(t *testing.T) {
	source := readSource(t).typeOf("internal/testlog.Interface").Underlying().(*types.Interface)
	var want, got []string
	for m := range source.Methods() {
		want = append(want, fmt.Sprint(m.Name(), " func(", m.Signature().Params().At(0).Type(), ")"))
	}
	for m := range reflect.TypeFor[TestLogger]().Methods() {
		got = append(got, fmt.Sprint(m.Name, " ", m.Type))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGCProgram(t *testing.T) {
	mask := bytes.Repeat([]byte{0x55}, 17)
	for n, want := range map[int][]byte{
		0:   {0},
		3:   {3, 0x55, 0},
		120: append(append([]byte{120}, mask[:15]...), 0),
		129: append(append([]byte{120}, mask[:15]...), 9, 0x55, 0x55, 0),
	} {
		if got := gcProgram(mask, n); !bytes.Equal(got, want) {
			t.Errorf("%d bits: got %x, want %x", n, got, want)
		}
	}
}
