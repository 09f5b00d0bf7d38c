package table

import (
	"runtime/debug"
	"testing"
)

func TestChangesCode(t *testing.T) {
	for setting, want := range map[debug.BuildSetting]bool{
		{Key: "-gcflags", Value: "all=-N -l"}: true,
		{Key: "-race", Value: "true"}:         true,
		{Key: "-tags", Value: "x,purego"}:     true,
		{Key: "GOAMD64", Value: "v3"}:         true,
		{Key: "-tags", Value: "netgo"}:        false,
		{Key: "-trimpath", Value: "true"}:     false,
		{Key: "GOAMD64", Value: "v1"}:         false,
	} {
		if got := changesCode(setting); got != want {
			t.Errorf("%v: got %t", setting, got)
		}
	}
}
