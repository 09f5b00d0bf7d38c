package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-dap"

	"github.com/graftgo/graft/internal/testing/dapclient"
)

// This program prints the numbers of a grandchild, and of a child that has left the process group.
const leavesProcesses = `package main
import ("bufio"; "fmt"; "os/exec"; "syscall"; "time")
func main() {
	shell := exec.Command("sh", "-c", "sleep 60 & echo $!; wait")
	out, _ := shell.StdoutPipe()
	shell.Start()
	grandchild, _, _ := bufio.NewReader(out).ReadLine()
	daemon := exec.Command("sleep", "60")
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	daemon.Start()
	fmt.Println(string(grandchild), daemon.Process.Pid)
	time.Sleep(time.Hour) // sleep
}
`

// checkLeftProcesses takes the output of leavesProcesses, which has been ended.
func checkLeftProcesses(t *testing.T, output string) {
	var grandchild, daemon int
	if _, err := fmt.Sscan(output, &grandchild, &daemon); err != nil {
		t.Fatal(err)
	}
	isRunning := func(id int) bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", id))
		return err == nil && !strings.Contains(string(stat), ") Z ")
	}
	for start := time.Now(); isRunning(grandchild); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > 20*time.Second {
			t.Fatal("the program's grandchild runs on")
		}
	}
	if !isRunning(daemon) {
		t.Fatal("the daemon has been ended")
	}
	process, _ := os.FindProcess(daemon)
	process.Kill()
}

func TestWatchEndsWhatTheProgramHasLeft(t *testing.T) {
	t.Parallel()
	w := startWatching(t, unpack(t, "-- main.go --\n"+leavesProcesses), "run", "-watch", "main.go")
	output := w.expect(w.stdout, "...")
	w.save("main.go", []byte("package main\nfunc main() {}"))
	w.expect(w.stderr, "graft: restarting: ...")
	checkLeftProcesses(t, output)
}

func TestDebuggerEndsWhatTheProgramHasLeft(t *testing.T) {
	d := debugMain(t, leavesProcesses, "sleep")
	d.Stopped("breakpoint", "main.main", d.line("sleep"))
	d.DisconnectRequest()
	dapclient.Response[*dap.DisconnectResponse](d.Client)
	checkLeftProcesses(t, d.Output["stdout"])
}
