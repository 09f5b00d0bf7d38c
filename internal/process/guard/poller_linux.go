package guard

import (
	"os"

	"golang.org/x/sys/unix"
)

// A poller tells which of a set of descriptors can be read. Here it is an epoll instance.
type poller int

func openPoller() (poller, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	return poller(fd), os.NewSyscallError("epoll_create1", err)
}

func (p poller) add(fd int) error {
	event := unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(fd)}
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(int(p), unix.EPOLL_CTL_ADD, fd, &event))
}

// remove fails only if fd was never added, which does no harm.
func (p poller) remove(fd int) { _ = unix.EpollCtl(int(p), unix.EPOLL_CTL_DEL, fd, nil) }

// ready returns up to maxReady descriptors that can be read now. It does not wait.
func (p poller) ready() (fds []int, err error) {
	var events [maxReady]unix.EpollEvent
	n, err := unix.EpollWait(int(p), events[:], 0)
	if err != nil {
		return nil, err
	}
	for _, event := range events[:n] {
		fds = append(fds, int(event.Fd))
	}
	return fds, nil
}

func (p poller) close() { _ = unix.Close(int(p)) }
