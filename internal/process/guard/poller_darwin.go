package guard

import (
	"os"

	"golang.org/x/sys/unix"
)

// A poller tells which of a set of descriptors can be read. Here it is a kqueue,
// which child processes do not inherit.
type poller int

func openPoller() (poller, error) {
	fd, err := unix.Kqueue()
	return poller(fd), os.NewSyscallError("kqueue", err)
}

func (p poller) add(fd int) error { return p.change(fd, unix.EV_ADD) }

// remove fails only if fd was never added, which does no harm.
func (p poller) remove(fd int) { _ = p.change(fd, unix.EV_DELETE) }

func (p poller) change(fd, action int) error {
	var changes [1]unix.Kevent_t
	unix.SetKevent(&changes[0], fd, unix.EVFILT_READ, action)
	_, err := unix.Kevent(int(p), changes[:], nil, nil)
	return os.NewSyscallError("kevent", err)
}

// ready returns up to maxReady descriptors that can be read now. It does not wait.
func (p poller) ready() (fds []int, err error) {
	var events [maxReady]unix.Kevent_t
	var noWait unix.Timespec
	n, err := unix.Kevent(int(p), nil, events[:], &noWait)
	if err != nil {
		return nil, err
	}
	for _, event := range events[:n] {
		fds = append(fds, int(event.Ident))
	}
	return fds, nil
}

func (p poller) close() { _ = unix.Close(int(p)) }
