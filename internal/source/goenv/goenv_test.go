package goenv

import (
	"os"
	"path/filepath"
	"testing"
)

func TestRead(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "env")
	if err := os.WriteFile(file, []byte("GOPROXY=from-file\r\nGOPRIVATE=*.corp\r\nGOSUMDB=off\r\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"GOAUTH", "GOFLAGS", "GOMODCACHE", "GONOPROXY", "GOPRIVATE", "GOSUMDB", "GOWORK", "GOAMD64", "GOARM64", "GOEXPERIMENT"} {
		t.Setenv(key, "")
	}
	t.Setenv("GOENV", file)
	t.Setenv("GOPROXY", "off")
	t.Setenv("GONOSUMDB", "none")
	t.Setenv("GOPATH", dir+string(filepath.ListSeparator)+"second")
	want := Env{
		GOAUTH:     "netrc",
		GOMODCACHE: filepath.Join(dir, "pkg", "mod"),
		GONOPROXY:  "*.corp",
		GONOSUMDB:  "none",
		GOPATH:     dir,
		GOPROXY:    "off",
		GOSUMDB:    "off",
	}
	if got := Read(); got != want {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}
