package table_test

import (
	"flag"
	"image"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/graftgo/graft/std"
)

// TestLinkingLeavesHostAlone is here because the tests of package std link the
// optional packages too.
func TestLinkingLeavesHostAlone(t *testing.T) {
	std.All()
	for _, path := range []string{"/debug/vars", "/debug/pprof/", "/debug/rpc"} {
		if _, pattern := http.DefaultServeMux.Handler(httptest.NewRequest("GET", path, nil)); pattern != "" {
			t.Errorf("%s is published", path)
		}
	}
	flag.VisitAll(func(f *flag.Flag) {
		if !strings.HasPrefix(f.Name, "test.") {
			t.Errorf("flag -%s is defined", f.Name)
		}
	})
	for _, magic := range []string{"GIF89a", "\xff\xd8", "\x89PNG\r\n\x1a\n"} {
		if _, format, err := image.DecodeConfig(strings.NewReader(magic)); err != image.ErrFormat {
			t.Errorf("image format %s is registered", format)
		}
	}
}
