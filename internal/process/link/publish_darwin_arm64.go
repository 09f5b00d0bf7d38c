package link

// cacheLines returns a size that no line of Apple's processors is under, as
// macOS does not let a program read CTR_EL0.
func cacheLines() (data, instructions int) { return 64, 64 }

// syncCores has no system call to make. It can do without, as the pages have
// never been executable, so no core has fetched from them.
func syncCores() {}
