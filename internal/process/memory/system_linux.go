package memory

import (
	"path"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// arenaSize is how many addresses the runtime reserves at a time.
const arenaSize = 64 << 20

// ownCgroups are looked up once, as a process is seldom moved.
var ownCgroups = sync.OnceValue(func() []cgroup { return findCgroups("/") })

func askSystem() allowance {
	status := readFile("/", "proc/self/status")
	a := allowance{
		resident:      field(status, "RssAnon:") << 10,
		residentLeft:  residentLeft("/", ownCgroups()),
		addressesLeft: rlimit(syscall.RLIMIT_DATA) - field(status, "VmData:")<<10,
	}
	// Unlike the other limit, this one counts an arena as soon as it is reserved.
	if left := rlimit(syscall.RLIMIT_AS) - field(status, "VmSize:")<<10 - arenaSize; left < a.addressesLeft {
		a.addressesLeft, a.unseen = left, arenaSize
	}
	return a
}

func rlimit(resource int) int64 {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(resource, &limit); err != nil {
		return unlimited
	}
	return int64(min(limit.Cur, uint64(unlimited)))
}

// residentLeft returns the least that the machine or any of the cgroups has left.
func residentLeft(root string, cgroups []cgroup) int64 {
	left := unlimited
	machine := readFile(root, "proc/meminfo")
	if available := field(machine, "MemAvailable:"); available > 0 {
		left = (available + field(machine, "SwapFree:")) << 10
	}
	for _, c := range cgroups {
		left = min(left, c.left(root))
	}
	return left
}

// A cgroup is the directory of one that the process is in, or of an ancestor of that.
type cgroup struct {
	dir string
	*cgroupVersion
}

// A cgroupVersion has the names that one version of cgroups uses.
type cgroupVersion struct {
	limit string   // the file with the hard limit
	used  []string // the fields of memory.stat for what the kernel cannot take back
}

var (
	cgroupV1 = &cgroupVersion{limit: "memory.limit_in_bytes", used: []string{"total_rss", "total_shmem"}}
	cgroupV2 = &cgroupVersion{limit: "memory.max", used: []string{"anon", "shmem"}}
)

func (c cgroup) left(root string) int64 {
	text := readFile(root, path.Join(c.dir, c.limit))
	left, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || left > unlimited {
		return unlimited // Version 2 writes "max", and version 1 a huge number.
	}
	stat := readFile(root, path.Join(c.dir, "memory.stat"))
	for _, name := range c.used {
		left -= field(stat, name)
	}
	return left
}

// findCgroups returns the cgroups that may limit the process's memory.
func findCgroups(root string) (found []cgroup) {
	// A line is ID:CONTROLLERS:PATH, with no controllers for version 2.
	paths := make(map[*cgroupVersion]string)
	for line := range strings.Lines(readFile(root, "proc/self/cgroup")) {
		parts := strings.SplitN(strings.TrimSpace(line), ":", 3)
		switch {
		case len(parts) < 3:
		case parts[1] == "":
			paths[cgroupV2] = parts[2]
		case listsMemory(parts[1]):
			paths[cgroupV1] = parts[2]
		}
	}

	// A line is ID PARENT DEVICE ROOT MOUNTPOINT ... - TYPE SOURCE OPTIONS.
	for line := range strings.Lines(readFile(root, "proc/self/mountinfo")) {
		before, after, _ := strings.Cut(line, " - ")
		mount, system := strings.Fields(before), strings.Fields(after)
		var version *cgroupVersion
		switch {
		case len(mount) < 5 || len(system) < 3:
		case system[0] == "cgroup2":
			version = cgroupV2
		case system[0] == "cgroup" && listsMemory(system[2]):
			version = cgroupV1
		}
		own, ok := paths[version]
		if !ok {
			continue
		}
		// A container has only its own part of the tree mounted.
		below, ok := strings.CutPrefix(own+"/", strings.TrimSuffix(mount[3], "/")+"/")
		if !ok {
			continue
		}
		for dir := path.Clean("/" + below); ; dir = path.Dir(dir) {
			found = append(found, cgroup{dir: path.Join(mount[4], dir), cgroupVersion: version})
			if dir == "/" {
				break
			}
		}
	}
	return found
}

func listsMemory(controllers string) bool { return strings.Contains(","+controllers+",", ",memory,") }

// readFile returns the text of a file under root, or none if it cannot be read: the limit is then unknown.
//
// Its system calls are raw. In an ordinary one the goroutine may lose its processor, and get
// another only after each of the goroutines that are filling the memory has had a turn.
func readFile(root, name string) string {
	cwd, file := unix.AT_FDCWD, []byte(path.Join(root, name)+"\x00")
	fd, _, errno := syscall.RawSyscall(unix.SYS_OPENAT, uintptr(cwd), uintptr(unsafe.Pointer(&file[0])), unix.O_RDONLY|unix.O_CLOEXEC)
	if errno != 0 {
		return ""
	}
	defer syscall.RawSyscall(unix.SYS_CLOSE, fd, 0, 0)

	var text strings.Builder
	var buf [2048]byte
	for {
		n, _, errno := syscall.RawSyscall(unix.SYS_READ, fd, uintptr(unsafe.Pointer(&buf)), uintptr(len(buf)))
		if errno != 0 || n == 0 {
			return text.String()
		}
		text.Write(buf[:n])
	}
}

// field returns the number that follows name at the start of a line, or zero.
func field(text, name string) int64 {
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, name) {
			continue
		}
		if words := strings.Fields(line); len(words) >= 2 && words[0] == name {
			n, _ := strconv.ParseInt(words[1], 10, 64)
			return n
		}
	}
	return 0
}
