//go:build linux || darwin

package link

// publish makes new code visible to instruction fetch, which on Arm does not
// follow stores. One core can maintain the caches of all, but each must discard
// for itself what it has fetched ahead.
func publish(text []byte) {
	data, instructions := cacheLines()
	syncCaches(text, data, instructions)
	syncCores()
}

// syncCaches writes text, which is whole lines, back from the data cache and then
// drops it from the instruction caches. A line size of zero skips that step.
//
//go:noescape
func syncCaches(text []byte, dataLine, instructionLine int)

// cacheType reads CTR_EL0.
func cacheType() uint64
