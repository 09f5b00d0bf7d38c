#include "textflag.h"

// func Current() *G
TEXT ·Current(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ (TLS), AX
	MOVQ AX, ret+0(FP)
	RET

// func callerFrame() Depth
TEXT ·callerFrame(SB), NOSPLIT|NOFRAME, $0-8
	MOVQ (TLS), AX
	MOVQ 8(AX), AX // g.stack.hi
	SUBQ BP, AX
	MOVQ AX, ret+0(FP)
	RET
