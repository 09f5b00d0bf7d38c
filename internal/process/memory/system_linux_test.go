package memory

import (
	"os"
	"path/filepath"
	"testing"
)

func TestResidentLeft(t *testing.T) {
	const (
		meminfo = "MemTotal: 900 kB\nMemAvailable:     600 kB\nSwapFree: 100 kB\n"
		mountV2 = "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:9 - cgroup2 cgroup2 rw\n"
	)
	for _, test := range []struct {
		name  string
		files map[string]string
		want  int64
	}{
		{"nothing can be read", nil, unlimited},
		{"the machine", map[string]string{"proc/meminfo": meminfo}, 700 << 10},
		{"version 2 without a limit", map[string]string{
			"proc/meminfo":                meminfo,
			"proc/self/cgroup":            "0::/a\n",
			"proc/self/mountinfo":         mountV2,
			"sys/fs/cgroup/a/memory.max":  "max\n",
			"sys/fs/cgroup/a/memory.stat": "anon 1000\n",
		}, 700 << 10},
		{"version 2, whose parent has less left", map[string]string{
			"proc/meminfo":                  meminfo,
			"proc/self/cgroup":              "0::/a/b\n",
			"proc/self/mountinfo":           mountV2,
			"sys/fs/cgroup/a/b/memory.max":  "8000\n",
			"sys/fs/cgroup/a/b/memory.stat": "anon 1000\n",
			"sys/fs/cgroup/a/memory.max":    "9000\n",
			"sys/fs/cgroup/a/memory.stat":   "anon_thp 77\nanon 3000\nfile 5000\nshmem 500\n",
		}, 5500},
		{"version 2 in a namespace", map[string]string{
			"proc/self/cgroup":          "0::/\n",
			"proc/self/mountinfo":       mountV2,
			"sys/fs/cgroup/memory.max":  "9000\n",
			"sys/fs/cgroup/memory.stat": "anon 1000\n",
		}, 8000},
		{"version 1 in a container", map[string]string{
			"proc/self/cgroup": "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/\n",
			"proc/self/mountinfo": "31 22 0:27 /other /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu,cpuacct\n" +
				"32 22 0:28 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "9000\n",
			"sys/fs/cgroup/memory/memory.stat":           "rss 5\ntotal_rss 2000\n",
		}, 7000},
		{"version 1 without a limit", map[string]string{
			"proc/self/cgroup":                           "4:memory:/\n",
			"proc/self/mountinfo":                        "32 22 0:28 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712\n",
		}, unlimited},
	} {
		root := t.TempDir()
		for name, text := range test.files {
			name = filepath.Join(root, name)
			if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
				t.Fatal(err)
			}
			if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		if got := residentLeft(root, findCgroups(root)); got != test.want {
			t.Errorf("%s: %d bytes are left, want %d", test.name, got, test.want)
		}
	}
}
