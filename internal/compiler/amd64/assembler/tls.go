package assembler

// Assembly finds the current goroutine in thread-local storage, in one of two ways:
//
//	MOVQ (TLS), AX          MOVQ TLS, CX
//	                        MOVQ (CX)(TLS*1), AX
//
// On most systems g lies at a fixed offset in a segment. There the second way is
// reduced to the first. On Windows the segment holds only a pointer to where g
// lies, and so the first way is expanded to the second.

func (arch isa) indirectTLS() bool { return arch.goos == "windows" }

// threadLocal returns the operand offset(TLS).
func (arch isa) threadLocal(offset int64) operand {
	x := operand{kind: memory, origin: threadOrigin, segment: regFS, value: offset}
	if arch.goos == "darwin" || arch.goos == "windows" {
		x.segment = regGS
	}
	return x
}

// indexByTLS turns x from offset(base) into offset(base)(TLS*1).
func (arch isa) indexByTLS(x *operand) {
	if !arch.indirectTLS() {
		*x = arch.threadLocal(x.value)
	}
}

// loadTLS assembles MOVQ from, to if it needs other than one instruction
// because it reads TLS, and reports whether it did.
func (a *assembler) loadTLS(from, to operand) bool {
	switch {
	case from.kind == tls && !a.indirectTLS():
		// Nothing will use the register.
	case from.kind == tls:
		a.loadTLSBase(to)
	case from.origin == threadOrigin && a.indirectTLS():
		a.loadTLSBase(to)
		a.emit("MOVQ", memoryOperand(to.reg, from.value), to)
	default:
		return false
	}
	return true
}

// checkTLS refuses any other use of offset(TLS) where that takes two instructions.
func (a *assembler) checkTLS(in *instruction) {
	if !a.indirectTLS() {
		return
	}
	for _, x := range in.operands {
		if x.origin == threadOrigin {
			a.failf("on %s, (TLS) can only be loaded into a register by MOVQ: %s", a.goos, a.source())
		}
	}
}

func (a *assembler) loadTLSBase(to operand) { a.emit("MOVQ", a.threadLocal(0), to) }

// loadG loads the current goroutine into R14, where Go code keeps it.
func (a *assembler) loadG() {
	from, to := a.threadLocal(0), registerOperand(regG)
	if !a.loadTLS(from, to) {
		a.emit("MOVQ", from, to)
	}
}
