package load

import (
	"fmt"
	"go/build"
	"go/version"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestWatchdog(t *testing.T) {
	var w watchdog
	perTick := 8 * watchInterval
	ticksToRefusal := func(size int) (n time.Duration) {
		for n < 1000 && w.tick(size, w.cpu+perTick) == nil {
			n++
		}
		return n
	}
	if n := ticksToRefusal(0); n != 1000 {
		t.Errorf("refused after %d ticks with nothing being checked", n)
	}
	w.active.Add(1)
	if n := ticksToRefusal(0); n*watchInterval != maxTime {
		t.Errorf("refused after %v, want %v", n*watchInterval, maxTime)
	}
	if n := ticksToRefusal(1 << 20); n != 1000 {
		t.Errorf("a large program was refused after %d ticks", n)
	}
	w.spent, perTick = 0, watchInterval/10
	if n := ticksToRefusal(0); n*perTick != maxTime {
		t.Errorf("with a tenth of a processor, refused after using %v, want %v", n*perTick, maxTime)
	}
}

// TestOldBehaviour compares the table with that of the Go release in use.
func TestOldBehaviour(t *testing.T) {
	table, err := os.ReadFile(filepath.Join(build.Default.GOROOT, "src/internal/godebugs/table.go"))
	if err != nil {
		t.Skip(err)
	}
	known := make(map[string]bool)
	for _, old := range oldBehaviour {
		for setting := range strings.FieldsSeq(old.settings) {
			known[old.release+" "+setting] = true
		}
	}
	for _, m := range regexp.MustCompile(`Name: "(\w+)".*Changed: (\d+), Old: "(\w+)"`).FindAllSubmatch(table, -1) {
		// The go command gives no program a behaviour older than Go 1.20's.
		release := fmt.Sprintf("go1.%s", m[2])
		if want := fmt.Sprintf("%s %s=%s", release, m[1], m[3]); !known[want] && version.Compare(release, "go1.20") > 0 {
			t.Errorf("missing: %s", want)
		}
	}
}
