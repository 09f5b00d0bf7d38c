package object

// The functions of the runtime by which code tells the race detector what it does. They
// are symbols of kind Runtime, and only a host that has the detector has them.
const (
	RaceRead       = "runtime.raceread"       // func(addr)
	RaceWrite      = "runtime.racewrite"      // func(addr)
	RaceReadRange  = "runtime.racereadrange"  // func(addr, size)
	RaceWriteRange = "runtime.racewriterange" // func(addr, size)
	RaceEnter      = "runtime.racefuncenter"  // func(returnAddress)
	RaceExit       = "runtime.racefuncexit"   // func()
)
