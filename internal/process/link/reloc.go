package link

import (
	"encoding/binary"
	"fmt"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/object/abi"
)

// relocateData adds addresses to the words that hold their addends so far.
//
// The collector may be scanning the section, but these stores need no barrier: whatever
// a datum starts out pointing to is outside the heap, or has been anchored by Resolve.
func (l *linking) relocateData() {
	for i := range l.Chunks {
		c := &l.Chunks[i]
		memory := l.memoryOf(c)
		for _, ref := range c.Refs {
			word := memory[ref.Offset:]
			addend := binary.NativeEndian.Uint64(word)
			binary.NativeEndian.PutUint64(word, uint64(l.Symbols.target(ref.Symbol))+addend)
		}
	}
}

func (l *linking) relocateText() {
	for _, site := range l.Calls {
		l.patchCall(site, l.Symbols.target(site.Symbol))
	}
	for _, site := range l.Addresses {
		l.patchAddress(site, l.Symbols.target(site.Symbol))
	}
	for _, r := range l.Relocs {
		l.relocate(r.Reloc)
	}
}

// at returns the text from a site on, and its address.
func (l *linking) at(site Site) (text []byte, pc uintptr) {
	return l.memory[Text][site.Offset:], l.base[Text] + uintptr(site.Offset)
}

func (l *linking) patchCall(site Site, target uintptr) {
	text, pc := l.at(site)
	if !within(l.arch.CallReach, pc, target) {
		target = l.veneers[site.Symbol]
	}
	l.arch.Patch(text, pc, object.Call, target, false)
}

func (l *linking) patchAddress(site Site, target uintptr) {
	text, pc := l.at(site)
	far := !within(l.arch.AddressReach, pc, target)
	if far {
		target = l.wordHolding(target)
	}
	l.arch.Patch(text, pc, object.Address, target, far)
}

// relocate applies a relocation of any kind.
func (l *linking) relocate(r object.Reloc) {
	site := Site{Offset: uint32(r.Offset), Symbol: r.Symbol}
	target := l.Symbols.target(r.Symbol) + uintptr(r.Addend)
	text, pc := l.at(site)
	switch r.Kind {
	case object.Call:
		l.patchCall(site, target)
	case object.Address:
		l.patchAddress(site, target)
	case object.Relative:
		binary.NativeEndian.PutUint32(text, uint32(distance(pc, target)))
	case object.Absolute32:
		binary.NativeEndian.PutUint32(text, uint32(target))
	case object.Absolute64:
		binary.NativeEndian.PutUint64(text, uint64(target))
	}
}

// distance returns the value of a Relative field at pc. It counts from the end of the field's four bytes.
func distance(pc, target uintptr) int64 { return int64(target) - int64(pc+4) }

// checkReach checks the Relative relocations, which are the only
// ones with no way round to a far symbol. A symbol that has no address yet counts as far,
// as Resolve may put it anywhere.
func (l *linking) checkReach() error {
	for _, r := range l.Relocs {
		if r.Kind != object.Relative {
			continue
		}
		addr := l.Symbols.Addr(r.Symbol)
		d := distance(l.base[Text]+uintptr(r.Offset), addr+uintptr(r.Addend))
		if addr == 0 || d != int64(int32(d)) {
			return fmt.Errorf("%s cannot reach %s, which does not lie within 2 GB of the code", r.Func, r.Key)
		}
	}
	return nil
}

// within reports whether x and y are less than reach apart.
func within(reach, x, y uintptr) bool { return max(x, y)-min(x, y) < reach }

// wordHolding returns the address of a word near the code that holds addr.
func (l *linking) wordHolding(addr uintptr) uintptr {
	if l.words == nil {
		l.words = make(map[uintptr]uintptr)
	}
	if l.words[addr] == 0 {
		word, at := l.data.take(abi.PtrSize)
		binary.NativeEndian.PutUint64(word, uint64(addr))
		l.words[addr] = at
	}
	return l.words[addr]
}
