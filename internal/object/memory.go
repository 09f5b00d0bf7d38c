package object

// The support functions by which guarded code accounts for its memory. Package process/guard explains them.
const (
	Reserve      SupportKey = "guard.Reserve"
	Allocated    SupportKey = "guard.Allocated"
	MapBytes     SupportKey = "guard.MapBytes"
	ChanBytes    SupportKey = "guard.ChanBytes"
	BuilderGrows SupportKey = "guard.BuilderGrows"
	BufferGrows  SupportKey = "guard.BufferGrows"
	GotText      SupportKey = "guard.GotText"
)

// Those by which it turns a race on a map into a panic.
const (
	HashKey         SupportKey = "guard.HashKey"
	CommitMap       SupportKey = "guard.CommitMap"
	PanicNilMap     SupportKey = "guard.PanicNilMap"
	PanicMapRead    SupportKey = "guard.PanicMapRead"
	PanicMapIterate SupportKey = "guard.PanicMapIterate"
	PanicMapWrite   SupportKey = "guard.PanicMapWrite"
	EmptyMap        SupportKey = "guard.EmptyMap" // a header that is all zeros
)

// MeterVar is the key of the StandInVar that those functions know an instance by.
const MeterVar = "meter"
