package link

import (
	"bytes"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// CanFree reports whether closed code can be freed on this system.
const CanFree = true

// mapTombstones makes text, which is reserved and ends at the end of a granule, a private mapping
// that reads as pattern repeated. It reports false if the system's policy forbids code there.
func mapTombstones(text, pattern []byte) (bool, error) {
	fd, err := unix.MemfdCreate("graft", unix.MFD_CLOEXEC)
	if err != nil {
		return false, nil
	}
	file := os.NewFile(uintptr(fd), "tombstones")
	defer file.Close()
	const blockSize = 16 << 10
	block := bytes.Repeat(pattern, blockSize/len(pattern))
	for range granule / blockSize {
		if _, err := file.Write(block); err != nil {
			return false, nil
		}
	}
	if !canRunCopyOf(fd) {
		return false, nil
	}

	for len(text) > 0 {
		size := (len(text)-1)%granule + 1 // Only the first piece can be short.
		_, err := unix.MmapPtr(fd, int64(granule-size), unsafe.Pointer(&text[0]), uintptr(size), unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_FIXED)
		if err != nil {
			return false, err
		}
		text = text[size:]
	}
	return true, nil
}

// canRunCopyOf reports whether a changed page of a file can be made executable. SELinux has a
// permission for that, apart from the one for anonymous memory.
func canRunCopyOf(fd int) bool {
	page, err := unix.Mmap(fd, 0, pageSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE)
	if err != nil {
		return false
	}
	defer unix.Munmap(page)
	page[0] = 0
	return unix.Mprotect(page, unix.PROT_READ|unix.PROT_EXEC) == nil
}

// discard frees pages, which go back to what they were mapped as: tombstones, or zeros. It
// fails if they are locked in memory.
func discard(pages []byte) bool { return rawCall(unix.SYS_MADVISE, pages, unix.MADV_DONTNEED) == 0 }

// announceNewCode takes away and restores the right to run pages, which nothing may run meanwhile.
// Only that makes an emulator such as QEMU drop its translation of what they held before.
func announceNewCode(pages []byte) {
	rawCall(unix.SYS_MPROTECT, pages, unix.PROT_READ)
	rawCall(unix.SYS_MPROTECT, pages, unix.PROT_READ|unix.PROT_EXEC)
}

// rawCall makes a system call on some pages without telling the scheduler, as the world may be stopped.
func rawCall(trap uintptr, pages []byte, arg uintptr) unix.Errno {
	_, _, errno := unix.RawSyscall(trap, uintptr(unsafe.Pointer(unsafe.SliceData(pages))), uintptr(len(pages)), arg)
	return errno
}
