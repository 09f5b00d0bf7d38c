//go:build !amd64 && !arm64

package graft_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/graftgo/graft"
)

func TestUnsupportedPlatformIsNamed(t *testing.T) {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	if _, err := graft.New(graft.Config{}); err == nil || !strings.Contains(err.Error(), platform) {
		t.Errorf("the error is %v, which does not name %s", err, platform)
	}
}
