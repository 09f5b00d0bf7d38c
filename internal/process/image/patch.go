package image

import (
	"slices"
	"sync/atomic"

	"github.com/graftgo/graft/internal/object"
	"github.com/graftgo/graft/internal/process/goabi"
	"github.com/graftgo/graft/internal/process/link"
)

// A Patchable is the image of a session whose functions are replaced while they run.
type Patchable struct{ *Image }

// Patch links a further object, and then has all later calls
// take the new code. No text is written to. The moves are for the code that was there before.
func (img Patchable) Patch(flat *Flat, redirects []object.Redirect, moves []object.LineMove) error {
	for i := range moves {
		for _, placed := range img.placements() {
			link.MoveLines(placed, &moves[i])
		}
	}
	if err := img.Link(flat, nil); err != nil {
		return err
	}
	redirect := func() {
		for _, r := range redirects {
			img.word(r.Word).Store(img.Addr(r.Code))
		}
	}
	// While the world is stopped, no goroutine can call one new function and then another's old code.
	goabi.WalkStacks(func(uint64, uintptr) {}, redirect)
	redirect() // in case the world could not be stopped
	return nil
}

// placements returns one placement in each module that has code of the image.
func (img Patchable) placements() (list []link.Placement) {
	for part := range img.anchors.parts {
		if !slices.ContainsFunc(list, part.placed.SharesModule) {
			list = append(list, part.placed)
		}
	}
	return list
}

func (img Patchable) word(id object.SymbolID) *atomic.Uintptr {
	return (*atomic.Uintptr)(goabi.Pointer(img.Addr(id)))
}

// IsSet reports whether a word of a session's data is not zero.
func (img Patchable) IsSet(word object.SymbolID) bool { return img.word(word).Load() != 0 }

// Running returns those of a session's functions that have a frame on some stack, and those that have one on main's.
func (img Patchable) Running(funcs []object.SymbolID) (running, underMain []object.SymbolID) {
	if len(funcs) == 0 {
		return nil, nil
	}
	// Nothing may be allocated during the walk, so each function's end is found beforehand.
	ranges := make([]textRange, len(funcs))
	for i, id := range funcs {
		ranges[i] = textRange{start: img.Addr(id), end: goabi.FuncEnd(img.Addr(id))}
	}
	hasFrame := make([]bool, len(funcs))
	isUnderMain := make([]bool, len(funcs))
	visit := func(goid uint64, pc uintptr) {
		const mainGoroutine = 1
		for i, r := range ranges {
			if r.start <= pc && pc < r.end {
				hasFrame[i] = true
				isUnderMain[i] = isUnderMain[i] || goid == mainGoroutine
			}
		}
	}
	goabi.WalkStacks(visit, func() {})
	for i, id := range funcs {
		if hasFrame[i] {
			running = append(running, id)
		}
		if isUnderMain[i] {
			underMain = append(underMain, id)
		}
	}
	return running, underMain
}
