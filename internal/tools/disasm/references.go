package disasm

// References returns the addresses outside the function at entry that its code mentions.
func References(entry uintptr) (addrs []uintptr) {
	_, err := List(entry, func(addr uintptr) string {
		addrs = append(addrs, addr)
		return ""
	})
	if err != nil {
		return nil
	}
	return addrs
}
