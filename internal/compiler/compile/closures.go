package compile

import (
	"slices"

	"github.com/graftgo/graft/internal/compiler/lower"
	"github.com/graftgo/graft/internal/process/closures"
)

// RecordClosures returns an observer, for one program or one session, that tells
// package closures about each closure from when it is linked until it is released.
func RecordClosures() Observer {
	// A session may give code to a closure long after it has lowered it.
	var unlinked []lower.Closure
	var o Observer
	o.Closure = func(c lower.Closure) {
		for _, field := range c.Captures {
			field.Type.Descriptor()
		}
		if len(c.Captures) > 0 {
			unlinked = append(unlinked, c)
		}
	}
	o.Linked = func(img *Image) {
		unlinked = slices.DeleteFunc(unlinked, func(c lower.Closure) bool {
			entry := c.Func.Addr
			if entry == 0 {
				return false
			}
			captures := make([]closures.Capture, len(c.Captures))
			for i, field := range c.Captures {
				captures[i] = closures.Capture{Name: field.Name, Type: field.Type.Reflect(), Offset: uintptr(field.Offset), ByRef: field.ByRef}
			}
			closures.Add(entry, captures)
			img.OnRelease(func() { closures.Remove(entry) })
			return true
		})
	}
	return o
}
