//go:build amd64 || arm64

package goabi

import "testing"

// If the runtime cached lines by program counter alone, MoveLines would leave stale ones there.
func TestLinesAreCachedByTable(t *testing.T) {
	s := readSource(t)
	if got := s.typeOf("runtime.pcvalueCacheEnt:off").String(); got != "uint32" {
		t.Errorf("the key of the cache is a %s", got)
	}
}
