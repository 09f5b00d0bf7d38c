//go:build unix

package graft_test

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"github.com/graftgo/graft"
)

func TestSignalsOfAnInstance(t *testing.T) {
	hosts := make(chan os.Signal, 1)
	signal.Notify(hosts, syscall.SIGUSR1)
	defer signal.Stop(hosts)
	pkg := newRig(t, graft.Config{}).load(`import "os/signal"
	func Notify(sig os.Signal) chan os.Signal {
		signal.Ignore(sig)
		signal.Reset()
		c := make(chan os.Signal, 1)
		signal.Notify(c, sig)
		return c
	}`)
	own := lookup[func(os.Signal) chan os.Signal](t, pkg, "Notify")(syscall.SIGUSR1)
	syscall.Kill(os.Getpid(), syscall.SIGUSR1)
	receive(t, hosts)
	receive(t, own)

	closePackage(t, pkg)
	syscall.Kill(os.Getpid(), syscall.SIGUSR1)
	receive(t, hosts)
	signal.Stop(hosts) // It waits until the signal has been passed to all.
	if len(own) > 0 {
		t.Error("a closed instance has got a signal")
	}
}

func TestInstanceCannotKeepTheHostFromEnding(t *testing.T) {
	const child = "GRAFT_TEST_TERMINATED"
	if os.Getenv(child) != "" {
		newRig(t, graft.Config{Unsafe: true}).load(`import ("os/signal"; "syscall")
		func init() {
			signal.Ignore(syscall.SIGTERM)
			signal.Notify(make(chan os.Signal, 1))
			signal.NotifyContext(context.Background(), syscall.SIGTERM)
		}`)
		syscall.Kill(os.Getpid(), syscall.SIGTERM)
		time.Sleep(patience)
		return
	}
	cmd := exec.Command(ownBinary(t), "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), child+"=1")
	out, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.Sys().(syscall.WaitStatus).Signal() != syscall.SIGTERM {
		t.Errorf("the host has ended with %v:\n%s", err, out)
	}
}

func TestLimitsOfTheProcessStay(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	answers(t, newRig(t, graft.Config{Unsafe: true}).load(`import "syscall"
	func Run() string {
		syscall.Umask(0o777)
		var limit syscall.Rlimit
		syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
		return fmt.Sprint(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) == syscall.EPERM, syscall.Chdir(".") == syscall.EPERM)
	}`), "true true")
	if mask := syscall.Umask(0o027); mask != 0o027 {
		t.Errorf("the umask is %#o", mask)
	}
}
