package goabi

import (
	"unsafe"

	"github.com/graftgo/graft/internal/object/abi"
)

// These are the runtime's channel operations for Go code that knows a channel
// only by its address. Check must have succeeded. As in the runtime, no argument
// escapes, so each may point into a stack.

// A SelectCase is a runtime.scase.
type SelectCase struct{ Chan, Elem unsafe.Pointer }

// Calling through these keeps the functions below small enough to be inlined.
var (
	chansend1    = funcOf[func(ch, elem unsafe.Pointer)](abi.ChanSend)
	chanrecv2    = funcOf[func(ch, elem unsafe.Pointer) bool](abi.ChanRecv)
	selectnbsend = funcOf[func(ch, elem unsafe.Pointer) bool](abi.SelectSend)
	selectnbrecv = funcOf[func(elem, ch unsafe.Pointer) (bool, bool)](abi.SelectRecv)
	selectgo     = funcOf[func(cases, order, pcs unsafe.Pointer, nsends, nrecvs int, block bool) (int, bool)](abi.SelectGo)
)

// Send does ch <- *elem.
func Send(ch, elem unsafe.Pointer) {
	chansend1(ch, NoEscape(elem))
}

// Recv does *elem, ok = <-ch. A nil elem discards the value.
func Recv(ch, elem unsafe.Pointer) (ok bool) {
	return chanrecv2(ch, NoEscape(elem))
}

// TrySend is Send, unless that would block.
func TrySend(ch, elem unsafe.Pointer) (sent bool) {
	return selectnbsend(ch, NoEscape(elem))
}

// TryRecv is Recv, unless that would block.
func TryRecv(ch, elem unsafe.Pointer) (received, ok bool) {
	return selectnbrecv(NoEscape(elem), ch)
}

// Select is runtime.selectgo. The sends come first in cases, and order is
// scratch space of two uint16 for each case. If no case is ready and block is
// not set, chosen is -1.
func Select(cases, order unsafe.Pointer, nsends, nrecvs int, block bool) (chosen int, recvOK bool) {
	return selectgo(NoEscape(cases), NoEscape(order), nil, nsends, nrecvs, block)
}

// funcOf returns h as a function value of type F. A word that holds an entry
// address is already a funcval.
func funcOf[F any](h abi.Helper) F {
	funcval := &helperAddrs[h]
	return *(*F)(unsafe.Pointer(&funcval))
}

// NoEscape hides p from escape analysis. No call comes between the two
// conversions, so the stack cannot move while p is a mere number.
//
//go:nosplit
//go:nocheckptr
func NoEscape(p unsafe.Pointer) unsafe.Pointer {
	addr := uintptr(p)
	return *(*unsafe.Pointer)(unsafe.Pointer(&addr))
}
