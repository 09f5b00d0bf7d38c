package initorder

import (
	"runtime"
	"testing"
)

func TestTableHasThisBuild(t *testing.T) {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("unsupported platform")
	}
	std := stdImports()
	if len(std["fmt"]) == 0 {
		t.Fatalf("nothing is known of %s: run genstd -imports", runtime.Version())
	}
	for path, imports := range std {
		for _, imported := range imports {
			if _, ok := std[imported]; !ok {
				t.Errorf("%s waits for %s, which has no task", path, imported)
			}
		}
	}
}
