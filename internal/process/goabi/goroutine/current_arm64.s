#include "textflag.h"

TEXT copyG<>(SB), NOSPLIT|NOFRAME, $0-0
	MOVD g, R0
	RET

// The variable readG points to a funcval, which points to that code.
DATA  funcval<>(SB)/8, $copyG<>(SB)
GLOBL funcval<>(SB), RODATA, $8
DATA  ·readG(SB)/8, $funcval<>(SB)
GLOBL ·readG(SB), NOPTR, $8

// func callerFrame() Depth
TEXT ·callerFrame(SB), NOSPLIT|NOFRAME, $0-8
	MOVD 8(g), R0 // g.stack.hi
	SUB  R29, R0
	MOVD R0, ret+0(FP)
	RET
