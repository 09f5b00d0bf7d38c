package link

// StartModuleAt makes the next unit start a module, at addr if that is free.
func StartModuleAt(addr uintptr) {
	linker.Lock()
	defer linker.Unlock()
	linker.current, nextHint = nil, addr
}
