package opt

import "math/bits"

// A byteSet is a set of integers that tells apart only those from 0 to 255. It has all
// the negative ones or none, and likewise all the larger ones. Bit 0 is for negative.
type byteSet [5]uint64

// These stand for all the numbers on one side of the bytes.
const (
	negative = -1
	large    = 256
)

// spanOf returns the set of the numbers from low to high.
func spanOf(low, high int64) (s byteSet) {
	below := func(n int64) uint64 { return 1<<max(n, 0) - 1 } // the first n bits of a word
	for i := range s {
		first := 64*int64(i) + negative
		s[i] = below(high+1-first) &^ below(low-first)
	}
	return s
}

func (s byteSet) has(n int64) bool {
	bit := n - negative
	return n <= large && s[bit/64]>>(bit%64)&1 != 0
}

func (s byteSet) and(t byteSet) byteSet {
	for i := range s {
		s[i] &= t[i]
	}
	return s
}

func (s byteSet) or(t byteSet) byteSet {
	for i := range s {
		s[i] |= t[i]
	}
	return s
}

func (s byteSet) not() byteSet {
	everything := spanOf(negative, large)
	for i := range s {
		s[i] ^= everything[i]
	}
	return s
}

// isBytes reports whether s has some bytes, and nothing else.
func (s byteSet) isBytes() bool { return s != byteSet{} && !s.has(negative) && !s.has(large) }

// bounds returns the least and the greatest number in s, which is not empty.
func (s byteSet) bounds() (low, high int64) {
	low, high = large, negative
	for i, word := range s {
		if word != 0 {
			first := 64*int64(i) + negative
			low = min(low, first+int64(bits.TrailingZeros64(word)))
			high = first + int64(bits.Len64(word)) - 1
		}
	}
	return low, high
}

// mask returns a bit for each of the 64 numbers from low on.
func (s byteSet) mask(low int64) (mask int64) {
	for i := range int64(64) {
		if s.has(low + i) {
			mask |= 1 << i
		}
	}
	return mask
}
