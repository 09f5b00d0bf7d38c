package standin_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestHostLinksOnlyTheStandInsThatItGrants(t *testing.T) {
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("there is no toolchain")
	}
	out, err := exec.Command("go", "list", "-deps", "github.com/graftgo/graft", "github.com/graftgo/graft/std/base").Output()
	if err != nil {
		t.Fatal(err)
	}
	linked := strings.Fields(string(out))
	for _, path := range []string{"archive/zip", "crypto/tls", "database/sql", "encoding/gob", "expvar", "image", "log/slog", "net", "os/signal", "testing"} {
		if slices.Contains(linked, path) {
			t.Errorf("a host that grants only package base links %s", path)
		}
	}
}
