//go:build !race

package dap_test

import (
	"strings"
	"testing"

	protocol "github.com/google/go-dap"

	"github.com/graftgo/graft/dap"
	"github.com/graftgo/graft/internal/testing/dapclient"
)

// This is a race, which must do no harm.
func TestAMapThatTheHostIsWritingCanBeShown(t *testing.T) {
	f := newFixture(t, dap.Config{})
	pkg, add := f.load()
	f.stopInAdd(t.Context(), pkg, add)
	go func() {
		for i := 0; t.Context().Err() == nil; i++ {
			f.busy[i%500] = i
			delete(f.busy, (i+250)%500)
		}
	}()
	for range 20 {
		f.EvaluateRequest("busy", 0, "watch")
		got := dapclient.Response[*protocol.EvaluateResponse](f.Client).Body.Result
		if !strings.HasPrefix(got, "map[int]int{") && !strings.Contains(got, "is writing to the map") {
			t.Fatal(got)
		}
	}
}
