#include "textflag.h"

// func Current() *G
TEXT ·Current(SB), NOSPLIT|NOFRAME, $0-8
	MOVD g, ret+0(FP)
	RET

// func callerFrame() Depth
TEXT ·callerFrame(SB), NOSPLIT|NOFRAME, $0-8
	MOVD 8(g), R0 // g.stack.hi
	SUB  R29, R0
	MOVD R0, ret+0(FP)
	RET
