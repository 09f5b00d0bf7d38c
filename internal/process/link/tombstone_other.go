//go:build !linux

package link

// CanFree reports whether closed code can be freed on this system. Only Linux takes back
// a private copy of a page, and leaves what it was a copy of.
const CanFree = false

func mapTombstones(text, pattern []byte) (bool, error) { return false, nil }
func announceNewCode([]byte)                           {}
func discard([]byte) bool                              { return false }
