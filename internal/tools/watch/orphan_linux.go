package watch

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// An orphanage takes over the processes that the program has started and has not waited for.
// After a restart they would go on beside their successors, and hold the ports that those need.
type orphanage struct {
	strangers []process // what the supervisor has had from the start, as from a shell's >(...)
}

type process struct{ id, group int }

func newOrphanage() *orphanage {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // If this fails, there will be no orphans to find.
	return &orphanage{strangers: childProcesses()}
}

// clear ends the orphans as the program was ended, and theirs in turn. The program must have been waited for.
func (o *orphanage) clear() {
	asked := make(map[process]bool)
	for start := time.Now(); time.Since(start) < 2*stopDelay; time.Sleep(5 * time.Millisecond) {
		orphans := o.living()
		if len(orphans) == 0 {
			return
		}
		for _, p := range orphans {
			switch {
			case time.Since(start) > stopDelay:
				_ = unix.Kill(p.id, unix.SIGKILL)
			case !asked[p]:
				asked[p] = true
				_ = unix.Kill(p.id, unix.SIGTERM)
			}
		}
	}
}

// living reaps the orphans that have ended, and returns the others that an interrupt from the keyboard would reach.
// One that has left the process group is meant to outlive the program.
func (o *orphanage) living() (orphans []process) {
	for _, p := range childProcesses() {
		if slices.Contains(o.strangers, p) {
			continue
		}
		reaped, _ := unix.Wait4(p.id, nil, unix.WNOHANG, nil)
		if reaped == p.id {
			return o.living() // Its children may have become orphans since the list was made.
		}
		if p.group == unix.Getpgrp() {
			orphans = append(orphans, p)
		}
	}
	return orphans
}

// childProcesses returns those whose parent is this one.
func childProcesses() (children []process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		id, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The file reads "ID (NAME) STATE PARENT GROUP ...", and the name may have any character.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
		var state string
		var parent, group int
		_, err = fmt.Sscan(string(afterName), &state, &parent, &group)
		if err == nil && parent == os.Getpid() {
			children = append(children, process{id, group})
		}
	}
	return children
}
