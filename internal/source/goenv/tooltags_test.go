package goenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// TestToolTags compares the tags that a file of "go env -w" gives with the go command's.
func TestToolTags(t *testing.T) {
	file := filepath.Join(t.TempDir(), "env")
	t.Setenv("GOENV", file)
	for _, key := range []string{"GOAMD64", "GOARM64", "GOEXPERIMENT", "GOFLAGS"} {
		t.Setenv(key, "")
	}
	goTags := func(arch string, env ...string) []string {
		cmd := exec.Command("go", "list", "-f", `{{join context.ToolTags " "}}`, "unsafe")
		cmd.Env = slices.Concat(os.Environ(), []string{"GOOS=linux", "GOARCH=" + arch, "GOENV=off"}, env)
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return slices.Sorted(strings.FieldsSeq(string(out)))
	}
	for arch, settings := range map[string][]string{
		"amd64": {"GOAMD64=v3", "GOEXPERIMENT=arenas,nogreenteagc,noregabi", "GOEXPERIMENT=none,arenas"},
		"arm64": {"GOARM64=v8.2,crypto", "GOARM64=v9.1", "GOARM64=v9.5"},
	} {
		defaults := goTags(arch)
		for _, setting := range settings {
			if err := os.WriteFile(file, []byte(setting+"\n"), 0o666); err != nil {
				t.Fatal(err)
			}
			got := Read().applyToolSettings(defaults, arch)
			slices.Sort(got)
			if want := goTags(arch, setting); !slices.Equal(got, want) {
				t.Errorf("%s: got %v, want %v", setting, got, want)
			}
		}
	}
}
