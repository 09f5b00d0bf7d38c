//go:build unix

package system

import (
	"log/syslog"
	"os"
	"syscall"

	"github.com/graftgo/graft/internal/process/guard"
	"github.com/graftgo/graft/internal/process/standin"
)

// disregarded lists the signals that have no effect on a Go program which has not asked for them.
var disregarded = []os.Signal{syscall.SIGALRM, syscall.SIGCHLD, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGWINCH}

func init() { standin.OnLoad(registerSyslog) }

func registerSyslog() {
	standin.Register(guard.Funcs{
		"log/syslog.Dial": standin.Opener(standin.Closers, syslog.Dial),
		"log/syslog.New":  standin.Opener(standin.Closers, syslog.New),
	})
}
