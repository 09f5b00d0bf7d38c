package goabi

import (
	"errors"
	"slices"
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
)

// A DataSection is memory outside the heap that holds package-level variables, as
// the data sections of a built program do.
//
// The runtime treats such variables in their own way. The collector scans them
// as roots, a finalizer or a cleanup on one is ignored, a weak pointer to one
// never becomes nil, and a WaitGroup in one belongs to no synctest bubble.
type DataSection struct {
	Memory   []byte // zero, and never unmapped
	PtrBytes int    // the length of the prefix that has all the pointers
	Mask     []byte // a bit for each word of that prefix
}

// Register makes the runtime scan the section from the next collection on. One
// may be under way, so pointers into the heap must be stored with barriers.
//
// It costs each collection and each traceback a little for good, and must not
// overlap a call of plugin.Open, which takes the same step without a lock.
func (s DataSection) Register() error {
	modulesinit := FindFunc("runtime.modulesinit")
	if modulesinit == 0 {
		return errors.New("this program lacks runtime.modulesinit")
	}
	md := &dataModule{program: gcProgram(s.Mask, s.PtrBytes/abi.PtrSize)}
	md.data = uintptr(unsafe.Pointer(&s.Memory[0]))
	md.edata = md.data + uintptr(s.PtrBytes)
	md.noptrdata = md.edata
	md.enoptrdata = md.data + uintptr(len(s.Memory))
	md.gcdata = uintptr(unsafe.Pointer(&md.program[0]))
	md.gcbss = uintptr(unsafe.Pointer(&md.program[len(md.program)-1])) // just the stop: there is no bss

	modulesMu.Lock()
	defer modulesMu.Unlock()
	md.insert()
	// This runs the GC program, and rebuilds the list of modules that the collector scans.
	funcAt[func()](modulesinit)()
	return nil
}

// A dataModule keeps alive the GC program of which its moduledata has only the address.
type dataModule struct {
	moduledata
	program []byte
}

// gcProgram returns the instructions from which runtime.runGCProg makes the first n bits of mask.
func gcProgram(mask []byte, n int) (program []byte) {
	const (
		maxLiteral = 15 // whole bytes; an instruction below 128 is a count of the bits that follow it
		stop       = 0
	)
	for literal := range slices.Chunk(mask[:(n+7)/8], maxLiteral) {
		bits := min(n, 8*len(literal))
		program = append(program, byte(bits))
		program = append(program, literal...)
		n -= bits
	}
	return append(program, stop)
}
