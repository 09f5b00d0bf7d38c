//go:build linux && amd64 && goexperiment.greenteagc && !(race || msan || asan || valgrind || goexperiment.runtimefreegc || goexperiment.runtimesecret)

package heap

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"unsafe"
)

// isAdvised reports whether the mapping that holds b's last byte has asked for huge pages.
func isAdvised(t *testing.T, b []byte) bool {
	maps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Skip(err)
	}
	addr := uintptr(unsafe.Pointer(&b[len(b)-1]))
	inside := false
	for line := range strings.Lines(string(maps)) {
		var start, end uintptr
		if n, _ := fmt.Sscanf(line, "%x-%x", &start, &end); n == 2 {
			inside = start <= addr && addr < end
		}
		if inside && strings.HasPrefix(line, "VmFlags:") {
			return strings.Contains(line, " hg")
		}
	}
	t.Fatalf("no mapping has %#x", addr)
	return false
}

func TestHugePagesStopAtTheLimit(t *testing.T) {
	if _, err := os.Stat("/sys/kernel/mm/transparent_hugepage"); err != nil {
		t.Skip("the kernel has no huge pages")
	}
	// Each of these is more than the heap has free, and none is touched.
	const size = 512 << 20
	PreferHugePages(size + size/2)
	within := make([]byte, size)
	beyond := make([]byte, size)
	PreferHugePages(0)
	if !isAdvised(t, within) || isAdvised(t, beyond) {
		t.Errorf("advised: %t within the limit, %t beyond it", isAdvised(t, within), isAdvised(t, beyond))
	}
	runtime.KeepAlive(within)
}
