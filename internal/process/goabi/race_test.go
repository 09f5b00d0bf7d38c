package goabi

import (
	"go/build"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graftgo/graft/internal/object"
)

func TestRaceFuncsAgreeWithTheSource(t *testing.T) {
	for _, arch := range []string{"amd64", "arm64"} {
		source, err := os.ReadFile(filepath.Join(build.Default.GOROOT, "src", "runtime", "race_"+arch+".s"))
		if err != nil {
			t.Fatal(err)
		}
		for name, argSize := range map[string]string{
			object.RaceRead: "8", object.RaceWrite: "8", object.RaceReadRange: "16", object.RaceWriteRange: "16",
			object.RaceEnter: "8", object.RaceExit: "0",
		} {
			convention := "<ABIInternal>"
			if arch == "amd64" && (name == object.RaceEnter || name == object.RaceExit) {
				convention = ""
			}
			want := strings.Replace(name, ".", "·", 1) + convention + "(SB), NOSPLIT, $0-" + argSize + "\n"
			if !strings.Contains(string(source), want) {
				t.Errorf("%s lacks %s", arch, want)
			}
		}
	}
}
