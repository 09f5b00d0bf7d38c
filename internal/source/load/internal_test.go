package load

import (
	"fmt"
	"go/build"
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

// TestGodebugSettings compares the table with that of the Go release in use.
func TestGodebugSettings(t *testing.T) {
	table, err := os.ReadFile(filepath.Join(build.Default.GOROOT, "src/internal/godebugs/table.go"))
	if err != nil {
		t.Skip(err)
	}
	entry := regexp.MustCompile(`(?m)^\t\{Name: "(\w+)", Package(?:.*Changed: (\d+), Old: "(\w+)")?`)
	entries := entry.FindAllStringSubmatch(string(table), -1)
	if len(entries) == 0 {
		t.Fatal("the table has changed its form")
	}
	for _, m := range entries {
		s, known := godebugSettings[m[1]]
		if !known || !s.exists() || strings.TrimPrefix(s.changed, "go1.") != m[2] || m[2] != "" && s.old != m[3] {
			t.Errorf("%s is %+v here (known: %v)", strings.TrimSpace(m[0]), s, known)
		}
	}
}

func TestCheckSetting(t *testing.T) {
	for setting, want := range map[string]string{
		"panicnil=1":       "",
		"default=go1.21.3": "",
		"panicnill=1":      `unknown setting "panicnill"`,
		"gctrace=1":        `unknown setting "gctrace"`,
		"x509sha1=1":       `setting "x509sha1" was removed in go1.24`,
		"default=1.21":     "must be goVERSION",
		"default=go1.999":  "too new",
	} {
		key, value, _ := strings.Cut(setting, "=")
		err := checkSetting(key, value)
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", setting, err, want)
		}
	}
}
