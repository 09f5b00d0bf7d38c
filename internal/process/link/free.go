package link

// This file gives the memory of closed code back to the system.
//
// Its addresses are never used again, since the host may hold a function value, an itab or a
// program counter for as long as it likes. Each of those leads to the entry of a function, or
// only to its tables. So the text of a module lies over a mapping of tombstones: a jump to
// the function that reports a closed package, at each place where a function could start.
// The code is a private copy of those pages, and discarding the copy brings them back:
//
//	open    | f ......... | g .... | h ................ |     memory of its own
//	freed   | jmp | jmp | jmp | jmp | jmp | jmp | jmp |       the same megabyte for all
//
// That costs open code nothing, and leaves no stub for each function behind. It is safe only
// while no goroutine is inside the code, which takes a look at every stack. That look is the
// expensive part, so closed code waits until there is enough of it.

import (
	"cmp"
	"runtime"
	"slices"
	"unsafe"

	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/perfmap"
)

// layTombstones maps the tombstones under the unused text, if the unit needs them.
func (l *linking) layTombstones() (err error) {
	// Linux's perf looks for the names of a mapped file's code in that file, and not in our list.
	if l.Tombstone == 0 || l.triedTombstones || perfmap.Enabled() {
		return nil
	}
	l.triedTombstones = true
	// The runtime may interrupt a tombstone, and then reads the tables of the function that was
	// there. Those fit: on amd64 it is one instruction, and on arm64 its two stand where a
	// guarded function checks its stack, before it has a frame.
	l.hasTombstones, err = mapTombstones(l.text.mem[l.text.used:], paddedVeneer(l.arch, l.Tombstone))
	if l.hasTombstones {
		l.text.committed = l.text.used
	}
	return err
}

// placement returns where the unit has been put, and counts it among the users of those pages.
func (l *linking) placement() Placement {
	p := Placement{
		TextStart: l.base[Text],
		TextEnd:   l.base[Text] + uintptr(l.Segments[Text].Size),
		module:    l.module,
		text:      stretch{from: l.text.offsetOf(l.base[Text]), to: l.text.used},
		data:      stretch{from: l.data.offsetOf(l.base[Static]), to: l.data.used}, // with the far addresses
		entombed:  l.hasTombstones,
	}
	l.text.hold(p.text)
	l.data.hold(p.data)
	return p
}

// Remains is what a closed instance leaves. Nothing outside it may point into its code, but at
// the entry of a function.
type Remains struct {
	Placements []Placement
	// Constants are the objects on the heap whose addresses are in the code.
	Constants     []unsafe.Pointer
	ConstantBytes int

	KeepAll    bool // some of its code serves other instances
	KeepStatic bool // something outside may point into its static data

	inUse bool // by some frame, at the last look
}

// retired has the remains that have not been freed. The linker's lock guards it.
var retired struct {
	remains []*Remains
	added   int              // their bytes since the last sweep
	kept    []unsafe.Pointer // the constants of code that cannot be freed
}

// A sweep stops the world for a time that grows with the number of goroutines. So the
// memory that must be waiting for one does too, at the size of the smallest stack.
const (
	minSweepBytes          = 64 << 10
	sweepBytesPerGoroutine = 2 << 10
)

// Retire frees r once no goroutine is inside its code: now, or in a later call. It is safe for concurrent use.
func Retire(r *Remains) {
	linker.Lock()
	defer linker.Unlock()
	// Without tombstones the code can still be entered, and not every function checks that it is open.
	lacksTombstones := slices.ContainsFunc(r.Placements, func(p Placement) bool { return !p.entombed })
	if r.KeepAll || lacksTombstones || len(r.Placements) == 0 {
		retired.kept = append(retired.kept, r.Constants...)
		return
	}
	retired.remains = append(retired.remains, r)
	retired.added += r.ConstantBytes
	for _, p := range r.Placements {
		retired.added += p.text.size()
	}
	if retired.added >= max(minSweepBytes, sweepBytesPerGoroutine*runtime.NumGoroutine()) {
		retired.added = 0
		sweep()
	}
}

// sweep frees the remains that no frame is in.
func sweep() {
	type code struct {
		start, end uintptr
		of         *Remains
	}
	var all []code
	for _, r := range retired.remains {
		r.inUse = false
		for _, p := range r.Placements {
			all = append(all, code{start: p.TextStart, end: p.TextStart + uintptr(p.text.size()), of: r})
		}
	}
	slices.SortFunc(all, func(a, b code) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) })

	mark := func(_ uint64, pc uintptr) {
		i, _ := slices.BinarySearchFunc(all, pc+1, func(c code, past uintptr) int { return cmp.Compare(c.end, past) })
		if i < len(all) && all[i].start <= pc {
			all[i].of.inUse = true
		}
	}
	// A late call runs a few instructions of the old code, so even that must not start meanwhile.
	freeUnused := func() {
		for _, r := range retired.remains {
			if !r.inUse {
				r.free()
			}
		}
	}
	goabi.WalkStacks(mark, freeUnused)

	retired.remains = slices.DeleteFunc(retired.remains, func(r *Remains) bool {
		if r.KeepAll {
			retired.kept = append(retired.kept, r.Constants...)
		}
		return r.Placements == nil
	})
}

// free gives up the placements of r. If the system keeps the code, it sets KeepAll.
func (r *Remains) free() {
	for _, p := range r.Placements {
		if !p.module.text.drop(p.text) {
			r.KeepAll = true
		}
		announceNewCode(p.module.text.mem[p.text.from:p.text.to])
	}
	if !r.KeepAll && !r.KeepStatic {
		for _, p := range r.Placements {
			p.module.data.drop(p.data)
		}
	}
	r.Placements = nil
}

// FreeText frees the code of a unit that nothing is inside, and that nothing can enter.
func (p Placement) FreeText() {
	linker.Lock()
	defer linker.Unlock()
	p.module.text.drop(p.text)
}

// FreeStatic frees the static data of a unit, which nothing may point to.
func (p Placement) FreeStatic() {
	linker.Lock()
	defer linker.Unlock()
	p.module.data.drop(p.data)
}

// A stretch is a part of an arena, by its offsets.
type stretch struct{ from, to int }

func (s stretch) size() int { return s.to - s.from }

// pages returns the number of the first page that s touches, and that after the last.
func (s stretch) pages() (first, end int) {
	if s.size() == 0 {
		return 0, 0
	}
	return s.from / pageSize, alignUp(s.to, pageSize) / pageSize
}

// hold counts a unit among the users of its pages. Static data of several units shares a page.
func (a *arena) hold(s stretch) {
	first, end := s.pages()
	for len(a.users) < end {
		a.users = append(a.users, 0)
	}
	for page := first; page < end; page++ {
		a.users[page]++
	}
}

// faultAround is how many pages Linux maps when one tombstone is run.
const faultAround = 16

// drop undoes hold, and discards the pages that have no user left. It reports false if the system refuses.
func (a *arena) drop(s stretch) bool {
	first, end := s.pages()
	if first == end {
		return true
	}
	for page := first; page < end; page++ {
		a.users[page]--
	}
	// Only the pages at the ends can have other users.
	if a.users[first] > 0 {
		first++
	}
	if first < end && a.users[end-1] > 0 {
		end--
	}
	if first == end {
		return true
	}
	// A late call may have mapped the tombstones of the neighbours. Those take no more memory
	// for it, but would count as resident.
	for least := max(first-2*faultAround, 0); first > least && a.users[first-1] == 0; {
		first--
	}
	return discard(a.mem[first*pageSize : end*pageSize])
}
