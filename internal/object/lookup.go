package object

// The Support symbols of the routines that look keys up in maps.
const (
	OwnHasher SupportKey = "graft.ownHasher" // the code of the hash functions that abi.HashConstant describes
	ZeroElem  SupportKey = "graft.zeroElem"  // abi.MapMaxInline zeros, which are the element of a missing key
)

// TextErrorItab is the itab of what errors.New returns.
const TextErrorItab SupportKey = "graft.textErrorItab"
